"""Series cut into pieces, and pieces left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import as_ids, format_id
from shapeclust.reading.advice import ReadingError
from shapeclust.series import Dropped, SeriesSet, joined_ranges


def numbered(series: SeriesSet) -> SeriesSet:
    """The series with their row numbers as ids, if they had none."""
    return series if series.ids is not None else series.replace(ids=np.arange(len(series)))


def drop(series: SeriesSet, reasons: Mapping[int, str]) -> SeriesSet:
    """Leave out the series at these indices."""
    if not reasons:
        return series
    series = numbered(series)
    keys = _keys(series)
    dropped = series.dropped + tuple(Dropped(keys[i], reasons[i]) for i in sorted(reasons))
    if len(reasons) == len(series):
        raise ReadingError(
            f"every series was dropped, such as series {format_id(dropped[-1].id)} "
            f"({dropped[-1].reason}). Check the gaps, max_gap, max_missing, period and window."
        )
    return series.replace(dropped=dropped)[np.delete(np.arange(len(series)), list(reasons))]


def with_starts(pieces: SeriesSet, starts: Sequence[Any]) -> SeriesSet:
    """Add to the id of each piece where it starts."""
    names = () if pieces.ids is None else pieces.layout.id_names or ("id",)
    if len(names) > 1:
        starts = [(*key, start) for key, start in zip(_keys(pieces), starts, strict=True)]
    elif names:
        starts = list(zip(_keys(pieces), starts, strict=True))
    layout = replace(pieces.layout, id_names=(*names, "start"))
    return pieces.replace(ids=as_ids(starts), layout=layout)


def windows(series: SeriesSet, window: int, stride: int) -> SeriesSet:
    """Every whole window of each series. It starts at a time or, without times, at a position."""
    short = np.flatnonzero(series.lengths < window).tolist()
    series = drop(series, dict.fromkeys(short, "shorter than a window"))
    series = series if series.timeline and len(series) == 1 else numbered(series)
    counts = (series.lengths - window) // stride + 1
    starts: NDArray[np.int64] = joined_ranges(np.zeros_like(counts), counts) * stride
    rows = np.repeat(np.arange(len(series)), counts)
    pieces = series.excerpts(rows, starts, np.full(len(rows), window))
    return with_starts(pieces, pieces.timeline.starts() if pieces.timeline else starts.tolist())


def _keys(series: SeriesSet) -> list[Any]:
    ids: Any = series.ids
    return list(ids) if ids.dtype == "datetime64[ns]" else list(ids.tolist())
