"""Ids survive a file without pickle, and a file that is there survives a save that is refused."""

import datetime as dt
import enum
import io
import sys
import zoneinfo
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PureWindowsPath
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import pytz
import shapeclust as sc
from conftest import walks
from shapeclust.ids import as_ids
from shapeclust.storage.archive import write_arrays
from shapeclust.storage.ids import ids_from_arrays, ids_to_arrays


class Site(enum.Enum):
    NORTH = 1


@dataclass(frozen=True)
class Meter:
    number: int


BERLIN = ZoneInfo("Europe/Berlin")
KEYS = [
    *(1, 2**70, -0.0, float("nan"), True, None, "", "é\0\ud800", b"\0\xff"),
    *(UUID(int=5), Decimal("1.10"), dt.date(2024, 2, 29), dt.time(9), dt.timedelta(-1, 5)),
    dt.datetime(2024, 1, 1, 0, 0, 0, 7),
    dt.datetime(2023, 10, 29, 2, 30, tzinfo=BERLIN, fold=1),
    dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=5.5))),
    dt.datetime(2024, 3, 31, 2, 30, tzinfo=BERLIN),  # The clock skips this hour.
    *(np.datetime64(1, "ns"), np.datetime64("NaT", "s"), np.timedelta64(3, "15m")),
    *(Path("a/b.csv"), PureWindowsPath("C:/a.csv"), Fraction(1, 3), 2j, frozenset([(1, "a")])),
    *(pd.NaT, pd.NA, pd.Period("2024-03", "M"), pd.Period("2024Q1", "Q-MAR"), pd.Timedelta(5)),
    *(pd.Interval(0, 1.5), pd.Timestamp(1), pd.Timestamp(1, tz=BERLIN), Site.NORTH),
]


def through_a_file(ids):
    file = io.BytesIO()
    np.savez(file, other=np.zeros(1), **ids_to_arrays(ids))
    file.seek(0)
    return ids_from_arrays(np.load(file, allow_pickle=False))


@pytest.mark.parametrize("keys", [*([key] for key in KEYS), KEYS, [(), ("a", (1, 2)), tuple(KEYS)]])
def test_ids_come_back_exactly(keys):
    ids = as_ids(keys)
    restored = through_a_file(ids)
    assert restored.dtype == ids.dtype
    assert repr(list(restored)) == repr(list(ids))


def test_no_ids_come_back_as_none():
    assert through_a_file(None) is None


def test_a_pandas_timestamp_comes_back_equal_and_in_its_zone():
    moment = pd.Timestamp("2024-07-01", tz="Europe/Berlin")
    (restored,) = through_a_file(as_ids([moment]))
    assert (restored, restored.tzinfo) == (moment, BERLIN)


@pytest.mark.parametrize(
    "key",
    [
        *(object(), Meter(7), range(3), np.float32(0.1), np.longdouble(1) / 3, np.complex64(1j)),
        pd.Interval(pd.Timestamp("2024-01-01"), pd.Timestamp("2024-02-01"), "left"),
        pytz.timezone("Europe/Berlin").localize(dt.datetime(2023, 10, 29, 2, 30), is_dst=False),
        dt.datetime(2024, 1, 1, tzinfo=pytz.timezone("Europe/Berlin")),  # Local mean time.
        pd.Timestamp("2023-10-29 01:30:00.000000001Z").tz_convert(BERLIN),
    ],
    ids=lambda key: type(key).__name__,
)
def test_any_id_of_a_fit_loads_equal_and_can_be_saved_again(key, tmp_path):
    result = sc.kshape_fd(dict(zip([key, "b", "c"], walks(3, 8), strict=True)), 2, n_init=1)
    for _ in range(2):
        result.save(tmp_path / "model.npz")
        result = sc.load(tmp_path / "model.npz")
        assert list(result.ids) == [key, "b", "c"]


def test_a_stand_in_prints_as_its_original_and_equals_no_other():
    (restored,) = through_a_file(as_ids([Meter(7)]))
    assert str(restored) == "Meter(number=7)"
    assert restored not in (Meter(8), "Meter(number=7)")


