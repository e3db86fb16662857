"""What is drawn of each cluster: some members, and its centre."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from shapeclust.distances import sbd, z_normalize
from shapeclust.plot.lanes import Trace, moved_by
from shapeclust.reading import read
from shapeclust.results import KernelKmeansResult, KMedoidsResult, Result
from shapeclust.scores import sample_of
from shapeclust.series import SeriesSet
from shapeclust.spectral import SpectralResult


class Panel(NamedTuple):
    members: list[Trace]
    centre: Trace | None


def panels_of(result: Result, X: Any, max_members: int) -> list[Panel]:
    """A sample of each cluster's members, aligned to its centre where it has one."""
    labels = np.asarray(result.labels)
    drawn = [sample_of(np.flatnonzero(labels == j), max_members) for j in range(len(result.sizes))]
    if not result.sizes.any():
        return [Panel([], None) for _ in drawn]
    rows = np.sort(np.concatenate(drawn))
    sample = result._training_series(X, rows)
    groups = [sample[labels[rows] == cluster] for cluster in range(len(drawn))]
    if isinstance(result, KernelKmeansResult):
        return [Panel([Trace(one.reshape(len(one), -1)) for one in g], None) for g in groups]
    return [
        _aligned(group, _centre(result, cluster), result._sbd_options)
        if len(group)
        else Panel([], None)
        for cluster, group in enumerate(groups)
    ]


def _centre(result: Any, cluster: int) -> SeriesSet:
    if isinstance(result, SpectralResult):
        return result._support[result.representatives[[cluster]]]
    return read(result._centres[[cluster]], "centres", result.layout)


def centre_index(result: Result, cluster: int) -> int | None:
    """Which training series the centre is, if it is one."""
    if isinstance(result, KMedoidsResult):
        return int(result.medoid_indices[cluster])
    return int(result.representatives[cluster]) if isinstance(result, SpectralResult) else None


def _aligned(members: SeriesSet, centre: SeriesSet, options: dict[str, Any]) -> Panel:
    members, centre = (
        z_normalize(each, shared_scale=options["shared_scale"]) for each in (members, centre)
    )
    singles = [members[i : i + 1] for i in range(len(members))]
    shifts = [sbd(centre, single, **options).shift for single in singles]
    moved = zip(singles, shifts, strict=True)
    traces = [moved_by(single.values, shift, options["circular"]) for single, shift in moved]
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
