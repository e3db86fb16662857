"""Wide tables: a row for each series or, with `time_axis=0`, a column for each."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from shapeclust.ids import Ids, as_ids
from shapeclust.reading import headers
from shapeclust.reading.clock import holds_times, read_times
from shapeclust.reading.gaps import without_padding_or_gaps
from shapeclust.reading.long import from_long, from_readings, names_of
from shapeclust.reading.options import Options
from shapeclust.reading.readings import in_order
from shapeclust.reading.table import Table, listed, side_by_side
from shapeclust.series import Layout, SeriesSet, Values

_LONG = "as_series(df, id=..., time=..., value=...)"


def from_table(data: Any, name: str, options: Options) -> SeriesSet:
    """Read a table in whichever of the three ways the options describe."""
    table = Table(data, name)
    if options.time_axis_among(2) == 0:
        return _from_columns(table, options)
    if options.time is not None or _is_long_without_time(table, options):
        return from_long(table, options)
    return _from_rows(table, options)


def as_channels(data: Any, subject: str) -> tuple[Values, tuple[str, ...] | None]:
    """A table that is one series, with a column for each channel."""
    table = Table(data, subject)
    _, _, names = table.roles(None, None, None)
    if (key := headers.key_by_name(names)) is not None:
        raise ValueError(f"{subject}: column {key!r} would become a channel. Leave it out.")
    return side_by_side([table.numbers(name) for name in names]), names_of(names)


def _is_long_without_time(table: Table, options: Options) -> bool:
    if options.id is None or options.value is None or options.time_axis is not None:
        return False
    id_columns, _, value_columns = table.roles(options.id, None, options.value)
    return len(value_columns) == 1 or len(table.keys(id_columns)[1]) < table.n_rows


def _from_rows(table: Table, options: Options) -> SeriesSet:
    options.refuse("step", "period", because=f"it needs times. Read a long table with {_LONG}")
    id_columns, _, names = table.roles(options.id, None, options.value)
    if options.time_axis is None and not id_columns and _has_time_index(table):
        raise ValueError(
            f"{table.name} has times in its index, so it can be read in two ways: "
            "as_series(df, time_axis=0) takes each column as a series, and time_axis=1 each row. "
            f"For a long table use {_LONG}, where time may name the index."
        )

    def fix(key: Hashable) -> str:
        keys = [*id_columns, key] if id_columns else key
        return (
            f"For a series in each row, use as_series(df, id={keys!r}); for a long table, " + _LONG
        )

    columns = _samples(table, names, options, headers.likely_key, fix)
    ids = _row_ids(table, id_columns)
    if options.value is None and _looks_long(names, ids, len(id_columns or table.index)):
        raise ValueError(
            f"{table.name} looks like a long table, with values in {listed(names)}. Use {_LONG}; "
            "if each row is a series, confirm with value=[...] and time_axis=1."
        )
    if options.value is None:
        _check_one_run_of_time(table, names)
    layout = Layout(
        id_names=names_of(id_columns or table.index),
        library=table.library,
        id_types=table.polars_types(id_columns),
    )
    values = side_by_side(list(columns.values())).reshape(-1, 1)
    series = SeriesSet(values, len(names), layout, ids)
    return without_padding_or_gaps(
        series, table.name, options, lambda _, i: f"position {i} (column {names[i]!r})"
    )


def _from_columns(table: Table, options: Options) -> SeriesSet:
    options.refuse("id", because="with time_axis=0 the column names are the ids")
    _, time_columns, names = table.roles(None, options.time, options.value)
    columns = _samples(
        table,
        names,
        options,
        headers.key_by_name,
        lambda key: f"If it holds the times, use as_series(df, time_axis=0, time={key!r})",
    )
    ids, layout = as_ids(names), Layout(id_names=("id",), library=table.library)
    values = np.concatenate(list(columns.values()))[:, None]
    if not time_columns and not _has_time_index(table):
        options.refuse("step", "period", because="without time=..., rows have no times")
        series = SeriesSet(values, table.n_rows, layout, ids)
        return without_padding_or_gaps(series, table.name, options)

    ticks, clock = read_times(table, (time_columns or table.index)[0])
    # As in an array, a column ends at its last value. One with no value stays, as one long gap.
    kept = np.concatenate(
        [ticks <= ticks[~np.isnan(c)].max(initial=ticks.min()) for c in columns.values()]
    )
    kept |= options.gaps == "zero"
    codes = np.repeat(np.arange(len(names)), table.n_rows)[kept]
    readings = in_order(
        table.name, ids, codes, np.tile(ticks, len(names))[kept], clock, values[kept]
    )
    return from_readings(readings, layout, options)


def _samples(
    table: Table,
    names: list[Hashable],
    options: Options,
    find_key: Callable[[dict[Hashable, Values]], Hashable | None],
    fix: Callable[[Hashable], str],
) -> dict[Hashable, Values]:
    """These columns as floats. Unless `value` vouches for them, a key among them is an error."""
    plain = table.plain_floats(names)

    def numbers(name: Hashable) -> Values:
        return plain[name] if name in plain else table.numbers(name)

    if options.value is not None:
        return {name: numbers(name) for name in names}

    def key_error(key: Hashable, evidence: str) -> ValueError:
        return ValueError(
            f"{table.name}: column {key!r} {evidence}. {fix(key)}. value=[...] says which columns "
            "are samples."
        )

    columns = {}
    for name in names:
        try:
            columns[name] = numbers(name)
        except TypeError as error:
            raise key_error(name, "does not hold numbers") from error
    if (key := find_key(columns)) is not None:
        raise key_error(key, "looks like a key, not a sample")
    return columns


def _check_one_run_of_time(table: Table, names: list[Hashable]) -> None:
    if len(variables := headers.variables(names)) > 1:
        raise ValueError(
            f"{table.name} has columns for each of {listed(variables)}, which would be joined end "
            f"to end. Select one, or read them as channels from a long table with {_LONG}; "
            "value=[...] confirms the columns as they are."
        )
    if pair := headers.out_of_order(names):
        raise ValueError(
            f"{table.name}: column {pair[0]!r} comes before {pair[1]!r}, so the columns seem not "
            "to be in time order. Reorder them, or give the order with as_series(df, value=[...])."
        )


def _looks_long(names: list[Hashable], ids: Ids | None, n_id_columns: int) -> bool:
    """Whether the rows are keyed as readings are, and the columns not named as samples are."""
    if headers.is_sequence(names):
        return False
    repeats = ids is not None and len(set(ids.tolist())) < len(ids)
    return len(names) == 1 or n_id_columns > 1 or repeats


def _has_time_index(table: Table) -> bool:
    return len(table.index) == 1 and holds_times(table.index_level(0))


def _row_ids(table: Table, id_columns: list[Hashable]) -> Ids | None:
    if id_columns:
        codes, keys = table.keys(id_columns)
        return keys[codes]
    return table.index_ids()
