"""`sample_weight`, read and checked, for whatever uses it before the core has seen it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.reading import read_weights
from shapeclust.series import SeriesSet


def checked_weights(sample_weight: Any, series: SeriesSet) -> NDArray[np.float64] | None:
    if (weights := read_weights(sample_weight, series)) is not None:
        _core.check_weights(weights, len(series))
    return weights
