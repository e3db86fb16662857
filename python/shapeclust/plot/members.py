"""A sample of each cluster's members, aligned to its centre."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.elastic import dtw_path
from shapeclust.metrics import DTW, SBD, Metric
from shapeclust.plot.grouping import Grouping
from shapeclust.plot.lanes import Trace, moved_by
from shapeclust.plot.time_axis import TimeAxis, within_series
from shapeclust.series import SeriesSet, Values
from shapeclust.silhouettes import sample_of

_UNITS = {"series": "z-score", "channel": "z-score over the set", "center": "less its mean"}

_MOST_CELLS = 2e9
"""Of all the warping paths of one picture. Fewer members of long series are drawn."""


@dataclass(frozen=True)
class Cluster:
    """What is drawn of a cluster.

    Attributes:
        centre: The fit's own centre, if it has one in the units of the members.
        moves: The steps by which each member was moved, or on average warped; empty if none was.
    """

    members: list[Trace] = field(default_factory=list)
    centre: Trace | None = None
    moves: NDArray[Any] = field(default_factory=lambda: np.zeros(0))

    def quartiles(self) -> tuple[int, Values]:
        """The first step, and `(3, steps, channels)` quartiles of the members from there.

        They cover the steps that a quarter of the members reach, both before and after moving.
        """
        first, end = _reach(self.members, 0.25)
        length = int(np.quantile([len(one.values) for one in self.members], 0.75, method="higher"))
        first, end = max(0, first), max(1, first + 1, min(end, length))
        stack = np.full((end - first, self.members[0].values.shape[1], len(self.members)), np.nan)
        for at, member in enumerate(self.members):
            values, start = member.within(first, end)
            stack[start - first : start - first + len(values), :, at] = values
        # `np.nanquantile` would loop over the steps in Python. Sorting puts NaN last.
        stack.sort()
        ranks = np.multiply.outer([0.25, 0.5, 0.75], (np.isfinite(stack).sum(-1) - 1).clip(0))
        below, above = (
            np.take_along_axis(stack[None], whole(ranks).astype(int)[..., None], -1)[..., 0]
            for whole in (np.floor, np.ceil)
        )
        return first, below + ranks % 1 * (above - below)


class Members(NamedTuple):
    """The clusters of a picture, and what its text says of them.

    Attributes:
        units: What the values are, if they are not the data's own.
        verb: `"moved"` or `"warped"`, if the members were aligned.
    """

    clusters: list[Cluster]
    time: TimeAxis
    units: str
    verb: str


def members_of(grouping: Grouping, most: int, *, as_compared: bool, align: bool) -> Members:
    """Up to `most` of each cluster: in the units that the fit compared, or in the data's own."""
    result, k = grouping.result, len(grouping.names)
    metric = result.metric if result else SBD()
    centres = result._centres if result else None
    scaling: Metric = getattr(result, "_scaling", metric)
    units = units_of(scaling) if as_compared else ""
    verb = "moved" if metric.has_shifts else "warped" if metric.warps else ""
    if not align or centres is None or getattr(metric, "max_shift", None) == 0:
        verb = ""
    if not grouping.sizes.any():
        return Members([Cluster()] * k, TimeAxis(), units, "")
    if verb == "warped" and centres and centres.series:
        length, radius = centres.series.longest, getattr(metric, "radius", None)
        cells = length * (length if radius is None else min(length, 2 * radius + 1))
        most = min(most, max(5, int(_MOST_CELLS / (k * cells))))

    order = np.argsort(grouping.labels.astype(np.int16), kind="stable")
    ends = np.count_nonzero(grouping.labels < 0) + np.cumsum([0, *grouping.sizes])
    drawn = [rows[_some(len(rows), most)] for rows in np.split(order, ends)[1:-1]]
    rows = np.sort(np.concatenate(drawn))
    sample = grouping.take(rows)
    shown = scaling._scaled(sample) if as_compared else sample

    clusters = []
    for label in range(k):
        if not (inside := grouping.labels[rows] == label).any():
            clusters.append(Cluster())
            continue
        cluster = Cluster([Trace(values) for values in _arrays(shown[inside])])
        if centres is not None and centres.series is not None:
            centre, is_member = centres.series[[label]], centres.rows is not None
            if as_compared:
                own = scaling._scaled(centre) if is_member else centre
                cluster = replace(cluster, centre=Trace(own.values))
            centre = metric._scaled(centre) if is_member else centre
            if verb:
                aligned = _moved if verb == "moved" else _warped
                cluster = aligned(cluster, sample[inside], centre, metric)
        clusters.append(cluster)
    return Members(clusters, _time_axis(sample, shown), units, verb)


