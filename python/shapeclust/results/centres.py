"""The series that stand for the clusters of a result."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.metrics import Metric
from shapeclust.options import Control
from shapeclust.reports.blocks import members_of, parts_of
from shapeclust.series import SeriesSet

_MOST_COPIED = 1 << 22
"""The samples that are copied at a time."""


class Centres(NamedTuple):
    """The series that stand for the clusters, one for each.

    Attributes:
        kind: What to call one: `"centroid"`, `"medoid"` or `"representative"`.
        series: `None` if the fit had only a matrix of distances.
        rows: Their positions among the training series, if they are members. Members are as they
            were given, and other centres are in the metric's own units.
    """

    kind: str
    series: SeriesSet | None
    rows: NDArray[np.int64] | None = None

    def measure(
        self, series: SeriesSet, labels: NDArray[np.int64], metric: Metric, how: Control
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Each series' distance to the centre that its label names, and its shift; 0 for -1."""
        assert self.series is not None
        distances, shifts = np.zeros(len(series)), np.zeros(len(series), np.int64)
        for rows, part in parts_of(series, -(-_MOST_COPIED * len(series) // series.values.size)):
            for cluster, members in enumerate(members_of(labels[rows], len(self.series))):
                if len(members):
                    model = _core.Model.of_centres(
                        self.series[[cluster]], metric, self.rows is None
                    )
                    found = model.assign(part[members], (how[0], False))
                    _, distances[rows][members], shifts[rows][members] = found
        return distances, shifts

    def spread(self, metric: Metric) -> float:
        """The range of their values in the metric's units, or 0 if they are no series."""
        if self.series is None:
            return 0.0
        series = self.series if self.rows is None else metric._scaled(self.series)
        return float(np.ptp(series.values, axis=0).max())
