"""However little memory a process may have, a call returns or raises `MemoryError`."""

import shutil
import subprocess
import sys

import pytest
from conftest import python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limits")

# Each input makes its call allocate well over the guard's margin of 32 MB, and is quick to work on.
INPUTS = {
    "many": "random(100_000, 100)",
    "short": "random(6_000_000, 3)",
    "some": "random(3200, 4)",
    "long": "random(2, 1_500_000)",
    "saved": "sc.hierarchical(random(8, 1_500_000), 1, 'euclidean').save('model') or random(1, 1)",
}

# The input, then the call on it as `X`. `few` is ten of its series, and `once` cuts a fit short.
CALLS = [
    ("many", "sc.z_normalize(X)"),
    ("many", "sc.shape_extraction(X)"),
    ("many", "sc.kshape_fd(X, 3, **once)"),
    ("short", "sc.kshape_fd(X[:800_000], 3, **once)"),
    ("long", "sc.kshape_fd(X, 1, **once)"),
    ("many", "sc.kshape_fd(few, 3).align(X)"),
    ("short", "sc.kshape_fd(few, 3).assign(X)"),
    ("short", "sc.kshape_fd(few, 5).transform(X)"),
    ("many", "sc.kshape_fd(few, 3).report(X)"),
    ("many", "sc.kshape_fd(few, 3).summary(X)"),
    ("many", "sc.kshape_fd(few, 3, **once).refit(X)"),
    ("short", "sc.kernel_kmeans_fd(few, 3).predict(X)"),
    ("many", "sc.sbd_distance_matrix(few, X)"),
    ("some", "sc.sbd_distance_matrix(X)"),
    ("many", "sc.sbd_neighbors(X, 3, queries=few)"),
    ("long", "sc.sbd(*X)"),
    ("long", "sc.sbd(X[0, :500_009], X[1, :500_009], circular=True)"),
    ("long", "sc.ncc(*X)"),
    ("long", "sc.gak(*X, 1000.0)"),
    ("many", "sc.gak_gram_matrix(few, X, sigma=5.0)"),
    ("some", "sc.sbd_kmedoids(X, 3, **once)"),
    ("short", "sc.sbd_kmedoids(X[:800_000], 3, sample_size=50, **once)"),
    ("some", "sc.kernel_kmeans_fd(X, 3, **once)"),
    ("many", "sc.kernel_kmeans_fd(X, 3, n_landmarks=5, sample_weight=np.arange(len(X)), **once)"),
    ("many", "sc.kmeans(X, 3, metric='euclidean', **once)"),
    ("short", "sc.kmeans(X[:300_000], 3, metric='euclidean', **once)"),
    ("many", "sc.kmeans(X, 3, metric=sc.DTW(radius=1), tol=0.1, **once)"),
    ("many", "sc.barycenter(X, sc.MSM(radius=1))"),
    ("long", "sc.neighbors(X, 1, metric=sc.DTW(radius=5))"),
    ("some", "sc.hierarchical(X, 3)"),
    ("some", "sc.kmedoids(X, 3, 'gak', **once)"),
    ("many", "sc.kmedoids(X, 3, 'euclidean', sample_size=50, **once)"),
    ("many", "sc.distance_matrix(X, few, 'soft_dtw')"),
    ("short", "sc.hierarchical(few, 3).predict(X)"),
    ("saved", "sc.load('model')"),
    ("many", "sc.silhouette(X, np.arange(len(X)) % 3, sample_size=20)"),
    ("many", "sc.neighbors(X, 3, queries=few, metric='euclidean')"),
    ("long", "sc.distance(*X, metric='euclidean')"),
    ("many", "sc.kmeans(X, 3, metric='dtw', **once)"),
    ("many", "sc.barycenter(X, metric='msm')"),
    ("long", "sc.barycenter(X[:, :3000], metric='soft_dtw')"),
    ("long", "sc.dtw_path(*X[:, :10_000])"),
    ("long", "sc.distance(*X, metric=sc.DTW(radius=2))"),
    ("many", "sc.neighbors(X, 3, queries=few, metric=sc.DTW(radius=2))"),
    ("many", "sc.sbd_spectral(X, 3)"),
    ("many", "sc.consensus(X, 3)"),
    ("many", "sc.choose_k(X, [2], n_fits=1, silhouette_size=50, **once)"),
]

