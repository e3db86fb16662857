"""The Dask fit against the local one, on clusters of worker processes."""

import _thread
import inspect
import pickle
import signal
import time
from contextlib import contextmanager

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
import shapeclust as sc
import shapeclust.dask as scd
from conftest import assert_close, noise, padded, planted, ragged, uneven_weights
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from shapeclust.dask import frozen, plan
from shapeclust.dask.reading import read_lazily
from shapeclust.dask.remote import RemoteBlocks

N, LENGTH, K = 600, 24, 3
X = planted(N, K, LENGTH, level=0.5)[0]
# Too many to be copied to the client, so that the last iterations run on the workers.
MANY = planted(7 * N, K, LENGTH, level=0.5)[0]
BRIEFLY = {"n_init": 1, "max_iter": 3}


@contextmanager
def local_client(n_workers, is_default=True):
    cluster = LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        memory_limit="2GB",
    )
    with cluster, Client(cluster, set_as_default=is_default) as client:
        yield client


@pytest.fixture(scope="module")
def client():
    with local_client(2) as client:
        yield client


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Four blocks of `X`, as if it were large."""
    monkeypatch.setattr(plan, "_SMALLEST_BLOCK", 1)
    monkeypatch.setattr(plan, "_LARGEST_BLOCK", X.nbytes // 4)


@pytest.fixture
def no_room(monkeypatch):
    monkeypatch.setattr(plan, "_STATE_BYTES", 1e12)


@pytest.fixture(params=["kept", "streamed"])
def either_way(request):
    if request.param == "streamed":
        request.getfixturevalue("no_room")


@pytest.fixture
def after_pass(monkeypatch):
    """Installs a function that is called after each pass, with its number and the replies."""

    def install(call):
        exchange, numbers = RemoteBlocks.exchange, iter(range(1, 10**6))

        def watched(blocks, message):
            replies = exchange(blocks, message)
            call(next(numbers), replies)
            return replies

        monkeypatch.setattr(RemoteBlocks, "exchange", watched)

    return install


def assert_same_as_local(found, expected):
    labels, distances, shifts = dask.compute(found.labels, found.distances, found.shifts)
    assert_array_equal(labels, expected.labels)
    assert_array_equal(shifts, expected.shifts)
    assert_array_equal(found.sizes, expected.sizes)
    assert_close(distances, expected.distances, atol=1e-6)
    assert_close(found.centroids, expected.centroids, atol=1e-6)
    assert found.inertia == pytest.approx(expected.inertia)
    for name in ("n_iter", "converged", "best_restart", "layout"):
        assert getattr(found, name) == getattr(expected, name)


def check_fit(values, chunks=100, **options):
    options = BRIEFLY | options
    found = scd.kshape_fd(da.from_array(values, chunks, asarray=False), K, **options)
    assert_same_as_local(found, sc.kshape_fd(values, K, **options))
    return found


def tasks_of_fits(client):
    keys = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    return [key for key in keys if str(key).startswith("kshape_")]


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_there_must_be_a_client():
    with pytest.raises(ValueError, match="no Dask client"):
        scd.kshape_fd(da.from_array(X), K)


def test_the_options_are_those_of_the_local_fit():
    local, remote = (
        {name: option.default for name, option in inspect.signature(fit).parameters.items()}
        for fit in (sc.kshape_fd, scd.kshape_fd)
    )
    del local["n_threads"], remote["client"]
    assert remote == local


CHUNKINGS = {
    "one chunk": -1,
    "uneven": ((1, 299, 7, 293), -1),
    "empty blocks": ((0, 250, 0, 0, 350, 0), (10, 0, 14)),
    "along time": (170, 5),
}


@pytest.mark.parametrize("chunks", CHUNKINGS.values(), ids=CHUNKINGS)
def test_any_chunking_gives_the_local_fit(client, either_way, chunks):
    found = check_fit(X, chunks, init=X[:K])
    assert found.labels.chunks == da.from_array(X, chunks).chunks[:1]


OPTIONS = {
    "random restarts": {"n_init": 3, "seed": 5},
    "to convergence": {"max_iter": 100, "tol": 1e-3},
    "k-means++": {"init": "k-means++", "seed": 2},
    "both starts": {"seed": 3},
    "an empty cluster": {"init": X[[0, 0, 1]]},
    "trim": {"trim": 0.2, "max_iter": 2},
    "circular": {"circular": True, "max_shift": 3},
    "weights": {"sample_weight": uneven_weights(7 * N) + (np.arange(7 * N) >= 100)},
}


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_any_options_give_the_local_fit(client, options, monkeypatch):
    monkeypatch.setattr(plan, "_LARGEST_BLOCK", MANY.nbytes // 4)
    check_fit(MANY, 700, **options)


def test_a_class_too_rare_for_the_samples_is_treated_as_locally(client, monkeypatch):
    values, kinds = planted(30_000, K, LENGTH, level=0.02)
    kept = (kinds < 2) | (np.arange(30_000) < 12)
    monkeypatch.setattr(plan, "_LARGEST_BLOCK", values.nbytes // 4)
    found = check_fit(values[kept], 5000, max_iter=100, circular=True)
    assert found.sizes.all()


def test_channel_weights_give_the_local_fit(client):
    values = planted(60, K, 30, channels=2)[0]
    check_fit(values, 20, channel_weights=[1, 0.3], init=values[:K], max_iter=1)


def test_channels_and_series_too_wide_for_scatter_matrices(client):
    values = planted(60, K, 30, channels=2)[0].astype(np.float32)
    check_fit(values, (25, 20, 1), shared_scale=True, init=values[:K], max_iter=1)


def test_masked_integers_are_read_as_locally(client):
    values = np.ma.masked_array((100 * X).astype(np.int16))
    values[::5, -3:] = np.ma.masked
    check_fit(values, (100, 10))


def test_centroids_are_as_long_as_the_longest_series_that_counts(client, either_way):
    values = padded([*np.ones((160, LENGTH)), *ragged(X[:290, :16]), *ragged(X[290:440, :20])])
    found = check_fit(values, sample_weight=np.arange(N) < 400, init="k-means++")
    assert found.centroids.shape == (K, 16)


def test_unknown_chunk_sizes_and_lazy_weights(client, either_way):
    lazy, weights, chosen = da.from_array(X, (100, -1)), uneven_weights(N), X[:, 0] > -0.5
    mask = lazy[:, 0] > -0.5
    filtered = lazy[mask]
    found = scd.kshape_fd(filtered, K, sample_weight=da.from_array(weights, 100)[mask], **BRIEFLY)
    expected = sc.kshape_fd(X[chosen], K, sample_weight=weights[chosen], **BRIEFLY)
    assert_same_as_local(found, expected)
    assert np.isnan(filtered.shape[0])


def test_a_zarr_store_is_streamed_if_it_does_not_fit(client, tmp_path, request):
    pytest.importorskip("zarr").create_array(tmp_path, data=X, chunks=(70, 10))
    stored = da.from_zarr(tmp_path)
    assert not plan.make_plan(stored, client).streams
    request.getfixturevalue("no_room")
    assert plan.make_plan(stored, client).streams
    assert_same_as_local(scd.kshape_fd(stored, K, **BRIEFLY), sc.kshape_fd(X, K, **BRIEFLY))


@pytest.mark.parametrize("derive", [lambda x: x - x.mean(axis=0), lambda x: x.persist()])
def test_blocks_that_cannot_be_read_alone_are_kept(client, no_room, derive):
    lazy = derive(da.from_array(X, (100, -1)))
    assert not plan.make_plan(lazy, client).streams
    found = scd.kshape_fd(lazy, K, **BRIEFLY)
    assert_same_as_local(found, sc.kshape_fd(lazy.compute(), K, **BRIEFLY))


def test_what_travels_does_not_grow_with_the_series(client, after_pass):
    sizes = []
    after_pass(lambda _, replies: sizes.append(sum(map(len, replies))))
    largest = []
    for copies in (1, 8):
        scd.kshape_fd(da.from_array(np.tile(X, (copies, 1))), K, init=X[:K], max_iter=1)
        largest.append(max(sizes))
    assert largest[0] == largest[1]


def test_the_scheduler_forgets_the_early_passes_of_a_long_run(client, after_pass):
    remembered = {}

    def count(number, _):
        if number >= 99:
            remembered[number] = len(tasks_of_fits(client))

    after_pass(count)
    check_fit(noise(200, 40), init=noise(K, 40, seed=1), max_iter=12, tol=0)
    assert min(remembered.values()) < remembered[99] / 2


@pytest.mark.parametrize(
    ("place", "value", "options", "message"),
    [
        (np.s_[457, 3], np.nan, {}, r"X: series 457 has a gap .* at position 3"),
        (np.s_[457, 1:], np.nan, {}, "X: series 457 has length 1"),
        (np.s_[457, 20:], np.nan, {"circular": True}, "X: series 457 has length 20"),
        (np.s_[300:, 20:], np.nan, {"circular": True}, "X: series 300 has length 20"),
        (np.s_[0, 0], 0, {"sample_weight": -1.0 * (np.arange(N) == 457)}, "weight 457 is -1"),
    ],
)
def test_an_error_names_the_series_by_its_row(client, either_way, place, value, options, message):
    values = X.copy()
    values[place] = value
    with pytest.raises(ValueError, match=message):
        scd.kshape_fd(da.from_array(values, (150, 10)), K, **options)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"X": X}, TypeError, "X must be a Dask array"),
        ({"X": da.ones(5)}, ValueError, r"X has shape \(5,\)"),
        ({"X": da.ones((0, 5))}, ValueError, r"X has shape \(0, 5\)"),
        ({"X": da.ones((9, 5), dtype=complex)}, TypeError, "X holds complex"),
        ({"X": da.ones((9, 2, 30))}, ValueError, "30 channels of length 2"),
        ({"n_clusters": N + 1}, ValueError, "n_clusters: must be from 1"),
        ({"trim": 1.0}, ValueError, "trim"),
        ({"init": X[:K, :9]}, ValueError, "init: has a centroid of length 9"),
        ({"sample_weight": da.ones(5)}, ValueError, "5 weights for 600 series"),
        ({"sample_weight": np.zeros(N)}, ValueError, "sample_weight"),
        ({"client": "cluster"}, TypeError, "client: must be"),
    ],
)
def test_bad_arguments_are_named(client, arguments, error, message):
    with pytest.raises(error, match=message):
        scd.kshape_fd(**{"X": da.from_array(X), "n_clusters": K, **arguments})


def test_too_few_shapes_are_warned_of(client):
    with pytest.warns(UserWarning, match="Found 1 of the 3 clusters"):
        scd.kshape_fd(da.from_array(np.tile(X[0], (N, 1))), K, **BRIEFLY)


def test_the_result_predicts_pickles_and_saves(client, tmp_path):
    lazy = da.from_array(X, (100, 10)).persist()
    found = scd.kshape_fd(lazy, K, sample_weight=da.ones(N), client=client, **BRIEFLY)
    assert type(found) is sc.KShapeResult
    assert isinstance(found.labels, da.Array)
    labels = found.labels.compute()
    assert_array_equal(scd.predict(found, lazy), labels)
    assert_array_equal(found.to_frame()["label"], labels)
    found.save(tmp_path / "fit.npz")
    pickled = pickle.dumps(found)
    del found, lazy
    for copy in (sc.load(tmp_path / "fit.npz"), pickle.loads(pickled)):
        assert_array_equal(copy.labels, labels)
        assert_array_equal(copy.predict(X), labels)


def assert_saves_and_pickles_as(found, expected, path):
    found.save(path)
    for copy in (found, sc.load(path), pickle.loads(pickle.dumps(found))):
        assert_same_as_local(copy, expected)
        assert_array_equal(copy.params["sample_weight"], expected.params["sample_weight"])


def test_a_fit_on_another_client_outlives_it(client, tmp_path):
    chosen = X[:, 0] > -0.5
    with local_client(1, is_default=False) as other:
        lazy, weights = other.persist([da.from_array(X, (100, -1)), da.ones(N, chunks=100)])
        mask = lazy[:, 0] > -0.5
        found = scd.kshape_fd(lazy[mask], K, sample_weight=weights[mask], client=other, **BRIEFLY)
    expected = sc.kshape_fd(X[chosen], K, sample_weight=np.ones(N)[chosen], **BRIEFLY)
    assert_saves_and_pickles_as(found, expected, tmp_path / "fit.npz")


@pytest.mark.parametrize("in_memory", [N, 0])
def test_a_fit_outlives_its_source(client, either_way, tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(frozen, "_MOST_SERIES_IN_MEMORY", in_memory)
    np.save(source := tmp_path / "x.npy", X)
    found = scd.kshape_fd(
        da.from_delayed(dask.delayed(np.load)(source), X.shape, float), K, **BRIEFLY
    )
    np.save(source, X[::-1])
    assert_saves_and_pickles_as(found, sc.kshape_fd(X, K, **BRIEFLY), tmp_path / "fit.npz")


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_weights_of_any_type_are_saved(client, tmp_path, dtype):
    weights = (np.arange(N) % 3).astype(dtype)
    found = scd.kshape_fd(da.from_array(X), K, sample_weight=da.from_array(weights, 70), **BRIEFLY)
    expected = sc.kshape_fd(X, K, sample_weight=weights, **BRIEFLY)
    assert_saves_and_pickles_as(found, expected, tmp_path / "fit.npz")


def test_the_labels_are_read_only_and_their_copies_are_not(client):
    labels = check_fit(X).labels
    before = labels.compute()
    with pytest.raises(ValueError, match="read-only"):
        labels[labels == 0] = 2
    for copy in (labels.copy(), labels.compute(), np.asarray(labels)):
        copy[:] = 9
        assert (copy == 9).all()
    assert_array_equal((labels + 0).compute(), before)


def test_an_adaptive_cluster_is_asked_for_its_first_worker():
    with local_client(0, is_default=False) as adaptive:
        adaptive.cluster.adapt(minimum=0, maximum=1, interval="50ms", wait_count=200)
        found = scd.kshape_fd(da.from_array(X), K, client=adaptive, **BRIEFLY)
    assert_same_as_local(found, sc.kshape_fd(X, K, **BRIEFLY))


def test_blocks_can_be_spilled_between_passes(client, after_pass):
    def spill(dask_worker):
        while dask_worker.data.fast:
            dask_worker.data.evict()
        return len(dask_worker.data.slow)

    spilled = []
    after_pass(lambda *_: spilled.append(sum(client.run(spill).values())))
    check_fit(X, sample_weight=uneven_weights(N))
    assert min(spilled) >= 4


def test_a_block_of_a_memory_map_carries_only_its_own_rows(client, either_way, tmp_path):
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    recipes = plan.recipes_of_rows(read_lazily(2 * da.from_array(mapped, (100, -1)))[0])
    assert sum(map(len, recipes)) < 1.5 * X.nbytes
    check_fit(mapped)


def test_blocks_that_would_each_carry_one_huge_chunk_are_not_streamed():
    assert plan.recipes_of_rows(da.from_array(np.zeros((40_000, 10)), -1).rechunk(1000)) is None


def test_choose_k_and_the_plots_take_a_dask_fit(client):
    lazy, options = da.from_array(X, 200), {"n_fits": 1, **BRIEFLY}
    found = sc.choose_k(lazy, [K], method=scd.kshape_fd, **options)
    assert_close(found.silhouette, sc.choose_k(X, [K], **options).silhouette, atol=1e-6)
    assert sc.plot.clusters(found.results[K], lazy).axes


def test_predict_applies_any_local_result(client, method):
    result, new = method(X[:60], K, n_init=1), X[:, :20].copy()
    lazy = da.from_array(new, ((0, 400, 200), 7))
    assert_array_equal(scd.predict(result, lazy).compute(), result.predict(new))
    new[457, 3] = np.inf
    with pytest.raises(ValueError, match="series 457 has an infinite value"):
        scd.predict(result, da.from_array(new, 100)).compute()


def test_an_interrupt_cancels_the_tasks(client, after_pass, request):
    # A process that was started in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    after_pass(lambda number, _: number == 3 and _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt) as still_held:
        scd.kshape_fd(da.from_array(X), K)
    wait_until(lambda: not tasks_of_fits(client))
    assert still_held.traceback


def test_a_killed_worker_does_not_change_the_result(client, either_way, after_pass):
    client.wait_for_workers(2)
    lazy, options = da.from_array(X, 100), {"init": X[:K], "max_iter": 4, "tol": 0}
    undisturbed = scd.kshape_fd(lazy, K, **options)
    victim = next(iter(client.cluster.workers.values()))
    address = victim.worker_address

    def kill(number, _):
        if number == 7:
            assert client.has_what()[address]
            psutil.Process(victim.pid).kill()

    after_pass(kill)
    found = scd.kshape_fd(lazy, K, **options)
    assert address not in client.nthreads()
    assert_array_equal(found.centroids, undisturbed.centroids)
    assert_same_as_local(found, sc.kshape_fd(X, K, **options))
