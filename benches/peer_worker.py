"""Times the calls of peer_calls.py, in the peers' environment, for harness/peers.py."""

import json
import os
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np
from harness.timing import once, typical
from peer_calls import CALLS

TRIAL_OPTIONS = {"n_clusters": 2, "max_iter": 1}
LARGEST_TRIAL = 600


def faster_n_jobs(call, X, options: dict) -> int:
    """Warm the call up, and try one job and all: peers that hold the GIL prefer one."""
    n = np.clip(len(X) // 4, 4, LARGEST_TRIAL)
    options = {name: TRIAL_OPTIONS.get(name, value) for name, value in options.items()}
    choices = {1, len(os.sched_getaffinity(0))}
    for n_jobs in choices:
        call(X[:4], n_jobs, **options)
    return min(choices, key=lambda n_jobs: once(partial(call, X[:n], n_jobs, **options)).seconds)


def main() -> None:
    # Whatever a library prints must stay out of the replies.
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = Path(line.strip())
        task, library, X, options = pickle.loads(request.read_bytes())
        call = CALLS[task][library]
        n_jobs = faster_n_jobs(call, X, options)

        print("started", file=replies, flush=True)
        seconds, reply = typical(partial(call, X, n_jobs, **options), budget=0.2)
        if "matrix" in reply:
            path = request.with_suffix(".npy")
            np.save(path, reply["matrix"])
            reply["matrix"] = str(path)
        print(json.dumps({"seconds": seconds, **reply}), file=replies, flush=True)


if __name__ == "__main__":
    main()
