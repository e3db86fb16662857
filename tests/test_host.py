"""Good manners inside somebody else's process: its streams, its settings and its exit."""

import io
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import shapeclust as sc
from conftest import python, walks
from numpy.testing import assert_array_equal
from shapeclust.progress import Bar


class BrokenPipe(io.StringIO):
    def write(self, text):
        raise BrokenPipeError


def closed():
    (stream := io.StringIO()).close()
    return stream


@pytest.mark.parametrize("stream", [lambda: None, closed, BrokenPipe, object])
def test_a_call_does_not_need_stderr(stream, monkeypatch):
    X = walks(20, 16)
    monkeypatch.setattr(sys, "stderr", stream())
    assert_array_equal(sc.sbd_distance_matrix(X, progress=True), sc.sbd_distance_matrix(X))
    unasked = Bar(forced=False)
    unasked.show("stage", 1, 2)
    unasked.close()


@pytest.mark.parametrize(("config", "shows"), [({"IPKernelApp": {}}, True), ({}, False)])
def test_a_bar_shows_in_a_notebook_without_widgets_but_not_in_a_log(
    config, shows, monkeypatch, capsys
):
    shell = SimpleNamespace(config=config)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    bar = Bar(forced=False)
    bar.show("restarts", 1, 2)
    bar.close()
    assert ("restarts" in capsys.readouterr().err) == shows


def test_the_bar_keeps_moving_in_a_stage_of_far_fewer_steps(capsys):
    bar = Bar(forced=True)
    for stage, done, total in [("pairs", 0, 10**9), ("pairs", 10**8, 10**9), ("fits", 0, 10)]:
        bar.show(stage, done, total)
        time.sleep(0.11)  # tqdm draws ten times a second.
    bar.show("fits", 3, 10)
    printed = capsys.readouterr().err
    bar.close()
    assert "fits:  30%" in printed


def test_a_bar_leaves_the_start_method_and_the_threads_alone():
    printed = python("""
        import multiprocessing, threading
        import shapeclust as sc

        sc.kshape_fd(sc.datasets.make_cbf(30)[0], 3, progress=True)
        print(multiprocessing.get_start_method(allow_none=True), threading.active_count())
    """)
    assert printed == ["None 1"]


@pytest.mark.skipif(sys.platform != "linux", reason="calls the C library")
@pytest.mark.parametrize("progress", [False, True])
def test_the_interpreter_can_exit_during_calls_in_daemon_threads(progress):
    printed = python(f"""
        import ctypes, sys, threading, time
        import numpy as np
        import shapeclust as sc

        class SlowStream:
            write = staticmethod(lambda text, sleep=time.sleep: sleep(0.1))
            flush = staticmethod(lambda: None)

        def work():
            sc.gak_gram_matrix(np.random.default_rng(0).random((300, 5000)), progress={progress})

        # The process lingers for 0.3 s after the interpreter has gone.
        libc = ctypes.CDLL(None)
        libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(300_000), None)
        sys.stderr = SlowStream()
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.5)
        print("leaving")
    """)
    assert printed == ["leaving"]


def misaligned(array):
    moved = np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)
    moved[...] = array
    assert not moved.flags.aligned
    return moved


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arguments_may_have_any_alignment(dtype):
    def answers(X, weights):
        fit = sc.kshape_fd(X, 2, init=X[:2], sample_weight=weights)
        return [*fit.distances, *fit.predict(X), *sc.ncc(X[0], X[1]), *sc.z_normalize(X)[0]]

    X, weights = walks(12, 16).astype(dtype), np.arange(1, 13, dtype=dtype)
    assert answers(misaligned(X), misaligned(weights)) == answers(X, weights)
