"""The blocks of one fit, as futures, and the passes that the core's loop sends to them."""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, repeat
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import dask.array as da
import numpy as np
from distributed import Client, Future, wait
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.dask.block import Block, KeptBlock, Step, StreamedBlock
from shapeclust.dask.plan import make_plan, recipes_of_rows
from shapeclust.dask.reading import in_row_blocks
from shapeclust.dask.survey import Survey, check_circular
from shapeclust.methods.kshape import KShapeResult
from shapeclust.options import sbd_options


class RemoteBlocks:
    """Holds the futures of a fit, and cancels them when it is closed."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._queues: list[range] = []
        self._blocks: list[Future[Any]] = []
        self._steps: list[Future[Any]] = []
        self._totals: list[Future[Any]] = []
        self._alive: WeakSet[Future[Any]] = WeakSet()

    def load(
        self, X: da.Array, weights: da.Array | NDArray[np.float64] | None, params: Mapping[str, Any]
    ) -> Survey:
        """Spread the series over the workers, and check their values."""
        plan = make_plan(X, self._client)
        self._queues = [blocks for _, blocks in plan.queues]
        X = in_row_blocks(X, plan.sizes)
        options = sbd_options(params["max_shift"], params["circular"], params["shared_scale"])
        options["channel_weights"] = params["channel_weights"]
        firsts = [0, *accumulate(plan.sizes)]
        parts = self._parts_of(weights, plan.sizes)
        recipes = recipes_of_rows(X) if plan.streams else None
        make: Callable[..., Block] = StreamedBlock if recipes else KeptBlock.of
        sources: list[dict[str, Any]]
        if recipes:
            sources = [{"recipe": recipe} for recipe in recipes]
        else:
            sources = [{"values": values} for values in self._compute_chunks(X)]

        for worker, blocks in plan.queues:
            for index in blocks:
                block = self._client.submit(
                    make,
                    **sources[index],
                    first=firsts[index],
                    weights=parts[index],
                    options=options,
                    key=_key("read"),
                    workers=[worker],
                    allow_other_workers=True,
                )
                self._blocks += self._own([block])
        del sources, parts  # A chunk can now go as soon as its block is made.
        return self._survey(X.shape[2] if X.ndim == 3 else 1, options["circular"])

    def restart(self) -> None:
        """Forget the passes so far. So does the scheduler."""
        self._steps, self._totals = [], []

    def exchange(self, message: bytes) -> list[bytes]:
        """Run one pass on every block. Each queue's replies are added up where they arise."""
        graph, steps, totals = self._graph_of_pass(message)
        futures = self._client.get(graph, [steps, totals], sync=False)
        del graph  # A state can now go as soon as the next one is there.
        # The last totals go only now: the client would make the graph wait behind their release.
        self._steps, self._totals = map(self._own, futures)
        return self._results(self._totals)

    def _graph_of_pass(self, message: bytes) -> tuple[dict[str, Any], list[str], list[str]]:
        """The tasks, the key of each block's step, and that of each queue's total."""
        lasts = self._steps or repeat(None)
        steps = {
            _key("pass"): (Block.run, block, last, message)
            for block, last in zip(self._blocks, lasts, strict=False)
        }
        # With a step as its only input, such a task runs where the state is and never moves it.
        replies = {_key("reply"): (_reply_of, step) for step in steps}
        graph: dict[str, Any] = {**steps, **replies}
        keys, totals = list(replies), []
        for queue in self._queues:
            total = keys[queue.start]
            if len(queue) > 1:  # Each task in a chain waits some milliseconds for the scheduler.
                total = _key("sum")
                graph[total] = (_merge, message, keys[queue.start : queue.stop])
            totals.append(total)
        return graph, list(steps), totals

    def assign(self, result: KShapeResult) -> Iterator[NDArray[Any]]:
        """The records of `Block.assign`, fetched a block at a time."""
        self.restart()
        for future in self._map("assign", partial(Block.assign, result=result), self._blocks):
            yield from self._results([future])
            future.release()

    def close(self) -> None:
        """Release every future, even those that a traceback holds, which cancels their tasks."""
        # `Client.cancel` fails on a chain of tasks whose earlier futures have been released.
        for future in list(self._alive):
            future.release()

    def _results(self, futures: list[Future[Any]]) -> list[Any]:
        """Waits first: a `gather` that Ctrl-C cuts short logs a traceback for each future."""
        with self._client.as_current():
            wait(futures)
        results: list[Any] = self._client.gather(futures)
        return results

    def _own(self, futures: list[Future[Any]]) -> list[Future[Any]]:
        self._alive.update(futures)
        return futures

    def _survey(self, channels: int, circular: bool) -> Survey:
        found = self._results(self._map("survey", Block.survey, self._blocks))
        if circular:
            check_circular(found)
        survey = Survey.of(found, channels)
        ranks = [0, *accumulate(block.n_counted for block in found[:-1])]
        self._blocks = self._map(
            "block", Block.settled, self._blocks, [survey.frame] * len(ranks), ranks
        )
        return survey

    def _map(self, name: str, task: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
        return self._own(self._client.map(task, *columns, key=[_key(name) for _ in columns[0]]))

    def _compute_chunks(self, array: da.Array) -> list[Future[Any]]:
        return self._own(self._client.compute(list(array.to_delayed().flat)))

    def _parts_of(
        self, weights: da.Array | NDArray[np.float64] | None, sizes: tuple[int, ...]
    ) -> Sequence[Any]:
        if weights is None:
            return [None] * len(sizes)
        if isinstance(weights, da.Array):
            return self._compute_chunks(in_row_blocks(weights, sizes))
        return np.split(weights, np.cumsum(sizes[:-1], dtype=np.int64))


def _key(name: str) -> str:
    return f"kshape_{name}-{uuid4().hex}"


def _reply_of(step: Step) -> bytes:
    return step.reply


def _merge(message: bytes, replies: list[bytes]) -> bytes:
    return _core.Shard.merge(message, replies)
