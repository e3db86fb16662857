"""A column of times, whatever its type, as ticks and their clock."""

import datetime as dt
import re
from typing import Any

import narwhals as nw
import numpy as np

from shapeclust.reading.arrays.numbers import NUMBER, is_missing
from shapeclust.reading.tables.keys import distinct, no_key_error
from shapeclust.reading.tables.table import Column, Table
from shapeclust.reading.tables.time.clock import Clock, Ticks

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_LIKE_A_TIME = re.compile(
    r"(?i)\s*([12]\d{3}-(0[1-9]|1[0-2])\s*$|\d\d?:\d\d"
    r"|(\d{4}|\d\d?)([-/.])\d\d?\4(\d{4}|\d\d?)(\s|T|$)"
    rf"|(\d\d?[- ]{_MONTH}|{_MONTH}[- ]\d\d?,?)[- ]\d\d)"
)
_PARSERS = {
    "pandas": "pd.to_datetime(df[{!r}], format=...)",
    "polars": "df[{!r}].str.to_datetime(format=...)",
    "pyarrow": 'pyarrow.compute.strptime(df[{!r}], format=..., unit="s")',
}
_ZONE_DAYS = (-70 * 365, 230 * 365)  # Clock changes are sought from about 1900 to 2200.


def holds_times(table: Table, name: Any) -> bool:
    """Whether a column holds dates, times or durations: by their type, or written as text."""
    if name in table.numeric:
        return False
    cell = next(iter(table.cells(name)), None)
    return bool(_LIKE_A_TIME.match(cell)) if isinstance(cell, str) else as_time(cell) is not None


def as_time(item: Any) -> Any:
    """A date, a time or a duration, from an object or from ISO 8601 text; else `None`."""
    if isinstance(item, str):
        text = item.strip()
        if re.fullmatch(r"[12]\d{3}(-\d\d)?", text):
            text = (text + "-01-01")[:10]
        kind = dt.time if text[2:3] == ":" else dt.date if len(text) <= 10 else dt.datetime
        try:
            item = kind.fromisoformat(text)
        except ValueError:
            return None
    item = item.item() if isinstance(item, np.datetime64) else getattr(item, "start_time", item)
    if isinstance(item, dt.time) and item.tzinfo is None:
        return dt.datetime.combine(dt.date.min, item) - dt.datetime.min
    return item if isinstance(item, dt.date | dt.timedelta) and not is_missing(item) else None


def read_times(table: Table, name: Any) -> tuple[Ticks, Clock]:
    """The time of each row, and the clock."""
    column = table[name]
    if name in table.numeric or column.dtype in (nw.Datetime, nw.Date, nw.Duration):
        integers = column.dtype in (nw.Int64, nw.UInt64) and not column.null_count()
        times = table.numbers(name) if name in table.numeric and not integers else column.to_numpy()
        if times.dtype != object:
            # NaT is the least of integers, and those are faster to search than times.
            least = times.view(np.int64).min().view(times.dtype) if times.dtype.kind in "Mm" else 0
            if np.isnan(least) or (times.dtype.kind == "f" and not np.isfinite(times).all()):
                raise no_key_error(table, name, ~np.isfinite(times))
            return _typed(times, column)
    # Python takes the two halves of a repeated hour for equal, so such times are not factorised.
    zoned = getattr(next(iter(table.cells(name)), None), "tzinfo", None)
    codes, items = (np.arange(len(column)), column.to_list()) if zoned else distinct(table, name)
    if (nulls := np.fromiter(map(is_missing, items), dtype=bool)).any():
        raise no_key_error(table, name, nulls[codes])
    place, fix = f"column {name!r}", _PARSERS.get(table.library, _PARSERS["polars"]).format(name)
    if name not in table.columns:
        level = f".get_level_values({table.index.index(name)})" * (len(table.index) > 1)
        place, fix = "the index", f"pd.to_datetime(df.index{level}, format=...)"
    ticks, clock = from_objects(items, f"{table.name}: {place}", f", with {fix}")
    return ticks[codes], clock


