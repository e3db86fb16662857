"""One block of series on a worker. Passes are pure, so that Dask can run a lost one again."""

from __future__ import annotations

import pickle
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from dask.local import get_sync
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.dask.reading import read_block, read_block_weights
from shapeclust.dask.survey import BlockSurvey
from shapeclust.methods.kshape import KShapeResult
from shapeclust.series import SeriesSet


class Step(NamedTuple):
    """What a pass leaves: the state stays on the worker, and the reply travels."""

    state: _core.ShardState
    reply: bytes


@dataclass(kw_only=True)
class Block(ABC):
    """Consecutive rows of `X`, with all that a pass over them needs.

    Attributes:
        first: The row of `X` at which the block starts.
        frame: The length of a centroid, once all blocks have been surveyed.
        first_rank: The number of series that count in earlier blocks, likewise.
    """

    first: int
    weights: NDArray[Any] | None
    options: Mapping[str, Any]
    frame: int | None = None
    first_rank: int = 0

    @abstractmethod
    def _series(self) -> SeriesSet: ...

    def _shard(self, series: SeriesSet) -> _core.Shard:
        weights = None if self.weights is None else read_block_weights(self.weights, self.first)
        return _core.Shard(series, weights, self.options, self.frame)

    def survey(self) -> BlockSurvey:
        series = self._series()
        shard = self._shard(series)
        return BlockSurvey(
            first=self.first,
            n_series=len(series),
            n_counted=shard.n_counted,
            has_weight=shard.has_weight,
            shortest=int(series.lengths.min()),
            longest=series.longest,
            longest_shape=shard.frame if shard.n_counted else 0,
        )

    def settled(self, frame: int, first_rank: int) -> Self:
        """The block with what it has to know of the others."""
        return replace(self, frame=frame, first_rank=first_rank)

    def run(self, last: Step | None, message: bytes) -> Step:
        shard = self._shard(self._series())
        state = shard.start(self.first_rank) if last is None else last.state
        return Step(*shard.run(state, message))

    def assign(self, result: KShapeResult) -> NDArray[Any]:
        """A record for each series: its label, distance and shift, and its weight if it has one."""
        found = result.assign(self._series(), n_threads=1, progress=False)
        columns = {"labels": found.labels, "distances": found.distances, "shifts": found.shifts}
        if self.weights is not None:
            columns["weights"] = read_block_weights(self.weights, self.first)
        fields = [(name, column.dtype) for name, column in columns.items()]
        return np.asarray(np.rec.fromarrays(list(columns.values()), fields))

    def __sizeof__(self) -> int:
        return 0 if self.weights is None else self.weights.nbytes


@dataclass(kw_only=True)
class KeptBlock(Block):
    """Prepared once. It pickles without its shard, and prepares that again where it lands."""

    series: SeriesSet
    shard: _core.Shard | None = field(default=None, repr=False)

    @classmethod
    def of(cls, values: NDArray[Any], *, first: int, **others: Any) -> KeptBlock:
        block = cls(series=read_block(values, first), first=first, **others)
        block._shard(block.series)
        return block

    def _series(self) -> SeriesSet:
        return self.series

    def _shard(self, series: SeriesSet) -> _core.Shard:
        if self.shard is None or self.frame not in (None, self.shard.frame):
            self.shard = super()._shard(series)
        return self.shard

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "shard": None}

    def __sizeof__(self) -> int:
        prepared = 0 if self.shard is None else self.shard.nbytes
        return super().__sizeof__() + self.series.values.nbytes + prepared


@dataclass(kw_only=True)
class StreamedBlock(Block):
    """Read inside each pass, so that a thread holds one block at a time, beside that block's state.

    Attributes:
        recipe: The pickled graph that computes the block, and its key in that.
    """

    recipe: bytes = field(repr=False)

    def _series(self) -> SeriesSet:
        return read_block(get_sync(*pickle.loads(self.recipe)), self.first)

    def __sizeof__(self) -> int:
        return super().__sizeof__() + len(self.recipe)
