"""What each part of a saved result must be, so that a damaged file never reaches the core."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust.series import Layout

Rule: TypeAlias = Callable[[Any], object]


def _whole(low: int, high: int = 2**62) -> Rule:
    return lambda value: type(value) is int and low <= value <= high


def _real(low: float = 0.0, high: float = math.nextafter(math.inf, 0)) -> Rule:
    return lambda value: type(value) is float and low <= value <= high


def _of_type(kind: type) -> Rule:
    return lambda value: type(value) is kind


def _one_of(*texts: str) -> Rule:
    return lambda value: type(value) is str and value in texts


def _names(value: Any) -> bool:
    return type(value) is list and all(type(name) is str for name in value)


def _optional(*rules: Rule) -> Rule:
    return lambda value: value is None or any(rule(value) for rule in rules)


def _shaped(dtypes: str, shape: list[int | None]) -> Rule:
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

    return lambda value: _shaped(dtypes, shape)(value) and in_range(value.min(), value.max())


def floats(shape: list[int | None]) -> Rule:
    return bounded("float32 float64", shape)


_BANDWIDTH = _real(low=math.ulp(0.0))
LAYOUT_RULES = {
    "n_channels": _whole(1),
    "has_channels": _of_type(bool),
    "channel_names": _optional(_names),
    "step": _optional(_of_type(str)),
    "period": _optional(_one_of("1d", "1w")),
    "zone": _optional(_of_type(str)),
    "resample": _optional(_whole(2)),
    "id_names": _optional(_names),
    "library": _optional(_of_type(str)),
}


def _centres_shape(k: int, layout: Layout) -> list[int | None]:
    return [k, layout.resample, layout.n_channels][: 3 if layout.has_channels else 2]


def param_rules(n: int, k: int, layout: Layout) -> dict[str, Rule]:
    return {
        "n_clusters": _whole(k, k),
        "seed": _whole(0, 2**64 - 1),
        "n_init": _whole(1),
        "max_iter": _whole(1),
        "tol": _real(high=math.inf),
        "init": _optional(
            _one_of("random", "k-means++"),
            _shaped("float64", [k, None]),
            _shaped("float64", [k, None, layout.n_channels]),
            bounded("int64", [n], low=0, high=k - 1),
        ),
        "trim": _real(high=1.0),
        "max_shift": _optional(_whole(0)),
        "circular": _of_type(bool),
        "shared_scale": _of_type(bool),
        "sample_weight": _optional(bounded("float64", [n], low=0)),
        "sample_size": _optional(_whole(1)),
        "sigma": _optional(_BANDWIDTH),
        "n_landmarks": _optional(_whole(1)),
        "n_neighbors": _whole(1),
    }


def field_rules(
    labels: NDArray[np.int64], sizes: NDArray[np.int64], n_support: int, layout: Layout
) -> dict[str, Rule]:
    n, k = len(labels), len(sizes)

    def are_members(rows: Any) -> bool:
        filled = np.flatnonzero(sizes)
        in_range = bounded("int64", [k], low=-1, high=n - 1)(rows)
        return bool(in_range and np.array_equal(np.append(labels, -1)[rows[filled]], filled))

    return {
        "distances": bounded("float64", [n], low=0),
        "shifts": bounded("int64", [n]),
        "inertia": _real(),
        "n_iter": _whole(0),
        "converged": _of_type(bool),
        "best_restart": _whole(0),
        "centroids": bounded("float64", _centres_shape(k, layout)),
        "medoids": _shaped("float64", _centres_shape(k, layout)),
        "medoid_indices": bounded("int64", [k], low=0, high=n - 1),
        "representatives": are_members,
        "sigma": _BANDWIDTH,
        "_coefficients": bounded("float64", [k, n_support]),
        "_within": bounded("float64", [k]),
    }
