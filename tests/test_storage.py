"""Saving and loading."""

import datetime as dt
import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapeclust as sc
from conftest import assert_close, planted, ragged, uneven_weights
from fuzz_load import edited, members_of, zipped
from numpy.testing import assert_array_equal

DATA = Path(__file__).parent / "data"
METHODS = [sc.kshape_fd, sc.sbd_kmedoids, sc.kernel_kmeans_fd, sc.sbd_spectral, sc.consensus]
X, KINDS = planted(24, 3, 20)
CHANNELS = planted(24, 3, 20, 2)[0]
posix = pytest.mark.skipif(os.name != "posix", reason="Needs POSIX permissions and links.")


def long_table():
    return pl.DataFrame(
        {
            "site": np.repeat(np.arange(24) // 4, 20),
            "meter": np.repeat([f"m{i % 4}" for i in range(24)], 20),
            "at": [dt.datetime(2024, 1, 1, hour) for hour in range(20)] * 24,
            "kwh": CHANNELS[..., 0].ravel(),
            "volts": CHANNELS[..., 1].ravel(),
        }
    )


INPUTS = {
    "array": lambda: X,
    "float32": lambda: X.astype(np.float32),
    "ragged channels": lambda: ragged(CHANNELS, 0.9),
    "one channel": lambda: X[..., None],
    "resampled": lambda: sc.as_series(ragged(X), resample=16),
    "a constant series": lambda: np.vstack([X, np.ones(20)]),
    "dates as ids": lambda: {dt.date(2024, 1, 1 + i): x for i, x in enumerate(X)},
    "wide table": lambda: pd.DataFrame(X, index=[f"métre {i}" for i in range(24)]),
    "long table": lambda: sc.as_series(
        long_table(), id=["site", "meter"], time="at", value=["kwh", "volts"]
    ),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def assert_same(actual, expected):
    if isinstance(expected, dict):
        assert sorted(actual) == sorted(expected)
        for name in expected:
            assert_same(actual[name], expected[name])
    elif isinstance(expected, sc.SeriesSet):
        assert_array_equal(actual.to_numpy(), expected.to_numpy())
    elif isinstance(expected, np.ndarray):
        assert_array_equal(actual, expected, strict=True)
        assert not actual.flags.writeable
    else:
        assert (type(actual), actual) == (type(expected), expected)


def assert_round_trips(result, data, path):
    result.save(path)
    loaded = sc.load(path)
    assert type(loaded) is type(result)
    assert_same(loaded.__getstate__(), result.__getstate__())
    assert_array_equal(loaded.predict(data), result.labels)
    assert loaded.to_frame().equals(result.to_frame())
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("fit", METHODS)
def test_every_field_round_trips(fit, name, path):
    data = INPUTS[name]()
    assert_round_trips(fit(data, 3), data, path)


@pytest.mark.parametrize(
    ("fit", "options"),
    [
        (sc.kshape_fd, {"init": X[:3], "trim": 0.1, "max_shift": 3, "tol": 0}),
        (sc.kshape_fd, {"init": "k-means++", "sample_weight": uneven_weights(24)}),
        (sc.kshape_fd, {"seed": 2**64 - 1, "max_iter": 10**30}),
        (sc.sbd_kmedoids, {"sample_size": 10, "circular": True}),
        (sc.kernel_kmeans_fd, {"init": KINDS, "sigma": 4}),
        (sc.kernel_kmeans_fd, {"n_landmarks": 8, "sample_weight": uneven_weights(24)}),
        (sc.sbd_spectral, {"n_neighbors": 4, "shared_scale": True}),
    ],
)
def test_options_round_trip(fit, options, path):
    assert_round_trips(fit(X, 3, **options), X, path)


@pytest.mark.filterwarnings("ignore:Found . of the . clusters")
@pytest.mark.parametrize("data", [np.ones((5, 8)), X[[0, 0, 1, 1]]], ids=["constant", "copies"])
@pytest.mark.parametrize("fit", METHODS)
def test_empty_clusters_round_trip(fit, data, path):
    assert_round_trips(fit(data, 3), data, path)


def test_lazy_fields_are_saved_as_their_values(path):
    import dask.array as da

    result = sc.kshape_fd(X, 3, sample_weight=uneven_weights(24))
    lazy = {name: da.from_array(getattr(result, name), 7) for name in ("labels", "shifts")}
    params = {**result.params, "sample_weight": da.from_array(uneven_weights(24), 7)}
    replace(result, **lazy, params=params).save(path)
    assert_same(sc.load(path).__getstate__(), result.__getstate__())


def test_numpy_opens_the_file_without_pickle(path):
    result = sc.kshape_fd(INPUTS["long table"](), 3)
    result.save(str(path))
    with np.load(path, allow_pickle=False) as arrays:
        assert_array_equal(dict(arrays)["centroids"], result.centroids)


@pytest.mark.parametrize("file", sorted(DATA.glob("format*.npz")), ids=lambda file: file.stem)
def test_files_of_every_format_still_give_their_answers(file):
    """Each is a fit to four noisy ramps ("up0"...) and four noisy zigzags, of 12 steps."""
    result, name = sc.load(file), file.stem.partition("_")[2]
    assert type(result).__name__.lower() == f"{name.replace('_', '')}result"
    assert list(result.ids) == [f"{shape}{i}" for shape in ("up", "zig") for i in range(4)]
    assert (result.params["seed"], list(result.sizes)) == (7, [4, 4])
    up, zig = result.labels[[0, 4]]
    assert list(result.labels) == [up] * 4 + [zig] * 4
    ramp, zigzag = np.linspace(-1, 1, 12), np.tile([-1.0, 1.0], 6)
    assert list(result.predict([zigzag, ramp])) == [zig, up]
    if file.stem.startswith("format1") and name != "spectral":
        assert_close(result.inertia, result.distances.sum())
        assert result.transform([ramp, zigzag])[[0, 1], [up, zig]].max() < 0.05


def test_a_kernel_model_of_format_1_stretches_nothing():
    ramps = [np.linspace(-1, 1, 12), np.linspace(-1, 1, 40)]
    old, new = (sc.load(DATA / f"format{n}_kernel_kmeans.npz").transform(ramps) for n in (1, 2))
    assert old[1].min() > 0.9
    assert_close(new[1], new[0], atol=1e-6)


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_whole_and_nothing_else(path, monkeypatch, failure):
    def fail_halfway(file, **arrays):
        file.write(b"PK")
        raise failure

    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez", fail_halfway)
    with pytest.raises(type(failure)):
        sc.kshape_fd(X, 3).save(path)
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


@posix
def test_permissions_and_links_are_those_of_a_plain_write(path):
    result, plain, link = sc.kshape_fd(X, 3), path.with_name("plain"), path.with_name("link")
    plain.touch()
    result.save(path)
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    sc.kshape_fd(X, 2).save(link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, len(sc.load(path).sizes)) == (0o600, 2)


def test_missing_files_and_folders_are_named(path):
    with pytest.raises(FileNotFoundError, match="model"):
        sc.load(path)
    with pytest.raises(FileNotFoundError, match="no folder"):
        sc.kshape_fd(X, 3).save(path / "inner")
    with pytest.raises(FileExistsError, match="not a file"):
        sc.kshape_fd(X, 3).save(path.parent)


def assert_refused(content, path, message):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"Cannot load .*model: .*{message}"):
        sc.load(path)


def saved(name):
    return (DATA / f"format1_{name}.npz").read_bytes()


def test_truncated_and_foreign_files_are_refused(path):
    for size in range(0, len(saved("kshape")), 97):
        assert_refused(saved("kshape")[:size], path, "cut short")
    assert_refused(b"id,label\n1,0\n" * 9, path, "not an .npz")
    np.savez_compressed(foreign := io.BytesIO(), labels=KINDS)
    assert_refused(foreign.getvalue(), path, "not a result saved by shapeclust")


def test_a_later_format_asks_for_an_upgrade(path):
    np.savez(
        file := io.BytesIO(), shapeclust=np.frombuffer(json.dumps({"format": 3}).encode(), "B")
    )
    assert_refused(file.getvalue(), path, "format 3.*Upgrade")


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("kshape", "labels", np.full(8, 2)),
        ("kshape", "labels", np.zeros(8)),
        ("kshape", "sizes", np.array([3, 5])),
        ("kshape", "distances", np.zeros(7)),
        ("kshape", "distances", np.full(8, np.nan)),
        ("kshape", "centroids", np.ones((3, 12))),
        ("kshape", "centroids", np.full((2, 12), np.inf)),
        ("kshape", "inertia", float("nan")),
        ("kshape", "ids", np.arange(3)),
        ("kshape", "params.n_clusters", 3),
        ("kshape", "params.max_shift", -1),
        ("kshape", "params.circular", "yes"),
        ("kshape", "params.surprise", 1),
        ("kshape", "layout.n_channels", 2),
        ("kmedoids", "medoid_indices", np.array([0, 8])),
        ("kernel_kmeans", "sigma", 0.0),
        ("kernel_kmeans", "_coefficients", np.ones((2, 7))),
        ("kernel_kmeans", "_support.lengths", np.full(8, 13)),
        ("spectral", "layout.resample", 10**12),
        ("spectral", "representatives", np.array([-1, -1])),
    ],
)
def test_an_inconsistent_part_is_named(kind, name, value, path):
    assert_refused(edited(saved(kind), name, value), path, name)


def test_a_pickled_array_is_not_run(path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (path.with_name("ran"),)

    assert_refused(edited(saved("kshape"), "labels", np.array([Trap()])), path, "plain values")
    assert not path.with_name("ran").exists()


def test_declared_sizes_and_compression_are_not_believed(path):
    members = members_of(saved("kshape"))
    assert_refused(zipped(members, zipfile.ZIP_DEFLATED), path, "compressed")
    members["labels.npy"] = members["labels.npy"].replace(
        b"(8,), }" + b" " * 12, b"(8%012d,), }" % 0
    )
    assert_refused(zipped(members), path, "size that it declares")


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory needs Linux.")
def test_damaged_files_load_rightly_or_are_refused_within_a_cap_on_memory_and_time(path):
    script = Path(__file__).with_name("fuzz_load.py")
    command = [sys.executable, "-W", "error", script, path, "1500"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert run.returncode == 0, run.stderr[-2000:]
    loaded, refused = map(int, run.stdout.split())
    assert 0 < loaded < refused
