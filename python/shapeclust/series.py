"""`SeriesSet`: input once it has been read, in the form that the Rust core borrows."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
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
    """The time step of a long table, spelled in one way only: `"1h"`, never `"60m"`."""
    period: str | None = None
    """`"1d"` or `"1w"`, if a series is a calendar day or week."""
    zone: str | None = None
    """The time zone of those periods, if their times had one. Any name for UTC becomes `"UTC"`."""
    resample: int | None = None
    id_names: tuple[str, ...] | None = None
    library: str | None = None
    """The library of a table: `"pandas"`, `"polars"` or `"pyarrow"`."""
    id_types: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    """The types of a Polars table's id columns, for it joins only equal types. Not saved."""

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
        times_of: Gives the times of a series from its row of `anchors` and its length.
        anchors: A row for each series, which places it in time.
    """

    times_of: Callable[[NDArray[Any], int], NDArray[Any]]
    anchors: NDArray[Any]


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
        staggered: Two series that overlap in time but start apart, in words, if there are such
            and no `origin` was given.
        first_row: The row of the input at which this block of it starts, for messages.
    """

    __slots__ = (
        "_filled", "bounds", "dropped", "first_row", "ids", "layout", "staggered", "timeline",
        "values",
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
        staggered: str | None = None,
        first_row: int = 0,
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
        self.staggered = staggered
        self.first_row = first_row

    def _parts(self) -> dict[str, Any]:
        """The arguments of the constructor, in its order."""
        return {
            "values": self.values, "bounds": self.bounds, "layout": self.layout, "ids": self.ids,
            "dropped": self.dropped, "filled": self._filled, "timeline": self.timeline,
            "staggered": self.staggered, "first_row": self.first_row,
        }  # fmt: skip

    def replace(self, **changes: Any) -> SeriesSet:
        """The same set but for these arguments of the constructor."""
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
        """
        if self.timeline is None:
            return None
        index = operator.index(index)
        return self.timeline.times_of(self.timeline.anchors[index], len(self._series(index)))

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
        bounds = self.bounds
        if isinstance(bounds, int):
            channels = self.layout.n_channels
            values = self.values.reshape(-1, bounds, channels)[rows].reshape(-1, channels)
        else:
            lengths = self.lengths[rows]
            values, bounds = self.values[joined_ranges(bounds[rows], lengths)], bounds_of(lengths)
        timeline = self.timeline
        return self.replace(
            values=values,
            bounds=bounds,
            ids=None if self.ids is None else self.ids[rows],
            filled=None if self._filled is None else self._filled[rows],
            timeline=timeline and timeline._replace(anchors=timeline.anchors[rows]),
        )

    def to_numpy(self) -> NDArray[np.float64]:
        """A new `(n, longest)` or `(n, longest, channels)` array; shorter series end in NaN."""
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
        """A series as messages name it: `series 'meter-17'`, or `series 4` without ids."""
        first = self.first_row if self.ids is None else 0
        return describe(self.ids, first + operator.index(index))

    def with_values(self, values: Values) -> SeriesSet:
        """The same ids and lengths around other values."""
        return self.replace(values=values.reshape(self.values.shape))

    def copy(self) -> SeriesSet:
        """The same series in `float64` memory of their own."""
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