def test_ids_load_where_their_modules_are_missing(monkeypatch):
    keys = [pd.Period("2024-03", "M"), Site.NORTH]
    arrays = ids_to_arrays(as_ids(keys))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pandas", None)
        patch.delitem(sys.modules, __name__)
        restored = ids_from_arrays(arrays)
    assert list(restored) == keys
    assert type(restored[0]) is not pd.Period


def test_times_load_as_the_same_instants_without_a_time_zone_database(monkeypatch):
    def unknown(zone):
        raise zoneinfo.ZoneInfoNotFoundError(zone)

    keys = [dt.datetime(2024, month, 1, tzinfo=BERLIN) for month in (1, 7)]
    arrays = ids_to_arrays(as_ids(keys))
    monkeypatch.setattr("shapeclust.storage.ids.ZoneInfo", unknown)
    assert list(ids_from_arrays(arrays)) == keys
    assert list(ids_from_arrays(ids_to_arrays(as_ids(keys)))) == keys


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "model.npz").write_bytes(b"kept")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        sc.kshape_fd(walks(3, 8), 2).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"kept"]


@pytest.mark.parametrize("array", [np.array([None]), np.empty(0), np.float64(1), np.ones(1) * 1j])
def test_an_array_that_would_not_load_is_not_written(array, tmp_path):
    with pytest.raises(ValueError, match="would not load"):
        write_arrays(tmp_path / "model.npz", {"part": array})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xff",
        b'"ab"',
        b"[{}]",
        b"[[]]",
        b'[["eval","1"]]',
        b'[["uuid",5]]',
        b'[["decimal","x"]]',
        b'[["numpy","O","1"]]',
        b'[["timedelta","1' + b"0" * 30 + b'"]]',
        b'[["datetime","noon",""]]',
        b'[["fraction","1e999999999"]]',
        b'[["path","vms","a"]]',
        b'[["object",1,2,3]]',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_damaged_ids_are_refused(text):
    with pytest.raises(ValueError, match="damaged"):
        ids_from_arrays({"ids_json": np.frombuffer(text, dtype=np.uint8)})


def test_ids_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match="damaged"):
        ids_from_arrays({"ids": np.zeros((2, 2))})


@pytest.mark.parametrize(
    "ids",
    [
        pl.Series([1, 2, 3], dtype=pl.UInt16),
        pl.Series(["a", "b", "c"], dtype=pl.Categorical),
        pl.Series(["a", "b", "c"], dtype=pl.Enum(["c", "unused", "b", "a"])),
        pl.Series([0, 10**9, 10**12]).cast(pl.Datetime("ns", "Europe/Paris")),
        pa.array([1, 2, 3], pa.int16()),
        pa.array(["a", "b", "c"], pa.large_string()),
        pa.array(["a", "b", "c"]).dictionary_encode(),
        pa.array([0, 1, 2], pa.timestamp("s", "Europe/Paris")),
    ],
    ids=lambda ids: str(getattr(ids, "dtype", None) or ids.type),
)
def test_a_loaded_result_keeps_the_types_of_its_ids(ids, tmp_path):
    make = pl.DataFrame if isinstance(ids, pl.Series) else pa.table
    table = make({"key": ids, **{f"t{i}": column for i, column in enumerate(walks(3, 5).T)}})
    fits = [sc.kshape_fd(sc.as_series(table, id="key"), 2)]
    if "a" in fits[0].ids.tolist():
        matrix = make({"key": ids, "a": [0, 1, 5], "b": [1, 0, 5], "c": [5, 5, 0]})
        fits.append(sc.kmedoids(matrix, 2, "precomputed"))
    for result in fits:
        for _ in range(2):  # A loaded result can be saved again.
            result.save(tmp_path / "model")
            result = sc.load(tmp_path / "model")
        frame = result.to_frame()
        assert frame.select(["key"]).schema == table.select(["key"]).schema
        assert frame.select(["key"]).equals(table.select(["key"]))
