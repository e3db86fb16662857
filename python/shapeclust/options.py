"""Options as plain Python values. A check takes a name and a value, and returns the value."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Check: TypeAlias = Callable[[str, Any], Any]
Control: TypeAlias = tuple[int | None, bool | None]
"""`n_threads` and `progress`."""

_LARGEST = 2**62
"""Any count beyond this means the same, and this one fits the core's integers."""


def whole(name: str, value: Any) -> int:
    """An integer that is not negative."""
    return min(_natural(name, value), _LARGEST)


def at_least(least: int, name: str, value: Any) -> int:
    if (number := whole(name, value)) < least:
        raise ValueError(f"{name}: must be {least} or more, got {value}.")
    return number


def count(name: str, value: Any) -> int:
    return at_least(1, name, value)


def optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def one_of(*choices: str | None) -> Check:
    def check(name: str, value: Any) -> str | None:
        if isinstance(value, str | None) and value in choices:
            return choices[choices.index(value)]
        raise ValueError(f"{name}: must be one of {', '.join(map(repr, choices))}, got {value!r}.")

    return check


def optional_whole(name: str, value: Any) -> int | None:
    return None if value is None else whole(name, value)


def seed_of(value: Any) -> int:
    """A seed, wrapped to 64 bits as the seeds of restarts are."""
    return _natural("seed", value) % 2**64


def _natural(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{name}: must be an integer, got {value!r}.")
    if value < 0:
        raise ValueError(f"{name}: must not be negative, got {value}.")
    return operator.index(value)


def real(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, float | numbers.Real):
        raise TypeError(f"{name}: must be a number, got {value!r}.")
    return float(value)


def non_negative(name: str, value: Any) -> float:
    if not 0 <= (number := real(name, value)) < math.inf:
        raise ValueError(f"{name}: must be finite and 0 or more, got {value}.")
    return number


def positive(name: str, value: Any) -> float:
    if not 0 < (number := real(name, value)) < math.inf:
        raise ValueError(f"{name}: must be positive and finite, got {value}.")
    return number


def share(name: str, value: Any) -> float:
    if not 0 <= (number := real(name, value)) < 1:
        raise ValueError(f"{name}: must be at least 0 and below 1, got {value}.")
    return number


def flag(name: str, value: Any) -> bool:
    if value is True or value is False or isinstance(value, np.bool_):
        return bool(value)
    raise TypeError(f"{name}: must be True or False, got {value!r}.")


def sbd_options(max_shift: Any, circular: Any, shared_scale: Any) -> dict[str, Any]:
    return {
        "max_shift": optional_whole("max_shift", max_shift),
        "circular": flag("circular", circular),
        "shared_scale": flag("shared_scale", shared_scale),
    }


def control(n_threads: Any, progress: Any) -> Control:
    """The options that change how a call runs, and never its result."""
    if n_threads is not None:
        if isinstance(n_threads, int | np.integer) and n_threads < 1:
            raise ValueError(f"n_threads: must be 1 or more, or None for all, got {n_threads}.")
        n_threads = whole("n_threads", n_threads)
    return n_threads, None if progress is None else flag("progress", progress)
