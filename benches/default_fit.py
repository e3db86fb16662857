"""Time k-Shape's default fit in a process of its own: `default_fit.py SET SEED...`.

A set is the name of a UCR set, or `NxLENGTH` for generated series. It prints JSON. Whichever build
of shapeclust comes first on the path is timed.
"""

import json
import sys
from functools import partial

import shapeclust as sc
from harness.data import planted, ucr
from harness.timing import once

N_SHAPES = 10


def main(name: str, *seeds: str) -> None:
    if name[0].isdigit():
        X, k = planted(*map(int, name.split("x")), N_SHAPES), N_SHAPES
    else:
        X, k = ucr(name)
    sc.kshape_fd(X[:200], k, n_init=1)
    runs = [once(partial(sc.kshape_fd, X, k, seed=int(seed), progress=False)) for seed in seeds]
    seconds, inertias = [run.seconds for run in runs], [run.value.inertia for run in runs]
    print(json.dumps({"shape": X.shape, "k": k, "seconds": seconds, "inertias": inertias}))


if __name__ == "__main__":
    main(*sys.argv[1:])
