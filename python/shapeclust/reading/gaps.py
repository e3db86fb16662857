"""What becomes of values that are not finite: padding is cut, and gaps are filled or refused."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import format_id
from shapeclust.reading.interpolation import between
from shapeclust.reading.options import Options
from shapeclust.series import Dropped, SeriesSet, Values, bounds_of, joined_ranges

Place: TypeAlias = Callable[[int, int], str]
"""Words for a position in a series, given the index of the series and the position."""

_BLOCK = 1 << 16  # Values checked at a time, so that a huge input needs no huge mask.


def by_position(index: int, position: int) -> str:
    """The `Place` of series that have no times."""
    return f"position {position}"


def all_finite(values: Values) -> bool:
    """Whether a C-ordered array is free of NaN and infinity."""
    if values.size <= _BLOCK:
        return 0 not in np.isfinite(values).tobytes()  # A third of the cost of `.all()`.
    flat = values.reshape(-1)
    return all(all_finite(flat[start : start + _BLOCK]) for start in range(0, len(flat), _BLOCK))


def without_padding_or_gaps(
    series: SeriesSet, name: str, options: Options, place: Place = by_position
) -> SeriesSet:
    """End each series at its last step with a value, and then treat the rest as `without_gaps`."""
    if all_finite(series.values):
        return series
    offsets, lengths = series.offsets, series.lengths
    blank = np.asarray(np.isnan(series.values).all(axis=1))
    padded = np.flatnonzero(blank[offsets[1:] - 1])
    if len(padded):
        runs = GapRuns(blank, offsets)
        ends = runs.positions[np.searchsorted(runs.series, padded, side="right") - 1]
        if not ends.all() and options.gaps not in ("drop", "interpolate"):
            raise ValueError(
                f"{name}: {series.describe(padded[ends.argmin()])} has no values. Remove it, or "
                'use as_series(..., gaps="drop").'
            )
        lengths[padded[ends > 0]] = ends[ends > 0]  # One with no values stays, as one long gap.
        kept_and_cut = np.column_stack((lengths, series.lengths - lengths)).ravel()
        values = series.values[np.repeat(np.tile([True, False], len(series)), kept_and_cut)]
        series = SeriesSet(values, bounds_of(lengths), series.layout, series.ids)
    return without_gaps(series, name, options, place)


def without_gaps(
    series: SeriesSet, name: str, options: Options, place: Place = by_position
) -> SeriesSet:
    """Finite series, by filling or dropping as `options.gaps` says; else an error."""
    if all_finite(series.values):
        return series
    if (infinite := np.isinf(series.values)).any():
        subject, where = _locate_first(infinite, series, place)
        raise ValueError(
            f"{name}: {subject} has an infinite value at {where}. Replace it, with NaN if it is a "
            "gap."
        )
    missing = np.isnan(series.values)
    if options.gaps is None:
        subject, where = _locate_first(missing, series, place)
        raise ValueError(
            f"{name}: {subject} has a gap (NaN or missing) at {where}. Fill it with "
            'as_series(..., gaps="interpolate") or gaps="zero", or leave such series out with '
            'gaps="drop".'
        )
    if options.gaps == "zero":
        return series.with_values(np.where(missing, 0, series.values))

    values = series.values.astype(np.float64)
    reasons: dict[int, str] = {}
    for channel in range(series.layout.n_channels):
        gaps = GapRuns(missing[:, channel], series.offsets)
        too_long = gaps.longer_than(0 if options.gaps == "drop" else options.max_gap)
        for index, position, length in gaps.first_in_each_series(too_long):
            reasons.setdefault(index, f"a gap of length {length} at {place(index, position)}")
        gaps.interpolate(values[:, channel], ~too_long)
    return drop(series.with_values(values), reasons, name)


def drop(series: SeriesSet, reasons: Mapping[int, str], name: str) -> SeriesSet:
    """Leave out the series at these indices. Row numbers become the ids if there were none."""
    if not reasons:
        return series
    ids = np.arange(len(series), dtype=np.int64) if series.ids is None else series.ids
    keys = ids.astype(object) if ids.dtype.kind in "biuf" else ids
    dropped = series.dropped + tuple(Dropped(keys[i], reasons[i]) for i in sorted(reasons))
    if len(reasons) == len(series):
        raise nothing_left_error(name, dropped[-1])
    kept = np.ones(len(series), dtype=bool)
    kept[list(reasons)] = False
    return SeriesSet(series.values, series.bounds, series.layout, ids, dropped)[kept]


def nothing_left_error(name: str, example: Dropped) -> ValueError:
    """The error for input of which every series was dropped."""
    return ValueError(
        f"{name}: every series was dropped, such as series {format_id(example.id)} "
        f"({example.reason}). Check the gaps, max_gap and period given to as_series."
    )


class GapRuns:
    """The runs of missing values in one channel, none reaching across two series."""

    def __init__(self, missing: NDArray[np.bool_], offsets: NDArray[np.int64]) -> None:
        opens, closes = missing.copy(), missing.copy()
        opens[1:] &= ~missing[:-1]
        closes[:-1] &= ~missing[1:]
        opens[offsets[:-1]] = missing[offsets[:-1]]
        closes[offsets[1:] - 1] = missing[offsets[1:] - 1]
        self.starts = np.flatnonzero(opens)
        self.lengths = np.flatnonzero(closes) + 1 - self.starts
        self.series = np.searchsorted(offsets, self.starts, side="right") - 1
        self.positions = self.starts - offsets[self.series]
        self.series_lengths = np.diff(offsets)[self.series]

    def longer_than(self, max_gap: int | None) -> NDArray[np.bool_]:
        """Which runs exceed `max_gap`, by default a quarter of their series, or are all of it."""
        limit = self.series_lengths // 4 if max_gap is None else max_gap
        too_long: NDArray[np.bool_] = (self.lengths > limit) | (self.lengths == self.series_lengths)
        return too_long

    def first_in_each_series(self, chosen: NDArray[np.bool_]) -> list[list[int]]:
        """The series, position and length of the first chosen run of each series that has one."""
        runs = np.flatnonzero(chosen)[np.unique(self.series[chosen], return_index=True)[1]]
        facts: list[list[int]] = np.column_stack(
            (self.series[runs], self.positions[runs], self.lengths[runs])
        ).tolist()
        return facts

    def interpolate(self, values: NDArray[np.float64], chosen: NDArray[np.bool_]) -> None:
        """Fill the chosen runs in place: linearly, or at an edge with the nearest value."""
        starts, lengths, positions = (
            self.starts[chosen],
            self.lengths[chosen],
            self.positions[chosen],
        )
        before, after = starts - 1, starts + lengths
        left = values[np.where(positions == 0, after, before)]
        right = values[np.where(positions + lengths == self.series_lengths[chosen], before, after)]
        holes = joined_ranges(starts, lengths)
        share = (holes - np.repeat(before, lengths)) / np.repeat(lengths + 1, lengths)
        values[holes] = between(np.repeat(left, lengths), np.repeat(right, lengths), share)


def _locate_first(flags: NDArray[np.bool_], series: SeriesSet, place: Place) -> tuple[str, str]:
    row, channel = divmod(int(flags.argmax()), series.layout.n_channels)
    offsets = series.offsets
    index = int(np.searchsorted(offsets, row, side="right")) - 1
    where = place(index, row - int(offsets[index]))
    if series.layout.n_channels > 1:
        names = series.layout.channel_names
        where += f" of channel {repr(names[channel]) if names else channel}"
    return series.describe(index), where
