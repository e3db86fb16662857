"""The check that equal positions are equal times, for calls that tie positions together."""

import numpy as np

from shapeclust.reading.advice import Advice, ReadingError, call
from shapeclust.reading.options import Options
from shapeclust.series import SeriesSet, format_time


def require_one_origin(series: SeriesSet, needed_by: str) -> None:
    """Refuse series that overlap in time but start a step or more apart, unless `origin` was given.

    `needed_by` names what ties the positions of different series together, such as `"max_shift"`.
    """
    timeline, layout = series.timeline, series.layout
    if not (timeline and timeline.unanchored) or layout.period or layout.window:
        return
    ticks, (first, last) = timeline.ticks, timeline.spans.T
    starts, seconds = ticks[first], ticks[np.minimum(first + 1, last)]
    by_start = np.argsort(starts, kind="stable")
    later = by_start[np.searchsorted(starts[by_start], seconds).clip(max=len(series) - 1)]
    if not (apart := (seconds <= starts[later]) & (starts[later] < ticks[last])).any():
        return
    examples = [
        f"{series.describe(i)} starts at {format_time(timeline.as_times(starts[i]))}"
        for i in (apart.argmax(), later[apart.argmax()])
    ]
    given = Options(**layout.options, resample=layout.resample).given()
    shared = given | {"origin": "shared", "gaps": given.get("gaps", "interpolate")}
    advice = [
        Advice("To count from the first reading of each", given | {"origin": "own"}),
        Advice("To compare equal times, dropping series that miss many", shared, loses=True),
    ]
    calls = [f"{one.purpose}, use {call(one.options, layout.source == 'table')}." for one in advice]
    problem = f"{needed_by} compares series position by position, but {' and '.join(examples)}."
    raise ReadingError(" ".join([problem, *calls]), *advice)
