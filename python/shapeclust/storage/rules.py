"""What each part of a saved result must be, so that a damaged file never reaches the core."""

from __future__ import annotations

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from shapeclust.series import SeriesSet

Rule: TypeAlias = Callable[[Any], object]


class Stored(SimpleNamespace):
    """The fields of a file that have been checked so far, with its `method`, `n` and `k`."""


def whole(low: int = 0, high: int = 2**62) -> Rule:
    return lambda value: type(value) is int and low <= value <= high


def real(low: float = 0.0, high: float = math.nextafter(math.inf, 0)) -> Rule:
    return lambda value: type(value) is float and low <= value <= high


def of_type(kind: type) -> Rule:
    return lambda value: type(value) is kind


def one_of(*texts: str) -> Rule:
    return lambda value: type(value) is str and value in texts


def names(value: Any) -> bool:
    return type(value) is list and all(type(name) is str for name in value)


def optional(*rules: Rule) -> Rule:
    return lambda value: value is None or any(rule(value) for rule in rules)


def shaped(dtypes: str, shape: list[int | None]) -> Rule:
    """An array of one of the `dtypes`. An axis that is `None` may have any length."""
    return lambda value: (
        isinstance(value, np.ndarray)
        and value.dtype.name in dtypes.split()
        and value.ndim == len(shape)
        and all(wanted in (None, size) for wanted, size in zip(shape, value.shape, strict=True))
    )


def bounded(
    dtypes: str, shape: list[int | None], low: float = -math.inf, high: float = math.inf
) -> Rule:
    """The same, with finite values from `low` to `high`."""

    def in_range(*extremes: float) -> bool:
        return all(math.isfinite(value) and low <= value <= high for value in extremes)

    return lambda value: (
        shaped(dtypes, shape)(value) and (value.size == 0 or in_range(value.min(), value.max()))
    )


def floats(shape: list[int | None]) -> Rule:
    return bounded("float32 float64", shape)


def centres_shape(fit: Stored) -> list[int | None]:
    return [fit.k, fit.layout.resample, fit.layout.n_channels][
        : 3 if fit.layout.has_channels else 2
    ]


def starting_centres(fit: Stored) -> Rule:
    """What `init` is when it gives centres, of any length."""
    return optional(
        shaped("float64", [fit.k, None]), shaped("float64", [fit.k, None, fit.layout.n_channels])
    )


def series(count: int | None = None) -> Rule:
    return lambda value: isinstance(value, SeriesSet) and count in (None, len(value))


def members(fit: Stored) -> Rule:
    """The position of a member of each cluster; -1 for one that is empty."""

    def are_members(rows: Any) -> bool:
        filled = np.flatnonzero(fit.sizes)
        in_range = bounded("int64", [fit.k], low=-1, high=fit.n - 1)(rows)
        return bool(in_range and np.array_equal(np.append(fit.labels, -1)[rows[filled]], filled))

    return are_members


def nothing(value: Any) -> bool:
    return value is None


def require(sound: object, name: str) -> None:
    if not sound:
        raise ValueError(f"{name} is damaged, or does not agree with the rest of the file")