def units_of(metric: Metric) -> str:
    """What the values that a metric compares are, if they are not the data's own."""
    units = _UNITS.get(getattr(metric, "normalize", "series"), "")
    return f"{units}, weighted".removeprefix(", ") if metric.channel_weights else units


def _some(count: int, most: int) -> NDArray[np.int64]:
    return np.arange(count) if count <= most else sample_of(np.ones(count), most).rows


def _arrays(series: SeriesSet) -> list[Values]:
    return [one.reshape(len(one), -1) for one in series]


def _time_axis(sample: SeriesSet, shown: SeriesSet) -> TimeAxis:
    """Series that a metric has stretched to one length have lost their times."""
    return within_series(sample) if np.array_equal(sample.lengths, shown.lengths) else TimeAxis()


def _moved(cluster: Cluster, members: SeriesSet, centre: SeriesSet, metric: Metric) -> Cluster:
    shifts = _core.Model.of_centres(centre, metric, True).assign(members, (None, False))[2]
    circular = getattr(metric, "circular", False)
    if cluster.centre is None and not circular:
        # With no centre to lie on, the typical member stays where it is, so the axis holds for it.
        shifts = shifts - int(np.quantile(shifts, 0.5, method="lower"))
    traces = [
        moved_by(member.values, shift, circular)
        for member, shift in zip(cluster.members, shifts, strict=True)
    ]
    return _around_members(Cluster(traces, cluster.centre, shifts))


def _warped(cluster: Cluster, members: SeriesSet, centre: SeriesSet, metric: Metric) -> Cluster:
    """Each member at each step of the centre, along the path of DTW.

    Of several samples on one step the worst fit is kept, since a mean would hide an extra peak.
    """
    plain = DTW(getattr(metric, "radius", None), normalize=None)
    traces, moves = [], []
    for member, scaled in zip(cluster.members, _arrays(metric._scaled(members)), strict=True):
        theirs, its = dtw_path(centre.values, scaled, plain).T
        starts = np.flatnonzero(np.diff(theirs, prepend=-1))
        misfit = np.square(scaled[its] - centre.values[theirs]).sum(axis=1)
        traces.append(Trace(member.values[its[np.lexsort((-misfit, theirs))[starts]]]))
        moves.append(np.abs(theirs - its).mean())
    return Cluster(traces, cluster.centre, np.array(moves))


def _reach(members: list[Trace], share: float) -> tuple[int, int]:
    """The steps from where a `share` of the members have begun to where only as many are left."""
    first = np.quantile([member.start for member in members], share, method="lower")
    return int(first), int(np.quantile([one.end for one in members], 1 - share, method="higher"))


def _around_members(cluster: Cluster) -> Cluster:
    """One long series makes every centroid as long. Keep the part that most members lie on."""
    if cluster.centre is None:
        return cluster
    part, first = cluster.centre.within(*_reach(cluster.members, 0.1))
    if not 2 <= len(part) < len(cluster.centre.values) / 2:
        return cluster
    moved = [Trace(values, start - first) for values, start in cluster.members]
    centre = Trace((part - part.mean(axis=0)) / (part.std() or 1))
    return Cluster(moved, centre, cluster.moves - first)
