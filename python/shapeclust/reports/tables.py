"""The two tables: a row for each series, and a row for each cluster."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.frames import make_frame
from shapeclust.metrics import PRECOMPUTED
from shapeclust.options import Control
from shapeclust.reports.blocks import members_of
from shapeclust.reports.cells import id_columns, with_blanks, with_ids
from shapeclust.reports.findings import examine
from shapeclust.reports.fit import Fit
from shapeclust.series import Layout, SeriesSet


def report_of(fit: Fit, X: Any, how: Control) -> Any:
    found = examine(fit, X, how)
    columns: dict[str, NDArray[Any]] = {
        "label": found.labels,
        "distance": found.distances,
        "runner_up": found.runners_up,
        "silhouette": found.silhouettes,
        "filled": found.filled,
        "unusual": np.zeros(len(found.labels), bool) if found.unusual is None else found.unusual,
    }
    table = make_frame(columns, found.ids, found.layout)
    return with_blanks(table, "unusual", found.layout) if found.unusual is None else table


def summary_of(fit: Fit, X: Any, how: Control) -> Any:
    if fit.metric == PRECOMPUTED:
        raise ValueError(
            "summary needs series for their level and amplitude, and a fit with "
            'metric="precomputed" has only their distances. For the rest, group the rows of '
            "report(X) by label."
        )
    names, parts = _names_by_channel(fit.layout), []

    def measure(series: SeriesSet, labels: NDArray[np.int64]) -> None:
        measures = [_levels_and_amplitudes(series)]
        if fit.metric.has_shifts:
            measures.append(np.abs(fit._to_own_centres(series, labels, (how[0], False))[1]))
        parts.append(np.column_stack(measures))

    found, k = examine(fit, X, how, measure), len(fit.sizes)
    measures, clusters = np.concatenate(parts), members_of(found.labels, k)
    sizes = np.array([len(rows) for rows in clusters])
    typical, silhouettes = np.full(k, -1), np.full(k, np.nan)
    medians = np.full((k, measures.shape[1]), np.nan)
    for cluster in np.flatnonzero(sizes):
        rows = clusters[cluster]
        typical[cluster] = rows[found.distances[rows].argmin()]
        silhouettes[cluster] = found.silhouettes[rows].mean()
        medians[cluster] = np.median(measures[rows], axis=0)
    typical_names = id_columns("typical", found.ids, found.layout)
    columns: dict[str, NDArray[Any]] = {
        "label": np.arange(k),
        "size": sizes,
        "share": sizes / max(1, sizes.sum()),
        "silhouette": silhouettes,
        **dict.fromkeys(typical_names, typical),
        **dict(zip([*names, "shift"], medians.T, strict=False)),
    }
    return with_ids(
        make_frame(columns, None, found.layout), typical_names, typical, found.ids, found.layout
    )


def _names_by_channel(layout: Layout) -> list[str]:
    if layout.n_channels == 1:
        return ["level", "amplitude"]
    channels = layout.channel_names or range(layout.n_channels)
    return [f"{measure}_{channel}" for channel in channels for measure in ("level", "amplitude")]


def _levels_and_amplitudes(series: SeriesSet) -> NDArray[np.float64]:
    """For each series, the mean and the standard deviation of one channel after another."""
    starts, lengths = series.offsets[:-1], series.lengths
    # Each series is measured in a power of two of its own, so that no square overflows or vanishes.
    exponents = np.frexp(np.maximum.reduceat(np.abs(series.values), starts))[1]
    values = np.ldexp(series.values, np.repeat(-exponents, lengths, axis=0), dtype=np.float64)
    means = np.add.reduceat(values, starts) / lengths[:, None]
    values -= np.repeat(means, lengths, axis=0)
    deviations = np.sqrt(np.add.reduceat(np.square(values, out=values), starts) / lengths[:, None])
    pairs: NDArray[np.float64] = np.ldexp(np.dstack([means, deviations]), exponents[..., None])
    return pairs.reshape(len(series), -1)
