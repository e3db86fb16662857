"""Frozen records with a label for each series."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.frames import make_frame
from shapeclust.ids import Ids
from shapeclust.metrics import Metric
from shapeclust.reading.lazy import is_lazy
from shapeclust.series import Layout, SeriesSet


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelled:
    """A label for each series.

    Attributes:
        labels: The cluster of each series. Where series are z-normalised, a constant one has no
            shape and gets -1.
        ids: The ids of the series, or `None` if the input had none.
        layout: How the series were read.
        metric: What the series were compared by, with all that it learnt from the training set.
    """

    labels: NDArray[np.int64]
    ids: Ids | None
    layout: Layout
    metric: Metric

    def __post_init__(self) -> None:
        for value in self._state().values():
            make_read_only(value)

    def to_frame(self) -> Any:
        """A row a series: ids, label and, where they exist, distance and shift.

        The table is in the library that the input came in, or else in pandas.

        >>> X = {"up": [1, 2, 3], "down": [3, 2, 1], "steep": [10, 20, 30]}
        >>> list(sc.kshape_fd(X, 2).to_frame().columns)
        ['id', 'label', 'distance', 'shift']
        """
        names = {"label": "labels", "distance": "distances"}
        names |= {"shift": "shifts"} if self.metric.has_shifts else {}
        state = self._state()
        columns = {
            name: np.asarray(state[field]) for name, field in names.items() if field in state
        }
        return make_frame(columns, self.ids, self.layout)

    def _state(self) -> dict[str, Any]:
        """The fields, without the models that are built on first use."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        return {name: plain(value) for name, value in self._state().items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: plain(value) for name, value in state.items()})
        self.__post_init__()


def plain(value: Any) -> Any:
    """A value that pickles on its own, and that the core can read once it is unpickled.

    A lazy array's graph would need its cluster, and an unpickled buffer can lie at any offset.
    """
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray) and not value.flags.aligned:
        return value.copy()
    return np.asarray(value) if is_lazy(value) else value


def make_read_only(value: object) -> None:
    array = value.values if isinstance(value, SeriesSet) else value
    if isinstance(array, np.ndarray):
        array.flags.writeable = False


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assignment(Labelled):
    """New series matched to the centres of a fit.

    Attributes:
        distances: Each series' distance to its centre.
        shifts: The delay that lines each series up with its centre; 0 for a metric without shifts.

    >>> result = sc.kmedoids([[0, 0, 1, 0, 0]], 1)
    >>> found = result.assign({"early": [0, 1, 0, 0, 0]})
    >>> found.ids.tolist(), found.labels.tolist(), found.shifts.tolist()
    (['early'], [0], [1])
    """

    distances: NDArray[np.float64]
    shifts: NDArray[np.int64]

    def __repr__(self) -> str:
        return f"Assignment({len(self.labels)} series)"
