"""Which column is what, and the whole call for each way in which a table could be read."""

import re
from collections import Counter
from functools import cached_property
from typing import Any

from shapeclust.reading.advice import Advice
from shapeclust.reading.arrays.numbers import NUMBER
from shapeclust.reading.options import Options
from shapeclust.reading.tables.keys import telling_apart
from shapeclust.reading.tables.names import Run, runs_of, time_axis
from shapeclust.reading.tables.table import Names, Table, listed, without
from shapeclust.reading.tables.time.parsing import holds_times

DATE_PART = re.compile(r"(?i)\s*(year|yr|quarter|month|week|weekday|day|hour|minute|second)s?\s*")
_TIME = re.compile(
    r"ts?|(?i:ds|period|frame|epoch|(.*[ _.])?(date|datetime|timestamp)"
    r"|(time|elapsed)( ?[(\[].*|[ _.]?([mun]?s|sec|min|h|hr|hour|day|step|point)s?)?)"
)
_KEY = re.compile(
    r"(?i:unnamed: \d+|(__index_)?level_\d+_*|(.*[ _.])?(id|key|label|class|target|index|idx))"
    r"|.*[a-z]I[Dd]|"
)
_LIKE_A_NUMBER = re.compile(r"\s*[-+(<$€£]*[\d., ']*\d[%)]?\s*")


def names_time(name: Any) -> bool:
    """Whether a column is called what times, or the parts of a date, are called."""
    return bool(DATE_PART.fullmatch(str(name)) or _TIME.fullmatch(str(name).strip()))


def time_levels(table: Table) -> Names:
    """The levels of a pandas index that hold times."""
    levels = without(table.index, table.columns)
    return [n for n in levels if holds_times(table, n) or (n in table.numeric and names_time(n))]


def time_index(table: Table) -> Names:
    """The name of a plain index of times, if the table has one."""
    return time_levels(table) if len(table.index) == 1 else []


class Roles:
    """The columns that the options name as `ids`, `times` and `values`, and what the others seem.

    `rest` are the columns that would be read as values: `values`, or else all that are not named.
    """

    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.ids: Names = options.id or []
        self.times: Names = options.time or []
        self.values: Names = options.value or []
        self.unnamed = without(table.columns, self.ids, self.times, self.values)
        self.rest = self.values or self.unnamed
        if len(self.times) > 1:
            raise ValueError(f"time names {listed(self.times)}. Combine them into one column.")
        for name, count in Counter(self.ids + self.times + self.values).items():
            if count > 1:
                raise ValueError(f"The column {name!r} is named twice among id, time and value.")
        if not self.rest:
            raise ValueError(f"{table.name} has no column of values.")

    @cached_property
    def axis(self) -> Run | None:
        """The `rest` as a time axis, if they form one."""
        return time_axis(self.rest)

    @cached_property
    def keys(self) -> Names:
        """The unnamed columns that are no samples, by their type or their name."""
        counted = self.axis and not self.values  # As `Unnamed: 0`, `Unnamed: 1` and so on are.
        return [
            name
            for name in self.unnamed
            if not self._holds_samples(name) or not (counted or self._has_free_name(name))
        ]

    @cached_property
    def runs(self) -> list[Run]:
        """The runs of names among the samples, unless `value` has given their order."""
        if self.values or (self.axis and not self.keys):
            return [self.axis] if self.axis and not self.values else []
        return runs_of(without(self.rest, self.keys))

    @cached_property
    def odd(self) -> Names:
        """The columns that are in the way of reading a row as a series."""
        if self.values or not self.runs:
            return [] if self.values else self.keys
        return without(self.rest, *(run.names for run in self.runs))

    def _has_free_name(self, name: Any) -> bool:
        temperature = name == "t" and self.times  # Once the time is settled.
        return bool(temperature) or not (names_time(name) or _KEY.fullmatch(str(name).strip()))

    def _holds_samples(self, name: Any) -> bool:
        """Text that is mostly numbers is a damaged column of samples, as reading it will show."""
        cells = [] if name in self.table.numeric else self.table.cells(name)
        texts = [cell for cell in cells if isinstance(cell, str)]
        if not texts or holds_times(self.table, name):
            return all(isinstance(cell, NUMBER) for cell in cells)
        numerals = sum(bool(_LIKE_A_NUMBER.fullmatch(str(cell))) for cell in cells)
        return 2 * numerals >= len(cells) and not all(map(str.isdigit, texts))

    def shown(self, name: Any) -> str:
        """A column for a message, with its first cell that is no number, or else its first."""
        cells = sorted(self.table.cells(name), key=lambda c: bool(_LIKE_A_NUMBER.fullmatch(str(c))))
        place = f"column {name!r}" if name in self.table.columns else "the index"
        return f"{place} (such as {str(cells[0])[:40]!r})" if cells else place

    def across(self) -> list[Advice]:
        """The calls in which a row is a series: one for each run of names."""
        if len(without(self.rest, self.odd)) < 2:
            return []
        ids = self.ids + self.odd + self.times
        ids += without(time_index(self.table), ids) if ids else []
        call = {"id": ids or None, "time": None, "time_axis": 1}
        if len(self.runs) < 2:
            sort = self.runs and not self.runs[0].in_order
            order = {"value": self.runs[0].names} if sort else {}
            return [Advice("for a series in each row", call | order)]
        purpose = "for a series of {} in each row, leaving out the other runs"
        return [
            Advice(purpose.format(listed(run.names)), call | {"value": run.names}, loses=True)
            for run in self.runs[:3]
        ]

    def down(self) -> Advice:
        """The call in which time runs down the rows."""
        table, ids = self.table, self.ids
        levels = time_index(table) if table.index == ["index"] else table.index
        keys = self.keys + without(levels, ids, self.times, table.columns)
        samples = self.values or without(self.rest, keys) or self.rest[-1:]
        clocks = self.times or [name for name in keys if holds_times(table, name)]
        if not self.times:
            clocks += [name for name in keys if name in table.numeric and names_time(name)]
        others = [name for name in dict.fromkeys(keys + self.unnamed) if not names_time(name)]
        others = without(others, clocks, samples[-1:])
        times: Names = []
        for name in clocks:  # Of a date in several columns no part is the time: the rows' order is.
            more = telling_apart(table, [*ids, name], others)
            if more is not None or len(clocks) == 1:
                ids, times = ids + (more or []), [name]
                break
        if not (times or ids):
            groups = without(keys, without(keys, others), ["label", "class", "target"])
            ids = [name for name in groups if telling_apart(table, [name], []) is None][:1]
        value = without(samples, ids)
        left = without(self.unnamed, ids, times, value)
        purpose = "for a series for each id" if ids else "for a series in each column"
        purpose += ", with the columns as channels" if ids and len(value) > 1 else ""
        purpose += "" if times else ", in the order of the rows"
        purpose += f", leaving out {listed(left)}" if left else ""
        call = {"id": ids, "time": times, "value": value if ids or left or self.values else None}
        return Advice(
            purpose, {role: names or None for role, names in call.items()} | {"time_axis": 0}
        )
