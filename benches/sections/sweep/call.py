"""A call with its options, the work that it needs, and what it is compared with."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from sections.sweep.inputs import USUAL, Case

N_NEIGHBORS = 10
CANDIDATES = (2, 3, 4)
# For fits that are only a means: random walks have no clusters, and take long to settle.
BRIEF = {"n_init": 1, "max_iter": 5}


@dataclass(frozen=True)
class Call:
    name: str
    bind: Callable[[Case], Callable]
    """Does what is not to be timed, and returns the call, which takes only options."""
    work: Callable[[Case], float]
    usual: Case = USUAL
    options: dict[str, Callable[[Case], dict]] = field(default_factory=dict)
    baseline: Callable[[Case], Callable] | None = None
    """Like `bind`, for the same job in NumPy, SciPy, scikit-learn or pandas."""
    peers: tuple[str, list[str], Callable[[Case], dict]] | None = None
    """A task of peer_calls.py, the libraries to ask, and their options."""
    takes_k: bool = False
    per_iteration: bool = False
    arrays_only: bool = False
    """Whether to leave out series of unequal length, which come as a list."""
    other_kinds: bool = True
    """Whether to try other series than random walks."""


def on_series(function, *arguments, **options):
    return lambda case: partial(function, case.X, *arguments, **options)


def on_pair(function, *arguments):
    return lambda case: partial(function, case.X[0], case.X[1], *arguments)


def fit(method, **options):
    return lambda case: partial(method, case.X, case.k, **options)


@cache
def fitted(method, case: Case, **options):
    return method(case.X, case.k, **brief(method), **options)


def brief(method) -> dict:
    return BRIEF if "n_init" in inspect.signature(method).parameters else {}


def each(**values) -> dict:
    """Options to try one at a time. A function gives the value for a case."""

    def option(name, value):
        if callable(value):
            return f"{name} given", lambda case: {name: value(case)}
        return f"{name}={value!r}", lambda _: {name: value}

    return dict(option(name, value) for name, value in values.items())


SBD_OPTIONS = each(max_shift=10, circular=True, shared_scale=True) | each(max_shift=0)
WEIGHTS = each(sample_weight=lambda case: np.linspace(0.5, 1.5, case.n))
