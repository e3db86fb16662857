"""What becomes of values that are not finite: padding is cut, and gaps are filled or refused."""

import numpy as np
from numpy.typing import NDArray

from shapeclust.interpolation import between
from shapeclust.reading.advice import Advice, ReadingError
from shapeclust.reading.arrays.cutting import drop, windows
from shapeclust.reading.arrays.numbers import all_finite
from shapeclust.reading.options import Options
from shapeclust.series import SeriesSet, format_time, joined_ranges

Flags = NDArray[np.bool_]


class _Runs:
    """The runs of missing values in one channel, none reaching across two series."""

    def __init__(self, missing: Flags, offsets: NDArray[np.int64]) -> None:
        opens, closes = missing.copy(), missing.copy()
        opens[1:] &= ~missing[:-1]
        closes[:-1] &= ~missing[1:]
        opens[offsets[:-1]] = missing[offsets[:-1]]
        closes[offsets[1:] - 1] = missing[offsets[1:] - 1]
        self.starts = np.flatnonzero(opens)
        self.lengths = np.flatnonzero(closes) + 1 - self.starts
        self.series = np.searchsorted(offsets, self.starts, side="right") - 1
        self.positions = self.starts - offsets[self.series]
        self.leading = self.positions == 0
        self.trailing = self.starts + self.lengths == offsets[self.series + 1]


def within_origin(series: SeriesSet, origin: str | None) -> SeriesSet:
    """Cut the blanks at the end of each series; with `"own"` at both ends; with `"shared"` none."""
    if origin == "shared" and not isinstance(series.bounds, int):
        padded = series.to_numpy().reshape(-1, series.layout.n_channels)
        return series.replace(values=padded, bounds=series.longest)
    if origin == "shared" or all_finite(series.values):
        return series
    blanks = _Runs(np.asarray(np.isnan(series.values).all(axis=1)), series.offsets)
    starts, ends = np.zeros(len(series), dtype=np.int64), series.lengths
    first = blanks.leading & ~blanks.trailing & (origin == "own")
    last = blanks.trailing & ~blanks.leading  # A series with no values stays, as one long gap.
    starts[blanks.series[first]] = blanks.lengths[first]
    ends[blanks.series[last]] = blanks.positions[last]
    return series.excerpts(np.arange(len(series)), starts, ends - starts)


def without_gaps(series: SeriesSet, options: Options) -> SeriesSet:
    """Finite series or windows, by filling or dropping as `options.gaps` says; else an error."""

    def cut(whole: SeriesSet) -> SeriesSet:
        window = options.window
        return windows(whole, window, options.stride or window) if window else whole

    if all_finite(series.values):
        return cut(series)
    refuse_infinite(series)
    missing = np.isnan(series.values)
    if options.gaps is None:
        raise _gap_error(series, missing, options)
    values = np.where(missing, 0, series.values)
    if options.gaps == "interpolate":
        values = values.astype(np.float64, copy=False)
        for channel, blank in zip(values.T, missing.T, strict=True):
            _interpolate(channel, _Runs(blank, series.offsets), series)
    # A recording is filled as a whole, and each of its windows is judged alone.
    series, flags = cut(series.with_values(values)), cut(series.replace(values=missing)).values
    offsets, lengths = series.offsets, series.lengths
    sizes = lengths * flags.shape[1]
    filled = np.diff(np.searchsorted(np.flatnonzero(flags), offsets * flags.shape[1])) / sizes
    series = series.replace(filled=filled)
    if options.gaps == "zero":
        return series
    max_gap = 0 if options.gaps == "drop" else options.max_gap
    limits = np.maximum(lengths // 4, 1) if max_gap is None else np.full(len(series), max_gap)
    reasons = {
        int(i): f"{filled[i]:.0%} missing" for i in np.where(filled > options.max_missing)[0]
    }
    for blank in flags.T[::-1]:
        runs = _Runs(blank, offsets)
        long = np.flatnonzero((runs.lengths > limits[runs.series]) | runs.leading & runs.trailing)
        for run in long[np.unique(runs.series[long], return_index=True)[1]]:
            place = _place(series, index := int(runs.series[run]), runs.positions[run])
            reasons[index] = f"a gap of length {runs.lengths[run]} at {place}"
    if not reasons or options.window or series.layout.period:
        return drop(series, reasons)
    return drop(series, reasons).replace(kept=~np.isin(np.arange(len(series)), list(reasons)))


def refuse_infinite(series: SeriesSet) -> None:
    """Raise if a value is infinite."""
    if (infinite := np.isinf(series.values)).any():
        index, _, place = _first(series, infinite)
        problem = f"{series.describe(index)} has an infinite value at {place}."
        raise ReadingError(f"{problem} Replace it, with NaN if it is a gap.")


def _interpolate(values: NDArray[np.float64], runs: _Runs, series: SeriesSet) -> None:
    """Fill the runs in place: linearly, or at an edge with the nearest value."""
    run = np.repeat(np.arange(len(runs.starts)), runs.lengths)
    holes = joined_ranges(runs.starts, runs.lengths)
    before, after = runs.starts - 1, (runs.starts + runs.lengths) % len(values)
    left = np.where(runs.leading, after, before)[run]
    right = np.where(runs.trailing, before, after)[run]
    times = [left, holes, right]
    if series.timeline and series.timeline.uneven:
        ticks = series.timeline.in_rows().ticks
        times = [ticks[rows] for rows in times]
    share = (times[1] - times[0]) / np.where(times[2] == times[0], 1, times[2] - times[0])
    values[holes] = between(values[left], values[right], share.clip(0, 1))


def _gap_error(series: SeriesSet, missing: Flags, options: Options) -> ReadingError:
    index, position, place = _first(series, missing)
    empty = np.isnan(series[index]).all()
    problem = "has no values" if empty else f"has a gap (NaN or missing) at {place}"
    advice = [
        Advice("to interpolate, dropping series with long gaps", {"gaps": "interpolate"}),
        Advice("to fill gaps with zeros", {"gaps": "zero"}),
        Advice("to drop series with gaps", {"gaps": "drop"}, loses=True),
    ]
    if position == 0 and not (empty or options.origin or options.period):
        advice.insert(0, Advice("to start each series at its first value", {"origin": "own"}))
    return ReadingError(f"{series.describe(index)} {problem}.", *advice)


def _first(series: SeriesSet, flags: Flags) -> tuple[int, int, str]:
    """The series and the position of the first flagged value, and that place in words."""
    row, channel = divmod(int(flags.argmax()), series.layout.n_channels)
    index = int(np.searchsorted(series.offsets, row, side="right")) - 1
    place = _place(series, index, position := row - int(series.offsets[index]))
    if series.layout.n_channels > 1:
        names = series.layout.channel_names
        place += f" of channel {repr(names[channel]) if names else channel}"
    return index, position, place


def _place(series: SeriesSet, index: int, position: int) -> str:
    if (timeline := series.timeline) is None:
        return f"position {position}"
    tick = timeline.spans[index, 0] + position
    if series.layout.columns and not series.layout.step:
        return f"position {position} (column {series.layout.columns[tick]!r})"
    return format_time(timeline.as_times(timeline.ticks[tick]))