SWEEP = """
    import os, resource, signal, tempfile, warnings
    import numpy as np
    import shapeclust as sc

    class LongEnough(Exception):
        pass

    def stop(*_):
        raise LongEnough

    def random(*shape):
        return np.random.default_rng(0).random(shape, np.float32)

    def call(X):
        few, once = X[:10], dict(n_init=1, max_iter=1)
        {call}

    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, stop)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    folder = tempfile.TemporaryDirectory()
    os.chdir(folder.name)
    X = {X}
    call(X[:50, :50])  # SciPy's BLAS hangs if it is first loaded under the limit.
    status = dict(line.split(":", 1) for line in open("/proc/self/status"))
    used = int(status["{usage}"].split()[0]) << 10
    for megabytes in range(16, 4000, {step}):
        resource.setrlimit(resource.{limit}, (used + (megabytes << 20), -1))
        signal.setitimer(signal.ITIMER_PROF, {seconds})
        try:
            try:
                call(X)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except (MemoryError, LongEnough) as error:
            if isinstance(error, MemoryError) or isinstance(error.__context__, MemoryError):
                print("refused")
                continue
        print("granted")
        break
"""


def sweep(X, call, limit="RLIMIT_DATA", step=36, seconds=0.7):
    """What becomes of the call under ever higher limits. An abort fails the test."""
    usage = {"RLIMIT_DATA": "VmData", "RLIMIT_AS": "VmSize"}[limit]
    script = SWEEP.format(X=X, call=call, limit=limit, usage=usage, step=step, seconds=seconds)
    return python(script, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")


@pytest.mark.parametrize(("size", "call"), CALLS)
def test_a_call_is_refused_until_the_limit_is_high_enough(size, call):
    outcomes = sweep(INPUTS[size], call)
    assert (outcomes[0], outcomes[-1]) == ("refused", "granted")


def test_the_stacks_of_many_threads_count_against_the_address_space(monkeypatch):
    # glibc's heap for each thread is reserved unseen by the guard (see docs/scaling.md).
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    call = "sc.kshape_fd(X, 3, n_threads=min(16, len(X) // 50), **once)"
    outcomes = sweep(INPUTS["many"], call, "RLIMIT_AS")
    assert (outcomes[0], outcomes[-1]) == ("refused", "granted")


def test_a_matrix_that_fits_beside_the_margin_is_not_refused():
    matrix_megabytes = 8 * 3200**2 >> 20
    outcomes = sweep(INPUTS["some"], "sc.sbd_distance_matrix(X)", step=matrix_megabytes + 32)
    assert outcomes == ["refused", "granted"]


def test_predict_needs_room_for_its_labels_alone():
    labels_megabytes = 8 * 6_000_000 >> 20
    outcomes = sweep(INPUTS["short"], "sc.kshape_fd(few, 3).predict(X)", step=labels_megabytes + 32)
    assert outcomes == ["refused", "granted"]


# In a mount namespace of its own, the process sees a made-up folder as /proc.
WITH_MOCK_PROC = 'mv process "$1/$$" && mount --bind "$1" /proc && exec "$2" -c "$3"'
MATRICES = """
import numpy as np, shapeclust as sc
for n in (3200, 5000):  # 82 and 200 MB
    try:
        print(len(sc.sbd_distance_matrix(np.random.default_rng(0).random((n, 3)))))
    except MemoryError:
        print("refused")
"""


@pytest.mark.parametrize(("has_proc", "larger"), [(True, "refused"), (False, "5000")])
def test_the_limit_of_an_enclosing_cgroup_holds_and_proc_may_be_missing(tmp_path, has_proc, larger):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    files = {
        "proc/meminfo": "MemTotal: 8000000 kB\nMemAvailable: 7000000 kB",
        "process/stat": "1 (python) R" + " 1" * 49,
        "process/cgroup": "0::/job/task",
        "process/mountinfo": f"1 1 0:1 / {tmp_path}/groups rw - cgroup2 cgroup2 rw",
        "groups/cgroup.controllers": "memory",
        "groups/job/memory.max": "250000000",
        "groups/job/memory.current": "240000000",  # The file cache does not count.
        "groups/job/task/memory.max": "max",
        "groups/job/task/memory.current": "240000000",
        "groups/job/task/memory.stat": "anon 100000000",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if has_proc:
            (tmp_path / name).write_text(text)
    command = [*unshare, "sh", "-c", WITH_MOCK_PROC, "sh", "proc", sys.executable, MATRICES]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=40)
    assert printed.split() == ["3200", larger]
