"""The one clock, for shapeclust and its peers alike."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple


class Timed(NamedTuple):
    seconds: float
    value: Any


def once(call: Callable[[], Any]) -> Timed:
    start = perf_counter()
    value = call()
    return Timed(perf_counter() - start, value)


def typical(call: Callable[[], Any], budget: float = 0.5) -> Timed:
    """The median of the runs that fill `budget` seconds, after a warm-up.

    A call that fills the budget by itself is run once, since warming up would gain it little.
    """
    first = once(call)
    if first.seconds >= budget:
        return first
    runs = []
    deadline = perf_counter() + budget
    while perf_counter() < deadline:
        runs.append(once(call).seconds)
    return Timed(median(runs), first.value)


def in_turn(calls: Sequence[Callable[[], Any]], budget: float) -> list[float]:
    """The median seconds of calls that take turns, so that the machine's moods touch all alike."""
    rounds = []
    deadline = perf_counter() + budget
    while perf_counter() < deadline:
        rounds.append([once(call).seconds for call in calls])
    return [median(seconds) for seconds in zip(*rounds, strict=True)]
