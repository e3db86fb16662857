"""Errors that say what to type. Advice is data, and is tried on the input before it is given."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from shapeclust.reading.options import ROLES, Options
from shapeclust.series import SeriesSet

Reader = Callable[[Options], SeriesSet]
_MOST_OBSTACLES = 6
_MOST_NAMES = 60  # More names than these are given as a slice of the columns, where they are one.


class Advice(NamedTuple):
    """Options to set, their purpose ("to fill gaps with zeros"), and whether readings are lost."""

    purpose: str
    options: dict[str, Any]
    loses: bool = False
    outcome: str = ""


class ReadingError(ValueError):
    """Input that cannot be read as asked. Users get it with a whole call in each `advice`."""

    def __init__(self, problem: str, *advice: Advice) -> None:
        super().__init__(problem)
        self.advice = list(advice)


def advised(
    read: Reader, options: Options, name: str, table: Any = None, tried: bool = True
) -> SeriesSet:
    """Read, or raise one error with calls that get past every obstacle.

    An array may be larger than memory, so its advice is not `tried`.
    """
    try:
        return read(options)
    except ReadingError as error:
        problem, choices = str(error), error.advice
    calls, blocked = [], []
    for advice in choices:
        calls.append(advice._replace(options=replace(options, **advice.options).given()))
        try:
            calls[-1] = _followed(read, calls[-1]) if tried else calls[-1]
        except (ValueError, TypeError, MemoryError) as error:
            obstacle = str(error).removeprefix(f"{name}: ").rstrip(".")
            calls[-1] = calls[-1]._replace(outcome=f" once this is mended: {obstacle}")
            blocked.append(calls[-1])
    if len(set(axes := [advice.options.get("time_axis") for advice in calls])) == 1:
        calls = [advice for advice in calls if advice not in blocked] or calls[:1]
    # Among the calls for one direction of time, those that keep every reading come first.
    calls.sort(key=lambda advice: (axes.index(advice.options.get("time_axis")), advice.loses))
    sentences = [
        f"{purpose[0].upper()}{purpose[1:]}, use {call(chosen, bool(table), table)}{outcome}."
        for purpose, chosen, _, outcome in calls
    ]
    working = (advice for advice in calls if advice not in blocked)
    raise ReadingError(" ".join([f"{name}: {problem}", *sentences]), *working)


def _followed(read: Reader, advice: Advice) -> Advice:
    """The advice, with the first remedy for each further obstacle that it meets."""
    _, chosen, loses, _ = advice
    remarks: list[str] = []
    while True:
        try:
            series = read(options := Options(**chosen, trial=True))
            break
        except ReadingError as error:
            if not error.advice or len(remarks) == _MOST_OBSTACLES:
                raise
            remedy = error.advice[0]
            chosen, loses = chosen | remedy.options, loses or remedy.loses
            remarks.append(f"{str(error).split('. ')[0].rstrip('.')}: it is set {remedy.purpose}")
    outcome = f", which gives {len(series):,} series of up to {series.longest:,} steps"
    outcome += f" and drops {len(series.dropped):,}" if series.dropped else ""
    outcome += f" ({'; '.join(remarks)})" if remarks else ""
    return Advice(advice.purpose, options.given(), loses or bool(series.dropped), outcome)


def call(options: dict[str, Any], of_table: bool, table: Any = None) -> str:
    """A call of `as_series` as the user would type it, on `df` or else on `X`."""
    arguments = ["df" if of_table else "X"]
    for option, given in options.items():
        text = _names(given, table) if option in ROLES else repr(given).replace("'", '"')
        arguments.append(f"{option}={text}")
    return f"as_series({', '.join(arguments)})"


def _names(names: Any, table: Any) -> str:
    names = names if isinstance(names, list) else [names]
    if len(names) > _MOST_NAMES and table and names[0] in table.columns:
        first = table.columns.index(names[0])
        if table.columns[first : first + len(names)] == names:
            listing = "column_names" if table.library == "pyarrow" else "columns"
            return f"df.{listing}[{first}:{first + len(names)}]"
    # A column is also found by its name as text, which spares the user an import.
    names = [name if type(name) in (str, int, float) else str(name) for name in names]
    return repr(names[0] if len(names) == 1 else names)
