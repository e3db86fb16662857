"""Peak memory of one call, in a fresh process, from Linux's /proc."""

import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.timing import once


@dataclass(frozen=True)
class Usage:
    seconds: float
    input: int
    """Bytes of the input array."""
    peak: int
    """Bytes of the whole process at its largest."""
    extra: int
    """Bytes of that peak above what the process held once the input existed."""
    iterations: int | None


def usage(make_input: Callable, call: Callable, *, mapped: bool = False) -> Usage:
    """Measure `call(make_input())`. Both must pickle.

    With `mapped`, count anonymous memory alone: the pages of a mapped file are resident too, but
    the system takes them back at will.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, make_input, call, mapped).result()


def _measure(make_input: Callable, call: Callable, mapped: bool) -> Usage:
    X = make_input()
    before = _status("RssAnon" if mapped else "VmRSS")
    run = _with_anonymous_peak if mapped else _with_resident_peak
    (seconds, result), peak = run(partial(call, X))
    return Usage(seconds, X.nbytes, peak, peak - before, getattr(result, "n_iter", None))


def _with_resident_peak(call: Callable):
    return once(call), _status("VmHWM")


def _with_anonymous_peak(call: Callable):
    # The kernel keeps no high-water mark of anonymous memory, so a thread samples it.
    done = threading.Event()

    def watch() -> int:
        peak = 0
        while not done.wait(0.001):
            peak = max(peak, _status("RssAnon"))
        return max(peak, _status("RssAnon"))

    with ThreadPoolExecutor(1) as thread:
        watcher = thread.submit(watch)
        try:
            timed = once(call)
        finally:
            done.set()
    return timed, watcher.result()


def _status(field: str) -> int:
    _, _, rest = Path("/proc/self/status").read_text().partition(f"{field}:")
    return 1024 * int(rest.split()[0])