def from_numpy(times: Ticks) -> tuple[Ticks, Clock]:
    """An array of numbers, `datetime64` or `timedelta64`."""
    if times.dtype.kind in "Mm":
        given = np.datetime_data(times.dtype)[0]
        unit = given if given in ("ms", "us", "ns") else "s"
        ticks = times.astype(f"{times.dtype.char}8[{unit}]", copy=False).view(np.int64)
        dated = times.dtype.kind == "M"
        return ticks, Clock("calendar" if dated else "duration", unit, dated and given == "D")
    if times.dtype.kind == "f" and ((top := np.abs(times).max()) >= 2**62 or (times % 1).any()):
        return times.astype(np.float64), Clock("number", resolution=float(np.spacing(top)))
    return times.astype(np.int64, copy=False), Clock("number")


def from_objects(items: list[Any], subject: str, parser: str = "") -> tuple[Ticks, Clock]:
    """Python's or pandas' own times, ISO 8601 text, or numbers."""
    if all(isinstance(item, NUMBER) for item in items):
        return from_numpy(np.array(items, dtype=None if type(items[0]) is int else float))
    times = list(map(as_time, items))
    kinds = [(isinstance(time, dt.date), bool(getattr(time, "tzinfo", None))) for time in times]
    for item, time, kind in zip(items, times, kinds, strict=True):
        if time is None or kind != kinds[0]:
            found = "text that is not ISO 8601" if isinstance(item, str) else "no time"
            raise TypeError(
                f"{subject} holds {found if time is None else 'mixed kinds of time'} ({item!r:.40})"
                f". Convert it to numbers or datetimes{parser}: in the local time zone, not UTC, "
                "if days should start at local midnight."
            )
    is_moment, has_offset = kinds[0]
    if not has_offset:
        dates = all(type(time) is dt.date for time in times)
        dtype = "M8[D]" if dates else "M8[us]" if is_moment else "m8[us]"
        return from_numpy(np.array(times, dtype))
    ahead = np.array([time.utcoffset() for time in times], "m8[us]")
    ticks, clock = from_numpy(np.array([t.replace(tzinfo=None) for t in times], "M8[us]") - ahead)
    order = np.argsort(ticks, kind="stable")
    zones = {_zone_name(time.tzinfo) for time in times}
    tzinfo = times[0].tzinfo if len(zones) == 1 else None
    clock = clock.in_zone(max(zones), tzinfo, ticks[order], ahead.view(np.int64)[order])
    # Text in UTC, or offsets that keep changing, tell of no place and so of no midnight.
    in_utc = isinstance(items[0], str) and not ahead.any()
    if in_utc or (np.diff(clock.changes) < 7 * clock.day).any():
        clock = Clock("calendar", "us", zone="")
    return ticks, clock


def _typed(times: Ticks, column: Column) -> tuple[Ticks, Clock]:
    ticks, clock = from_numpy(times.astype("M8[D]") if column.dtype == nw.Date else times)
    if not (zone := getattr(column.dtype, "time_zone", "")):
        return ticks, clock
    # Any row shows the zone, but one in the year 9999 may have no `datetime` to show it with.
    tzinfo = column[int(np.abs(ticks[:1000]).argmin())].tzinfo

    def offsets(moments: Ticks) -> Any:
        """Ask the table's own library."""
        utc = moments.astype(f"M8[{clock.unit}]").astype("M8[us]")
        probes = nw.new_series("", utc, backend=column.implementation).dt.replace_time_zone("UTC")
        if column.implementation.is_pandas():  # Its zones need not have names.
            wall = probes.to_native().dt.tz_convert(tzinfo).dt.tz_localize(None)
        else:
            wall = probes.dt.convert_time_zone(zone).dt.replace_time_zone(None)
        return np.asarray((wall.to_numpy() - utc) // np.timedelta64(1, "s")) * (clock.day // 86400)

    # A period can start a year before its first reading. Find the days of change, then the minutes.
    ends = np.array([ticks.min(), ticks.max()]) // clock.day
    first, last = np.clip(ends + np.array([-367, 9]), *_ZONE_DAYS)
    days = np.arange(first, last + 1) * clock.day
    minutes = days[:-1][np.diff(offsets(days)) != 0, None] + np.arange(1441) * (clock.day // 1440)
    moments = np.append(days[0], minutes)
    return ticks, clock.in_zone(_zone_name(tzinfo), tzinfo, moments, offsets(moments))


def _zone_name(tzinfo: dt.tzinfo) -> str:
    return "UTC" if tzinfo.utcoffset(None) == dt.timedelta() else str(tzinfo)
