"""Ids survive a file without pickle."""

import datetime as dt
import io
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from shapeclust.ids import as_ids, ids_from_arrays, ids_to_arrays

BERLIN = ZoneInfo("Europe/Berlin")
KEYS = [
    *(1, 2**70, -0.0, float("nan"), True, None, "", "é\0\ud800", b"\0\xff"),
    *(UUID(int=5), Decimal("1.10"), dt.date(2024, 2, 29), dt.time(9), dt.timedelta(-1, 5)),
    dt.datetime(2024, 1, 1, 0, 0, 0, 7),
    dt.datetime(2023, 10, 29, 2, 30, tzinfo=BERLIN, fold=1),
    dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=5.5))),
    np.datetime64(1, "ns"),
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


@pytest.mark.parametrize("key", [object(), frozenset(), (1, 2j), pd.Timestamp(1, tz="UTC")])
def test_an_id_that_cannot_be_kept_is_refused(key):
    with pytest.raises(TypeError, match="cannot be saved"):
        ids_to_arrays(as_ids([key]))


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
        b'[["datetime","2024-01-01T00:00+00:00","Nowhere/Land"]]',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_damaged_ids_are_refused(text):
    with pytest.raises(ValueError, match="damaged"):
        ids_from_arrays({"ids_json": np.frombuffer(text, dtype=np.uint8)})


def test_ids_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match="damaged"):
        ids_from_arrays({"ids": np.zeros((2, 2))})
