"""Time other libraries in processes of their own, which can be stopped in mid-call.

A peer's process prints one line as its clock starts, and one of JSON as it stops.
"""

import json
import os
import pickle
import select
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.report import BENCHES, PEER_ENVIRONMENT, duration, ratio

FDARS_CORE = BENCHES / "fdars" / "target" / "release" / "time-fdars"

# A quick call is repeated for a median, and must not be stopped meanwhile.
SHORTEST_LIMIT = 1.0

# Both sides are within 1e-9 of the definition, or one of them is wrong.
MATRIX_TOLERANCE = 2e-9

METHOD = """Peers run in their own environment, on the same cores, after a warm-up that compiles
    them, with one job or a job for each core, whichever was faster in a trial. A peer marked ">"
    was stopped: it had run longer than a faster one, or than the time limit."""


@dataclass(frozen=True)
class Outcome:
    """A peer's run. Of one that was stopped, only the time until then is known."""

    library: str
    seconds: float
    stopped: bool = False
    iterations: int | None = None
    inertia: float | None = None
    matrix: np.ndarray | None = None
    labels: list[int] | None = None

    def __str__(self) -> str:
        if self.stopped:
            return f"> {duration(self.seconds)}"
        return duration(self.seconds) + (f" ({self.iterations})" if self.iterations else "")

    def speed_up(self, our_seconds: float) -> str:
        return ratio(self.seconds / our_seconds, lower_bound=self.stopped)


def fastest(outcomes: dict[str, Outcome]) -> Outcome:
    return min(outcomes.values(), key=lambda outcome: (outcome.seconds, outcome.stopped))


def disagreement(ours: np.ndarray, outcomes: dict[str, Outcome]) -> str:
    """The largest difference between our matrix and a peer's, which must be only rounding."""
    differences = []
    for outcome in outcomes.values():
        if not outcome.stopped:
            difference = np.abs(ours - outcome.matrix).max()
            if not difference <= MATRIX_TOLERANCE:
                raise AssertionError(f"{outcome.library}'s matrix differs by {difference:.1e}")
            differences.append(difference)
    return f"{max(differences):.0e}" if differences else "-"


class Peers:
    """Keeps a process for each Python library, so that it compiles once for all sections."""

    def __init__(self, patience: float):
        self._patience = patience
        self._workers: dict[str, subprocess.Popen] = {}

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        return self

    def __exit__(self, *_):
        for worker in self._workers.values():
            _stop(worker)
        self._folder.cleanup()

    def race(self, task: str, libraries: list[str], X, **options) -> dict[str, Outcome]:
        """Run the libraries in turn, each for no longer than the fastest before it."""
        outcomes = {}
        limit = self._patience
        for library in libraries:
            outcomes[library] = self.time(task, library, X, limit=limit, **options)
            limit = min(limit, outcomes[library].seconds)
        return outcomes

    def time(self, task: str, library: str, X, *, limit: float | None = None, **options) -> Outcome:
        limit = max(SHORTEST_LIMIT, self._patience if limit is None else limit)
        if library == "fdars-core":
            reply = self._ask_fdars_core(task, X, limit, **options)
        else:
            reply = self._ask_python(task, library, X, limit, options)
        return Outcome(library, **reply) if reply else Outcome(library, limit, stopped=True)

    def _ask_python(self, task: str, library: str, X, limit: float, options: dict) -> dict | None:
        if library not in self._workers:
            python = PEER_ENVIRONMENT / "bin" / "python"
            self._workers[library] = _start(python, "-W", "ignore", BENCHES / "peer_worker.py")
        request = Path(self._folder.name) / "request.pickle"
        request.write_bytes(pickle.dumps((task, library, X, options)))
        self._workers[library].stdin.write(f"{request}\n".encode())

        reply = _await_reply(self._workers[library], limit)
        if reply is None:
            _stop(self._workers.pop(library))
        elif "matrix" in reply:
            reply["matrix"] = np.load(reply["matrix"])
        return reply

    def _ask_fdars_core(self, task: str, X, limit: float, n_clusters: int, sigma=None):
        path = Path(self._folder.name) / "series.f64"
        path.write_bytes(X.astype("<f8").tobytes(order="F"))
        options = [] if sigma is None else [sigma]
        process = _start(FDARS_CORE, task, path, len(X), n_clusters, *options)
        try:
            return _await_reply(process, limit)
        finally:
            _stop(process)


def _start(*command) -> subprocess.Popen:
    # Unbuffered, so that `select` sees every line; in its own group, so that a pool stops with it.
    return subprocess.Popen(
        [str(word) for word in command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        process_group=0,
    )


def _stop(process: subprocess.Popen) -> None:
    with process:
        os.killpg(process.pid, signal.SIGKILL)


def _await_reply(process: subprocess.Popen, limit: float) -> dict | None:
    """The reply, or None if it does not come within `limit` seconds of the clock's start."""
    _read_line(process)
    ready, _, _ = select.select([process.stdout], [], [], limit)
    return json.loads(_read_line(process)) if ready else None


def _read_line(process: subprocess.Popen) -> bytes:
    line = process.stdout.readline()
    if not line:
        raise RuntimeError(f"{' '.join(process.args)} failed: its error is above.")
    return line
