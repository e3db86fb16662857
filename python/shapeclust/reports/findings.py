"""What a fit says of each series of a set, as arrays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids
from shapeclust.options import Control
from shapeclust.progress import Steps
from shapeclust.reports.blocks import Blocks
from shapeclust.reports.fit import Fit
from shapeclust.reports.silhouettes import scorer_of
from shapeclust.series import Layout, SeriesSet

_PART_CELLS = 1 << 19
"""The most distances to centres in a part, so that memory does not grow with `n` times `k`."""

_PART_VALUES = 1 << 22
"""The most samples in a part."""


class Findings(NamedTuple):
    """A series in no cluster has NaN for its distance and silhouette, and -1 for its runner-up.

    Attributes:
        unusual: `None` if the fit has no limits.
    """

    ids: Ids | None
    layout: Layout
    labels: NDArray[np.int64]
    distances: NDArray[np.float64]
    runners_up: NDArray[np.int64]
    silhouettes: NDArray[np.float64]
    filled: NDArray[np.float64]
    unusual: NDArray[np.bool_] | None


def examine(
    fit: Fit,
    X: Any,
    how: Control,
    visit: Callable[[SeriesSet, NDArray[np.int64]], None] | None = None,
) -> Findings:
    """Label the series, and then measure them a part at a time.

    `visit` is given each part with its labels, so that a caller need not read `X` once more.
    """
    blocks, predicted, filled = Blocks(lambda: fit._blocks(X, how)), [], []
    for _, block in blocks:
        predicted.append(fit._predict(block, how))
        filled.append(block.filled)
    labels = np.concatenate(predicted)
    score = scorer_of(fit, blocks, labels, how)

    distances, silhouettes = np.empty(len(labels)), np.empty(len(labels))
    runners_up = np.empty_like(labels)
    size = min(_PART_CELLS // len(fit.sizes), _PART_VALUES * len(block) // block.values.size)
    with Steps("report", how[1]) as steps:
        steps.expect(len(labels))
        for rows, part in blocks.in_parts(max(size, 64)):
            to_centres = fit._to_centres(part, (how[0], False))
            silhouettes[rows] = score(rows, part, to_centres)
            distances[rows], runners_up[rows] = _own_and_next(to_centres, labels[rows], fit.sizes)
            if visit:
                visit(part, labels[rows])
            steps.advance(len(part))

    return Findings(
        ids=block.ids,  # Only arrays, which have none, are read in several blocks.
        layout=replace(block.layout, library=block.layout.library or fit.layout.library),
        labels=labels,
        distances=distances,
        runners_up=runners_up,
        silhouettes=silhouettes,
        filled=np.concatenate(filled),
        unusual=None if fit._limits is None else distances > fit._limits[labels],
    )


def _own_and_next(
    to_centres: NDArray[np.float64], labels: NDArray[np.int64], sizes: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The distance to its own centre, and the nearest other cluster that is not empty."""
    rows = np.arange(len(labels))
    distances = to_centres[rows, labels]
    to_centres[rows, labels] = to_centres[:, sizes == 0] = np.inf
    nearest = to_centres.argmin(axis=1)
    has_next = (labels >= 0) & (to_centres[rows, nearest] < np.inf)
    return np.where(labels >= 0, distances, np.nan), np.where(has_next, nearest, -1)
