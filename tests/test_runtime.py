"""Threads, processes, Ctrl-C, memory limits, progress bars and the cost of importing."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
import shapeclust as sc
from conftest import assert_same_fit, python, walks
from numpy.testing import assert_array_equal

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def fitted(method, X):
    return method(X[:30], 3)


LONG_CALLS = {
    "sbd_distance_matrix": lambda X, **run: sc.sbd_distance_matrix(X, **run),
    "sbd_neighbors": lambda X, **run: sc.sbd_neighbors(X, 3, **run).distances,
    "shape_extraction": lambda X, **run: sc.shape_extraction(X, X[0], **run),
    "gak_gram_matrix": lambda X, **run: sc.gak_gram_matrix(X, **run),
    "kshape_fd": lambda X, **run: sc.kshape_fd(X, 4, n_init=3, **run).distances,
    "sbd_kmedoids": lambda X, **run: sc.sbd_kmedoids(X, 4, **run).distances,
    "kernel_kmeans_fd": lambda X, **run: sc.kernel_kmeans_fd(X, 4, **run).distances,
    "kmeans": lambda X, **run: sc.kmeans(X, 4, n_init=2, **run).distances,
    "barycenter": lambda X, **run: sc.barycenter(X, "msm", **run),
    "predict": lambda X, **run: fitted(sc.kshape_fd, X).predict(X, **run),
    "align": lambda X, **run: fitted(sc.kshape_fd, X).align(X, **run),
    "assign": lambda X, **run: fitted(sc.sbd_kmedoids, X).assign(X, **run).distances,
    "transform": lambda X, **run: fitted(sc.kernel_kmeans_fd, X).transform(X, **run),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_the_number_of_threads_never_changes_a_result(name):
    X = walks(700, 24)
    expected = LONG_CALLS[name](X, n_threads=1)
    for n_threads in (None, 2, 7):
        assert_array_equal(LONG_CALLS[name](X, n_threads=n_threads), expected)


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_progress_bar_shows_only_when_asked_for_and_changes_nothing(name, capfd):
    X = walks(60, 24)
    expected = LONG_CALLS[name](X)
    assert_array_equal(LONG_CALLS[name](X, progress=False), expected)
    assert capfd.readouterr() == ("", "")
    assert_array_equal(LONG_CALLS[name](X, progress=True), expected)
    printed = capfd.readouterr()
    assert "%" in printed.err
    assert not printed.out


def test_python_threads_get_the_same_results(method):
    X = walks(500, 32)
    expected = method(X, 4, n_init=2)
    shared = method(X, 4, n_init=2)

    def work(n_threads):
        return method(X, 4, n_init=2, n_threads=n_threads), shared.predict(X)

    with ThreadPoolExecutor(4) as pool:
        for result, labels in pool.map(work, [None, 1, 2, 3] * 2):
            assert_same_fit(result, expected)
            assert_array_equal(labels, expected.labels)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_get_the_same_results(backend):
    X, methods = walks(500, 32), [sc.kshape_fd, sc.sbd_kmedoids, sc.kernel_kmeans_fd]
    # The small limit makes joblib hand its processes a read-only memory map.
    parallel = joblib.Parallel(n_jobs=2, backend=backend, max_nbytes=1000, timeout=40)
    results = parallel(joblib.delayed(method)(X, 4) for method in methods)
    for result, method in zip(results, methods, strict=True):
        assert_same_fit(result, method(X, 4))


@posix_only
def test_a_forked_child_gets_the_same_results():
    printed = python("""
        import multiprocessing
        import shapeclust as sc

        X, _ = sc.datasets.make_cbf(900, length=32)

        def inertias():
            methods = sc.kshape_fd, sc.sbd_kmedoids, sc.kernel_kmeans_fd
            return [method(X, 3, n_threads=2).inertia for method in methods]

        print(inertias())
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(inertias).get(30))
        print(inertias())
    """)
    assert printed == printed[:1] * 3


# Left alone, each of these runs for minutes.
ENDLESS_CALLS = {
    "SBD matrix": "sc.sbd_distance_matrix(many(6000, 2500), n_threads=1)",
    "SBD neighbours": "sc.sbd_neighbors(many(100_000, 64), 5, n_threads=2)",
    "one k-Shape run": "sc.kshape_fd(many(50_000, 128), 2000, n_init=1, n_threads=2)",
    "k-Shape on one thread": "sc.kshape_fd(many(50_000, 128), 2000, n_init=1, n_threads=1)",
    "k-means++": "sc.kshape_fd(many(50_000, 128), 20_000, init='k-means++', n_threads=2)",
    "k-Shape restarts": "sc.kshape_fd(many(20, 16), 3, n_init=10**9)",
    "k-medoids restarts": "sc.sbd_kmedoids(many(20, 16), 3, n_init=10**9)",
    "kernel k-means restarts": "sc.kernel_kmeans_fd(many(20, 16), 3, n_init=10**9)",
    "one GAK pair": "sc.gak(*many(2, 2_000_000), 0.5 * 2_000_000**0.5)",
    "Gram matrix": "sc.gak_gram_matrix(many(1000, 5000), n_threads=2)",
    "Gram matrix of a few long series": "sc.gak_gram_matrix(many(4, 2_000_000), n_threads=2)",
    "one DTW pair": "sc.distance(*many(2, 2_000_000), 'dtw')",
    "one soft-DTW pair": "sc.distance(*many(2, 500_000), 'soft_dtw')",
    "MSM neighbours": "sc.neighbors(many(100, 50_000), 3, metric='msm')",
    "a barycentre": "sc.barycenter(many(2000, 2000), 'soft_dtw', init=np.zeros(2000))",
    "k-means": "sc.kmeans(many(50_000, 128), 2000, n_init=1)",
    "k-means restarts": "sc.kmeans(many(20, 16), 3, n_init=10**9)",
    "landmarks": "sc.kernel_kmeans_fd(many(2000, 3000), 3, n_landmarks=500, n_threads=2)",
}


@posix_only
@pytest.mark.parametrize("name", ENDLESS_CALLS)
def test_ctrl_c_ends_a_long_call_and_the_next_call_works(name):
    # The signal comes from a Python thread, which can only run if the call releases the GIL.
    script = f"""
        import os, signal, threading
        import numpy as np
        import shapeclust as sc

        def many(*shape):
            X = sc.as_series(np.random.default_rng(0).random(shape))
            threading.Timer(0.25, os.kill, (os.getpid(), signal.SIGINT)).start()
            return X

        signal.signal(signal.SIGINT, signal.default_int_handler)
        X, _ = sc.datasets.make_cbf(600, length=32)
        before = sc.kshape_fd(X, 3).inertia
        try:
            {ENDLESS_CALLS[name]}
        except KeyboardInterrupt:
            print("interrupted")
        print(sc.kshape_fd(X, 3).inertia == before)
    """
    assert python(script) == ["interrupted", "True"]


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda X: sc.sbd_distance_matrix(X), "neighbors"),
        (lambda X: sc.sbd_distance_matrix(X, X), ""),
        (lambda X: sc.sbd_neighbors(X, len(X) - 1), "fewer neighbours"),
        (lambda X: sc.gak_gram_matrix(X), ""),
        (lambda X: sc.gak_gram_matrix(X, X, 1.0), ""),
        (lambda X: sc.sbd_kmedoids(X, 3), "sample_size"),
        (lambda X: sc.sbd_kmedoids(X, 3, sample_size=len(X) - 1), "sample_size"),
        (lambda X: sc.kernel_kmeans_fd(X, 3), "n_landmarks"),
        (lambda X: sc.kernel_kmeans_fd(X, 3, n_landmarks=len(X) - 1), "n_landmarks"),
    ],
)
def test_a_matrix_of_terabytes_is_refused_with_its_size_and_the_remedy(call, remedy):
    with pytest.raises(MemoryError, match=r"\d [GT]i?B") as raised:
        call(walks(1_000_000, 3))
    assert remedy in str(raised.value)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_matrix_beyond_the_process_limit_is_refused_and_the_next_call_works():
    script = """
        import resource
        import shapeclust as sc

        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
        X, _ = sc.datasets.make_cbf(20_000, length=8)
        for call in (
            sc.sbd_distance_matrix,
            sc.gak_gram_matrix,
            lambda X: sc.sbd_kmedoids(X, 3),
            lambda X: sc.kernel_kmeans_fd(X, 3),
        ):
            try:
                call(X)
            except MemoryError as error:
                print(error)
            call(X[:300])
    """
    messages = python(script, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")
    assert len(messages) == 4
    assert all(" GB" in message or " GiB" in message for message in messages)


def test_importing_and_clustering_load_nothing_heavier_than_numpy():
    printed = python("""
        import sys
        import numpy

        def packages():
            public = {name.partition(".")[0] for name in sys.modules if name[0] != "_"}
            return public - sys.stdlib_module_names

        before = packages()
        import shapeclust as sc
        print(*sorted(packages() - before))
        sc.kshape_fd(sc.datasets.make_cbf(9)[0], 3)
        print(*packages() & {"sklearn", "scipy", "matplotlib", "dask", "pandas", "polars"})
    """)
    assert printed == ["shapeclust", ""]


def test_everything_exported_exists_and_is_documented():
    assert all(getattr(sc, name).__doc__ for name in sc.__all__)
    assert {"kshape_fd", "kernel_kmeans_fd", "sbd_kmedoids"} <= set(sc.__all__)
