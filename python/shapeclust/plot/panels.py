"""What is drawn of each cluster: some members, and its centre."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from shapeclust import _core
from shapeclust.plot.lanes import Trace, moved_by
from shapeclust.results import Result
from shapeclust.series import SeriesSet
from shapeclust.silhouettes import sample_of


class Panel(NamedTuple):
    members: list[Trace]
    centre: Trace | None


def panels_of(result: Result, X: Any, max_members: int) -> list[Panel]:
    """A sample of each cluster's members, aligned to its centre where it has one."""
    labels = np.asarray(result.labels)
    drawn = [sample_of(labels == j, max_members).rows for j in range(len(result.sizes))]
    if not result.sizes.any():
        return [Panel([], None) for _ in drawn]
    rows = np.sort(np.concatenate(drawn))
    sample = result._training_series(X, rows)
    groups = [sample[labels[rows] == cluster] for cluster in range(len(drawn))]
    return [
        _panel(result, cluster, group) if len(group) else Panel([], None)
        for cluster, group in enumerate(groups)
    ]


def centre_index(result: Result, cluster: int) -> int | None:
    """Which training series the centre is, if it is one."""
    centres = result._centres
    return None if centres is None or centres.rows is None else int(centres.rows[cluster])


def _panel(result: Result, cluster: int, members: SeriesSet) -> Panel:
    metric, centres = result.metric, result._centres
    members = metric._scaled(members)
    values = [one.reshape(len(one), -1) for one in members]
    if centres is None or centres.series is None:
        return Panel([Trace(one) for one in values], None)
    centre = centres.series[[cluster]]
    centre = centre if centres.rows is None else metric._scaled(centre)
    shifts = _core.Model.of_centres(centre, metric, True).assign(members, (None, False))[2]
    circular = getattr(metric, "circular", False)
    traces = [moved_by(one, shift, circular) for one, shift in zip(values, shifts, strict=True)]
    return _around_members(traces, Trace(centre.values))


def _around_members(members: list[Trace], centre: Trace) -> Panel:
    """One long series makes every centroid as long. Keep the part that most members lie on."""
    first = max(0, int(np.quantile([member.start for member in members], 0.1)))
    end = min(centre.end, int(np.quantile([member.end for member in members], 0.9)))
    part = centre.within(first, end).values
    if not 2 <= len(part) < len(centre.values) / 2:
        return Panel(members, centre)
    moved = [Trace(values, start - first) for values, start in members]
    return Panel(moved, Trace((part - part.mean(axis=0)) / (part.std() or 1)))
