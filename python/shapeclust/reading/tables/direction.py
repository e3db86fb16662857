"""Which way a table lies. The arguments and the schema decide that, and sample values never do."""

import re
from contextlib import suppress

import numpy as np

from shapeclust.reading.advice import Advice, ReadingError
from shapeclust.reading.options import Options
from shapeclust.reading.tables.keys import Codes, ids_of
from shapeclust.reading.tables.roles import DATE_PART, Roles, names_time, time_index, time_levels
from shapeclust.reading.tables.table import Names, Table, listed, without
from shapeclust.reading.tables.time.parsing import holds_times, read_times

_SKTIME = re.compile(r"(var|dim)_\d+")
_VALUE = "value=[...] gives the columns of samples, and their order."


def time_axis_of(roles: Roles, options: Options) -> int:
    """1 if a row is a series, and 0 if time runs down the rows; or an error if that is unclear."""
    if options.time_axis is not None:
        axis = options.time_axis_among(2)
    else:
        axis = 0 if roles.times else _unstated(roles, options.row_is_sample)
    if axis == 1:
        options.refuse("time", because="with time_axis=1 the column names are the times")
        _check_row(roles)
    elif not roles.values:
        _check_columns(roles, options)
    return axis


def _unstated(roles: Roles, row_is_sample: bool) -> int:
    """The axis when neither `time` nor `time_axis` is given: the first rule that fits decides."""
    table, ids, values, rest = roles.table, roles.ids, roles.values, roles.rest
    if len(table.index) > 1 and all(_SKTIME.fullmatch(str(name)) for name in rest):
        call = {"id": table.index[:-1], "time": table.index[-1:], "value": rest}
        problem = f"it has the channels {listed(rest)} under an index of instances and time steps."
        raise ReadingError(problem, Advice("for a series for each instance", call))

    codes = ids_of(table, ids)[0] if ids else np.zeros(1, dtype=np.intp)
    repeats = np.bincount(codes).max()
    if values and repeats > 1 and (roles.axis or len(values) > repeats):
        problem = f"its ids repeat, and {listed(rest)} may be steps or channels."
        raise ReadingError(problem, *roles.across(), roles.down())

    long = bool(ids and values and (repeats > 1 or len(values) == 1))
    clocks = without((time_levels if long else time_index)(table), ids, values)
    if long or not (values and (ids or roles.axis)):
        clocks += [name for name in roles.keys if names_time(name) or holds_times(table, name)]
    if clocks and not (long and _in_order_of(table, clocks, codes)):
        problem = f"{roles.shown(clocks[0])} holds times, so time may run down the rows."
        raise ReadingError(problem, roles.down(), *roles.across())
    if long:
        return 0
    if roles.runs or (len(rest) > 1 and (values or (ids and repeats == 1))):
        return 1
    if row_is_sample and not ids:
        return 1
    down, across = roles.down(), roles.across()
    ways = [down, *across] if down.options["id"] or down.options["time"] else [*across, down]
    problem = f"the names {listed(rest)} do not say which way time runs."
    raise ReadingError(f"{problem} (A long table needs id= and time=.)", *ways)


def _in_order_of(table: Table, clocks: Names, codes: Codes) -> bool:
    """Whether the rows of each id are in time order, so that they count the same without times."""
    order, changes = np.argsort(codes, kind="stable"), []
    for name in clocks[:1] + [name for name in clocks[1:] if DATE_PART.fullmatch(str(name))]:
        with suppress(TypeError, ValueError):
            changes.append(np.diff(read_times(table, name)[0][order])[np.diff(codes[order]) == 0])
    # A part of a date may fall only as another rises, as the month does at the end of a year.
    falls, rises = np.less(changes, 0), np.greater(changes, 0)
    return not (falls[:1].any() or (falls.any(axis=0) & ~rises.any(axis=0)).any())


def _check_row(roles: Roles) -> None:
    """Refuse columns that are not one run of samples, naming all that is wrong with them."""
    runs = roles.runs
    problems = [f"{roles.shown(name)} does not look like a sample" for name in roles.odd[:1]]
    problems += [f"neither do {listed(roles.odd[1:])}"] if roles.odd[1:] else []
    if len(runs) > 1:
        firsts = listed([run.names[0] for run in runs])
        problems.append(f"runs of names start at {firsts} (as channels, they need a long table)")
    if runs and not runs[0].in_order:
        order = f"the columns are not in time order, which is {listed(runs[0].names)}"
        problems.append(order if runs[0].names != roles.rest else "the names show no time order")
    if problems:
        raise ReadingError(
            f"{', and '.join(problems)}. {_VALUE}", *roles.across() or [roles.down()]
        )


def _check_columns(roles: Roles, options: Options) -> None:
    """Refuse columns that are neither series nor channels, or that may be either."""
    several = len(roles.rest) > 1
    if keys := [name for name in roles.keys if several or DATE_PART.fullmatch(str(name))]:
        problem = f"{roles.shown(keys[0])} does not look like a sample. {_VALUE}"
        raise ReadingError(problem, roles.down())
    if several and options.time_axis is None:
        ways = [roles.down(), *(roles.across() if roles.axis else ())]
        if not ways[0].options["id"]:
            ways.append(Advice("for one series with these channels", {"value": roles.rest}))
        raise ReadingError(f"it has {listed(roles.rest)} besides its id and time.", *ways)
