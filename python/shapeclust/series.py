"""`SeriesSet`: input once it has been read, in the form that the Rust core borrows."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shapeclust.ids import Ids, format_id

Values: TypeAlias = NDArray[np.floating[Any]]
Bounds: TypeAlias = int | NDArray[np.int64]
Selection: TypeAlias = slice | list[int] | list[bool] | NDArray[np.integer[Any]] | NDArray[np.bool_]


@dataclass(frozen=True)
class Layout:
    """What a result remembers about its training input, so as to read new series the same way."""

    n_channels: int = 1
    has_channels: bool = False
    """Whether the input had a channel axis, and so whether outputs have one."""
    channel_names: tuple[str, ...] | None = None
    step: str | None = None
    """The time step, spelled in one way only: `"1h"`, never `"60m"`. It may be `"distinct"`."""
    period: str | None = None
    """`"1d"`, `"1w"`, `"1mo"`, `"3mo"` or `"12mo"`, if a series is a period of the calendar."""
    zone: str | None = None
    """The time zone of those periods, if their times had one. Any name for UTC becomes `"UTC"`."""
    resample: int | None = None
    id_names: tuple[str, ...] | None = None
    library: str | None = None
    """The library of a table: `"pandas"`, `"polars"` or `"pyarrow"`."""
    id_types: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    """The types of the id columns in Polars or PyArrow, which join only equal types. After `load`
    they are as `frames.id_types_as_text` gave them."""
    source: str = "array"
    """What was read: `"array"` (lists too), `"table"`, `"indexed"` (by times) or `"xarray"`."""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The arguments of `as_series` but `resample`, with those that the schema implied."""
    columns: tuple[str, ...] | None = None
    """The columns of samples, if a row of a table was a series."""
    length: int | None = None
    """The length of the series, if they were the columns of an array."""

    @property
    def window(self) -> int | None:
        """The samples in a window, if the series are windows of longer ones."""
        return self.options.get("window")

    @property
    def bare(self) -> Layout:
        """The layout by which to read what is in a model's own form already, such as centres."""
        return replace(self, source="array", options={})

    @property
    def loose(self) -> Layout:
        """The layout by which to read the other side of a comparison, which may be longer.

        It drops no series for its gaps, since a matrix has no ids to show which are left.
        """
        if not self.columns and self.options.get("gaps", "zero") == "zero":
            return self
        idle = ("gaps", "max_gap", "max_missing") if self.options.get("gaps") != "zero" else ()
        options = {option: given for option, given in self.options.items() if option not in idle}
        return replace(self, columns=self.columns and (), options=options)

    def shaped(self, samples: NDArray[np.float64], count: int) -> NDArray[np.float64]:
        """The samples of `count` series of one length, with the axes that the input had."""
        return samples.reshape((count, -1, self.n_channels) if self.has_channels else (count, -1))


class Dropped(NamedTuple):
    """A series that `as_series` left out, and why."""

    id: Any
    reason: str


class Timeline(NamedTuple):
    """When the samples of a set were taken.

    Attributes:
        ticks: Times as numbers. Series that have the same times may share them.
        spans: For each series, the positions in `ticks` of its first and its last sample.
        as_times: Turns ticks into what `SeriesSet.times` gives.
        uneven: Whether interpolation must go by the ticks, and not by positions.
        unanchored: Whether each series starts at its own first time though no `origin` said so.
        as_moment: Turns a tick into a `datetime` in its time zone, if the times have one.
    """

    ticks: NDArray[Any]
    spans: NDArray[np.int64]
    as_times: Callable[[Any], Any] = np.asarray
    uneven: bool = False
    unanchored: bool = False
    as_moment: Callable[[int], Any] | None = None

    def starts(self) -> list[Any]:
        """When each series starts, in the form for an id."""
        ticks = self.ticks[self.spans[:, 0]]
        if self.as_moment:
            return list(map(self.as_moment, ticks.astype(np.int64).tolist()))
        times = self.as_times(ticks)
        if times.dtype not in ("M8[ns]", "m8[ns]"):
            return list(times.tolist())
        coarse = times.astype(f"{times.dtype.kind}8[us]")  # Python's own times have no nanoseconds.
        return list(coarse.tolist() if (coarse == times).all() else times)

    def in_rows(self) -> Timeline:
        """The same times, with a tick for each sample of each series, end to end."""
        lengths = self.spans[:, 1] + 1 - self.spans[:, 0]
        ticks = self.ticks[joined_ranges(self.spans[:, 0], lengths)]
        return self._replace(ticks=ticks, spans=spans_of(offsets_of(lengths)[:-1], lengths))

    def of(self, rows: NDArray[np.int64]) -> Timeline:
        """The times of some series. A few series do not keep the ticks of all the others alive."""
        chosen = self._replace(spans=self.spans[rows])
        return chosen.in_rows() if 2 * np.diff(chosen.spans).sum() < len(self.ticks) else chosen


