"""What a report needs of a result."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from shapeclust.metrics import Metric
from shapeclust.options import Control
from shapeclust.series import Layout, SeriesSet


class Fit(Protocol):
    """`results.Result` describes each of these."""

    @property
    def labels(self) -> NDArray[np.int64]: ...
    @property
    def sizes(self) -> NDArray[np.int64]: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def metric(self) -> Metric: ...
    @property
    def _limits(self) -> NDArray[np.float64] | None: ...
    def _blocks(self, X: Any, how: Control) -> Iterator[SeriesSet]: ...
    def _predict(self, series: SeriesSet, how: Control) -> NDArray[np.int64]: ...
    def _to_centres(self, series: SeriesSet, how: Control) -> NDArray[np.float64]: ...
    def _to_own_centres(
        self, series: SeriesSet, labels: NDArray[np.int64], how: Control
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