class SeriesSet:
    """Series of any lengths, with their ids. Made by `as_series`, and accepted wherever `X` is.

    An integer index gives one series as an array. A slice, an array of indices or a mask gives
    another `SeriesSet`. The values may share memory with the array that they were read from.

    Attributes:
        ids: A read-only array with the id of each series, or `None` if the input had no ids.
        dropped: The `(id, reason)` of each series that was left out in reading.
        values: All series end to end: finite, C-ordered, of shape `(total steps, channels)`.
        bounds: The common length or, where lengths differ, the `n + 1` offsets into `values`.
        layout: How the input was read.
        timeline: What `times` needs, or `None` if the input had no times.
        first_row: The row of the input at which this block of it starts, for messages.
        kept: Which rows of the input these are, if a row was a series and some were dropped.

    >>> series = sc.as_series({"a": [1, 2, 3], "b": [4, 5]})
    >>> series.lengths.tolist(), series[1].tolist()
    ([3, 2], [4.0, 5.0])
    >>> series[series.lengths > 2].ids.tolist()
    ['a']
    """

    __slots__ = (
        "_filled", "bounds", "dropped", "first_row", "ids", "kept", "layout", "timeline", "values",
    )  # fmt: skip

    def __init__(
        self,
        values: Values,
        bounds: Bounds,
        layout: Layout,
        ids: Ids | None = None,
        dropped: tuple[Dropped, ...] = (),
        filled: NDArray[np.float64] | None = None,
        timeline: Timeline | None = None,
        first_row: int = 0,
        kept: NDArray[np.bool_] | None = None,
    ) -> None:
        if ids is not None:
            ids = ids.view()
            ids.flags.writeable = False
        # The core needs aligned buffers, and unpickled ones can lie at any offset.
        self.values = values if values.flags.aligned else values.copy()
        self.bounds = bounds if isinstance(bounds, int) or bounds.flags.aligned else bounds.copy()
        self.layout = layout
        self.ids: Ids | None = ids
        self.dropped = dropped
        self._filled = filled
        self.timeline = timeline
        self.first_row = first_row
        self.kept = kept

    def _parts(self) -> dict[str, Any]:
        """The arguments of the constructor, in its order."""
        return {
            "values": self.values, "bounds": self.bounds, "layout": self.layout, "ids": self.ids,
            "dropped": self.dropped, "filled": self._filled, "timeline": self.timeline,
            "first_row": self.first_row, "kept": self.kept,
        }  # fmt: skip

    def replace(self, **changes: Any) -> SeriesSet:
        """The same set but for these arguments of the constructor.

        >>> sc.as_series([[1, 2], [3, 4]]).replace(ids=np.array(["a", "b"])).ids.tolist()
        ['a', 'b']
        """
        return SeriesSet(**self._parts() | changes)

    def __len__(self) -> int:
        if isinstance(self.bounds, int):
            return len(self.values) // self.bounds
        return len(self.bounds) - 1

    @property
    def shape(self) -> tuple[int]:
        """`(n,)`. With it, scikit-learn splits a set by `__getitem__`, and not into a list."""
        return (len(self),)

    @property
    def filled(self) -> NDArray[np.float64]:
        """The share of each series' values that `gaps` filled in, from 0 to 1."""
        return np.zeros(len(self)) if self._filled is None else self._filled.copy()

    def times(self, index: SupportsIndex) -> NDArray[Any] | None:
        """The time of each sample of one series, or `None` if the input had no times.

        They are `datetime64` on the local wall clock, `timedelta64`, or numbers.

        >>> import pandas as pd
        >>> table = pd.DataFrame([[0.2, 0.9, 0.4]], columns=["t0", "t5", "t30"])
        >>> sc.as_series(table).times(0).tolist()
        [0, 5, 30]
        """
        if self.timeline is None:
            return None
        length = len(self._series(index := operator.index(index)))
        first, last = self.timeline.spans[index]
        times: NDArray[Any] = self.timeline.as_times(self.timeline.ticks[first : last + 1].copy())
        if len(times) == length and not (self.layout.resample and self.timeline.uneven):
            return times
        if times.dtype.kind in "Mm":  # Resampled times fall between whole days and seconds.
            times = times.astype(np.promote_types(times.dtype, f"{times.dtype.kind}8[us]"))
        return np.asarray(times[0] + (times[-1] - times[0]) * np.linspace(0, 1, length))

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of steps in each series."""
        if isinstance(self.bounds, int):
            return np.full(len(self), self.bounds, dtype=np.int64)
        return np.diff(self.bounds)

    @property
    def longest(self) -> int:
        """The number of steps in the longest series."""
        return self.bounds if isinstance(self.bounds, int) else int(self.lengths.max())

    @property
    def offsets(self) -> NDArray[np.int64]:
        """The row of `values` at which each series starts, and then the number of rows."""
        if isinstance(self.bounds, int):
            return np.arange(len(self) + 1, dtype=np.int64) * self.bounds
        return self.bounds

    @overload
    def __getitem__(self, index: Selection) -> SeriesSet: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, index: SupportsIndex) -> NDArray[np.float64]: ...
    def __getitem__(self, index: Any) -> SeriesSet | NDArray[np.float64]:
        if isinstance(index, tuple) and len(index) == 2 and index[1] is ...:
            index = index[0]  # As scikit-learn takes the rows of a fold.
        if isinstance(index, bool | tuple | str):
            raise TypeError(
                f"A SeriesSet is indexed by position, slice, index array or mask, not by {index!r}."
                " Use .to_numpy() for an array, or a mask on .ids to find a series by id."
            )
        if isinstance(index, slice) or np.ndim(index) > 0:
            return self._select(index)
        return self._series(operator.index(index))

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        return map(self._series, range(len(self)))

    def _series(self, index: int) -> NDArray[np.float64]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no series {index} among {len(self)}.")
        index %= len(self)
        if isinstance(self.bounds, int):
            start, stop = index * self.bounds, (index + 1) * self.bounds
        else:
            start, stop = self.bounds[index : index + 2]
        steps = self.values[start:stop].astype(np.float64)
        return steps if self.layout.has_channels else steps[:, 0]

    def _select(self, selection: Selection) -> SeriesSet:
        rows = np.arange(len(self))[selection]
        if rows.ndim != 1:
            raise IndexError(f"A SeriesSet takes a 1-D array of indices, not {rows.ndim}-D.")
        timeline = self.timeline and self.timeline.of(rows)
        if isinstance(self.bounds, int):
            return self._pieces(rows, rows * self.bounds, self.bounds, timeline)
        lengths = self.bounds[rows + 1] - self.bounds[rows]
        return self._pieces(rows, self.bounds[rows], bounds_of(lengths), timeline)

    def excerpts(
        self, rows: NDArray[np.int64], starts: NDArray[np.int64], lengths: NDArray[np.int64]
    ) -> SeriesSet:
        """For each of `rows`, so many samples of that series from that position, with its id.

        >>> rows, starts, lengths = np.array([0, 0]), np.array([0, 2]), np.array([2, 2])
        >>> sc.as_series([[1, 2, 3, 4]]).excerpts(rows, starts, lengths).to_numpy().tolist()
        [[1.0, 2.0], [3.0, 4.0]]
        """
        if timeline := self.timeline:
            timeline = timeline._replace(spans=spans_of(timeline.spans[rows, 0] + starts, lengths))
        return self._pieces(rows, self.offsets[rows] + starts, bounds_of(lengths), timeline)

    def keeping(self, kept: NDArray[np.bool_]) -> SeriesSet:
        """The series with only these rows of `values`, of which each must keep one.

        >>> series = sc.as_series([[1, 9, 2], [3, 4, 9]])
        >>> series.keeping(series.values[:, 0] < 9).to_numpy().tolist()
        [[1.0, 2.0], [3.0, 4.0]]
        """
        lengths = np.add.reduceat(kept, self.offsets[:-1], dtype=np.int64)
        if timeline := self.timeline:
            spans = spans_of(offsets_of(lengths)[:-1], lengths)
            timeline = timeline._replace(ticks=timeline.in_rows().ticks[kept], spans=spans)
        return self.replace(values=self.values[kept], bounds=bounds_of(lengths), timeline=timeline)

    def _pieces(
        self, rows: NDArray[Any], starts: NDArray[Any], bounds: Bounds, timeline: Timeline | None
    ) -> SeriesSet:
        if isinstance(bounds, int) and isinstance(self.bounds, int) and bounds == self.bounds:
            n_channels = self.layout.n_channels
            values = self.values.reshape(-1, bounds, n_channels)[rows].reshape(-1, n_channels)
        elif isinstance(bounds, int) and len(rows):
            shape = (bounds, self.layout.n_channels)
            pieces = np.lib.stride_tricks.sliding_window_view(self.values, shape)[starts]
            values = np.ascontiguousarray(pieces).reshape(-1, shape[1])
        else:
            values = self.values[joined_ranges(starts, np.diff(bounds) if len(rows) else starts)]
        return self.replace(
            values=values,
            bounds=bounds,
            ids=None if self.ids is None else self.ids[rows],
            filled=None if self._filled is None else self._filled[rows],
            timeline=timeline,
            kept=None,
        )

    def lined_up(self, answers: NDArray[Any], source: Any) -> NDArray[Any]:
        """An answer for each row of `source`, the input: -1 or NaN where reading dropped one.

        >>> import warnings
        >>> X = np.array([[1, 2, 3], [1, np.nan, 3], [3, 2, 1]])
        >>> with warnings.catch_warnings(action="ignore"):  # It warns of the dropped row.
        ...     series = sc.as_series(X, gaps="drop")
        >>> series.lined_up(np.array([7, 8]), X).tolist()
        [7, -1, 8]
        """
        if self.kept is None or isinstance(source, SeriesSet):
            return answers
        blank = -1 if answers.dtype.kind == "i" else np.nan
        lined_up = np.full((len(self.kept), *answers.shape[1:]), blank, answers.dtype)
        lined_up[self.kept] = answers
        return lined_up

    def to_numpy(self) -> NDArray[np.float64]:
        """A new `(n, longest)` or `(n, longest, channels)` array; shorter series end in NaN.

        >>> sc.as_series([[1, 2], [3]]).to_numpy().tolist()
        [[1.0, 2.0], [3.0, nan]]
        """
        shape = (len(self), self.longest, self.layout.n_channels)
        if isinstance(self.bounds, int):
            padded = self.values.astype(np.float64).reshape(shape)
        else:
            padded = np.full(shape, np.nan)
            is_sample = np.arange(shape[1] * shape[2]) < shape[2] * self.lengths[:, None]
            padded.reshape(-1)[is_sample.ravel()] = self.values.ravel()
        return padded if self.layout.has_channels else padded.reshape(shape[:2])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("A SeriesSet cannot become an array without a copy.")
        return np.asarray(self.to_numpy(), dtype=dtype)

    def describe(self, index: SupportsIndex) -> str:
        """A series as messages name it: `series 'meter-17'`, or `series 4` without ids.

        >>> print(sc.as_series({"meter-17": [1, 2]}).describe(0))
        series 'meter-17'
        """
        first = self.first_row if self.ids is None else 0
        return describe(self.ids, first + operator.index(index))

    def with_values(self, values: Values) -> SeriesSet:
        """The same ids and lengths around other values.

        >>> series = sc.as_series([[1, 10, 100]])
        >>> series.with_values(np.log10(series.values))[0].round(6).tolist()
        [0.0, 1.0, 2.0]
        """
        return self.replace(values=values.reshape(self.values.shape))

    def copy(self) -> SeriesSet:
        """The same series in `float64` memory of their own.

        >>> X = np.array([[1.0, 2.0]])
        >>> series = sc.as_series(X).copy()
        >>> X[:] = 0
        >>> series[0].tolist()
        [1.0, 2.0]
        """
        return self.with_values(self.values.astype(np.float64))

    def __reduce__(self) -> tuple[Any, ...]:
        return SeriesSet, tuple(self._parts().values())

    def __repr__(self) -> str:
        shortest = "" if isinstance(self.bounds, int) else f"{self.lengths.min()} to "
        facts = [f"{len(self)} series", f"length {shortest}{self.longest}"]
        if self.layout.has_channels:
            facts.append(f"channels {self.layout.n_channels}")
        if self.layout.step:
            facts.append(f"step {self.layout.step}")
        if self.dropped:
            facts.append(f"{len(self.dropped)} dropped")
        return f"SeriesSet({', '.join(facts)})"


def describe(ids: Ids | None, index: int) -> str:
    """Name a series by its id, or else by its position."""
    return f"series {index if ids is None else format_id(ids[index])}"


def format_time(time: Any) -> str:
    """One of `SeriesSet.times`, for a message."""
    time = np.asarray(time)[()]
    if time.dtype.kind == "m":
        return f"time {time.astype('timedelta64[us]').item()}"
    if time.dtype.kind == "M":
        return re.sub(r"\.0+$", "", str(time).replace("T", " "))
    return f"time {time:.12g}" if time.dtype.kind == "f" else f"time {time}"


def concatenate(sets: Sequence[SeriesSet]) -> SeriesSet:
    """Sets with one layout as one set. Beside ids, a set without any has its row numbers."""
    lengths = np.concatenate([one.lengths for one in sets])
    ids = None
    if any(one.ids is not None for one in sets):
        parts = [np.arange(len(one)) if one.ids is None else one.ids for one in sets]
        alike = len({part.dtype.kind for part in parts}) == 1
        ids = np.concatenate(parts, dtype=None if alike else object)
    timelines = [one.timeline.in_rows() for one in sets if one.timeline]
    times = [line.as_times(line.ticks) for line in timelines]
    timeline = None
    if len(times) == len(sets) and len({t.dtype.kind.replace("i", "f") for t in times}) == 1:
        counts = np.concatenate([np.diff(line.spans)[:, 0] + 1 for line in timelines])
        timeline = Timeline(
            np.concatenate(times),
            spans_of(offsets_of(counts)[:-1], counts),
            uneven=any(line.uneven for line in timelines),
            unanchored=any(line.unanchored for line in timelines),
        )
    values = np.concatenate([one.values for one in sets])
    dropped = tuple(item for one in sets for item in one.dropped)
    filled = np.concatenate([one.filled for one in sets])
    return SeriesSet(values, bounds_of(lengths), sets[0].layout, ids, dropped, filled, timeline)


def spans_of(starts: NDArray[np.int64], lengths: NDArray[np.int64] | int) -> NDArray[np.int64]:
    """The first and the last position of runs, side by side."""
    return np.column_stack((starts, starts + lengths - 1))


def offsets_of(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where runs of these lengths start when laid end to end, and then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def bounds_of(lengths: NDArray[np.int64]) -> Bounds:
    """The `bounds` of series of these lengths."""
    if len(lengths) == 0:
        return 1
    return int(lengths[0]) if lengths.min() == lengths.max() > 0 else offsets_of(lengths)


def joined_ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """`range(start, start + length)` for each pair, end to end."""
    joined = np.repeat(starts - offsets_of(lengths)[:-1], lengths)
    joined += np.arange(len(joined))
    return joined
