"""Column names that count off time: `h00, h01`, `Jan, Feb`, `30s, 1min` or `1/22/20, 1/23/20`."""

import re
from collections import defaultdict
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapeclust.reading.tables.table import Names, without
from shapeclust.reading.tables.time.clock import Clock, Ticks
from shapeclust.reading.tables.time.parsing import as_time, from_numpy, from_objects

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAMED: dict[str, tuple[str, float]] = {
    name[:size]: (kind, number)
    for kind, names in (("month", _MONTHS), ("weekday", _WEEKDAYS))
    for number, name in enumerate(names.split(), 1)
    for size in (3, 4, 5, 9)
}
_UNITS = {
    "ms": 1e-3, "s sec secs": 1, "m min mins minute minutes": 60, "h hr hrs hour hours": 3600,
    "d day days": 86400, "w wk wks week weeks": 604800, "mo month months": 2629800,
    "y yr yrs year years": 31557600,
}  # fmt: skip
_SECONDS = {word: seconds for words, seconds in _UNITS.items() for word in words.split()}
_LABELS = {
    "year": "y yr year fy", "quarter": "q qtr quarter", "month": "m mo month", "week": "w wk week",
    "day": "d day", "hour": "h hr hour", "minute": "min minute",
}  # fmt: skip
_LABELLED = {word: role for role, words in _LABELS.items() for word in words.split()}
_TOKEN = re.compile(
    r"(?P<time>\d\d?(?:[:h]\d\d)(?::\d\d(?:\.\d+)?)?(?!\d)|\d\d?(?= ?[ap]m\b))(?:min)? ?"
    r"(?P<half>[ap]m\b)?(?: ?- ?\d\d?:\d\d)?"  # A range of times counts as its start.
    r"|(?P<number>-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
    rf"(?: ?(?P<unit>{'|'.join(_SECONDS)})(?![a-z]|[ _-]?\d))?"
    rf"|(?<![a-z])(?P<name>{'|'.join(_NAMED)})(?![a-z])"
)
_YEAR = re.compile(r"(?<![\d.])(18|19|20|21)\d\d(\d\d)?(\d\d)?(?![\d.])")
_DAY_AND_MONTH = re.compile(r"\d/\d|\d\d-\d\d|\d([-.])\d\d?\1\d")
_RANGES = {
    "month": range(1, 13), "day": range(1, 32), "year": range(100), "week": range(1, 54),
    "day of year": range(1, 367),
}  # fmt: skip
_DATE_FORMS = [{"month", "day"}, {"year", "month", "day"}]
_DATE_FORMS += [{"year", other} for other in ("month", "week", "day of year")]
_ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d")


class Run(NamedTuple):
    """Columns whose names follow one pattern, in time order, with their times if those rise."""

    pattern: str
    names: Names
    in_order: bool
    times: tuple[Ticks, Clock] | None
    dated: bool


class _Field(NamedTuple):
    kind: str  # "number", "time", "month", "weekday", or the unit of a duration.
    value: float
    label: str  # The word before it.


def runs_of(names: Names) -> list[Run]:
    """The runs among column names, the longest first. Each replicate is a run of its own."""
    groups: dict[str, dict[Any, Any]] = defaultdict(dict)
    for name in names:
        pattern, parsed = _parse(name)
        groups[pattern][name] = parsed
    runs = [run for item in groups.items() if len(item[1]) > 1 for run in _runs_in(*item)]
    # Two like names among many others, as `PM10` and `PM25`, are an accident.
    accident = len(runs) == 1 and len(runs[0].names) == 2 and len(names) > 4
    return [] if accident else sorted(runs, key=lambda run: -len(run.names))


def time_axis(names: Names) -> Run | None:
    """The names as one run, if they form a time axis."""
    runs = runs_of(names)
    return runs[0] if runs and runs[0].in_order and len(runs[0].names) == len(names) else None


def _parse(name: Any) -> tuple[str, Any]:
    """The pattern of a name, and its time or else its fields."""
    *levels, last = name if isinstance(name, tuple) and name else (name,)
    time = as_time(last) if not isinstance(last, str) or _ISO_DATE.match(last) else None
    if time is not None:
        return repr((levels, hasattr(time, "days"), not getattr(time, "tzinfo", None))), time
    text = " ".join(map(str, [*levels, last])).strip().lower()
    text = re.sub(r"(\d+)\.(\d+)\.(\d+)", r"\1/\2/\3", text)
    text = re.sub(r"^([a-z_]*[0-2]\d)_([0-5][05])$", r"\1:\2", text)
    pattern, fields, end = "", [], 0
    for token in _TOKEN.finditer(text):
        before, end = text[end : token.start()], token.end()
        if token["name"]:
            kind, value = _NAMED[token["name"]]
        elif token["time"]:
            hours, *rest = map(float, re.split("[:h]", token["time"]))
            hours = hours % 12 + 12 * (token["half"] == "pm") if token["half"] else hours
            kind, value = "time", 3600 * hours + float(np.dot(rest, [60, 1][: len(rest)]))
        else:
            kind, value = token["unit"] or "number", float(token["number"])
            value *= _SECONDS.get(kind, 1)
        pattern += before + (f"<{kind}>" if token["name"] else "#")
        fields.append(_Field(kind, value, "".join(re.findall(r"[a-z]+", before)[-1:])))
    return pattern + text[end:], fields


def _runs_in(pattern: str, parsed: dict[Any, Any]) -> list[Run]:
    """The runs among names of one pattern, given the time or the fields of each."""
    names, rows = list(parsed), list(parsed.values())
    if not isinstance(rows[0], list):
        return [_run(pattern, names, [from_objects(rows, "A column name")])]
    if copies := _renamed_copies(names):
        return [run for copy in copies for run in _runs_in(pattern, {n: parsed[n] for n in copy})]
    values = np.array([[field.value for field in row] for row in rows]).reshape(len(rows), -1)
    changing = np.flatnonzero((values != values[0]).any(axis=0)).tolist()
    # A number that keeps pace with the first says nothing new: `2019 [YR2019]`, `1999-00`, `0-1`.
    paces = (abs(values[:, changing]) - abs(values[:, changing[:1]])) % 100
    if (
        changing
        and (paces == paces[0]).all()
        and (len(changing) == 1 or rows[0][changing[0]].kind == "number")
    ):
        numbers, kinds = values[:, changing[0]], {row[changing[0]].kind for row in rows}
        if kinds == {"time"}:
            return [_run(pattern, names, [from_numpy((numbers * 1e6).round().astype("m8[us]"))])]
        # The dash in `t-1` may or may not be a sign.
        ways = [numbers] if pattern[0] == "#" and not changing[0] else [abs(numbers), numbers]
        return [_run(pattern, names, list(map(from_numpy, ways)), cyclic=len(kinds) == 1)]
    slashed = all(_DAY_AND_MONTH.search(str(name)) for name in names)
    for used in (list(range(len(rows[0]))), changing) if changing else ():
        if dates := _dates([rows[-1][i] for i in used], abs(values[:, used]), slashed):
            return [_run(pattern, names, dates)]
    if not changing:
        return []
    # Replicates. Time is the field that is not called one, and then the one with the most values.
    time = max(changing, key=lambda i: ("rep" not in rows[0][i].label, len(set(values[:, i]))))
    groups: dict[bytes, dict[Any, Any]] = defaultdict(dict)
    for name, row, others in zip(names, rows, np.delete(values, time, axis=1), strict=True):
        groups[others.tobytes()][name] = row
    if min(map(len, groups.values())) == 1 and 2 * len(groups) > len(names):
        return [_run(pattern, names, [from_numpy(values[:, time])])._replace(in_order=False)]
    return [run for group in groups.values() for run in _runs_in(pattern, group)]


def _renamed_copies(names: Names) -> list[Names]:
    """Replicates that had one name, which pandas reads as `5`, `5.1` and `5.2`: each as a list."""
    originals = [name for name in names if type(name) is str and "." not in name]
    count = len(names) // max(1, len(originals))
    if not (len(originals) > 1 and 1 < count < 10):  # Ten of them are tenths.
        return []
    copies = [originals, *([f"{name}.{i}" for name in originals] for i in range(1, count))]
    return [] if without(names, *copies) else copies


def _run(pattern: str, names: Names, ways: list[tuple[Ticks, Clock]], cyclic: bool = True) -> Run:
    """The run by the first of these ways to read the names in which they rise; else the first."""
    texts = list(map(str, names))
    yearly = ways[0][1].kind == "calendar" or all(map(_YEAR.search, texts))
    monthly = ("<month>" in pattern and "#" in pattern) or all(map(_DAY_AND_MONTH.search, texts))
    # A cycle may start anywhere. But years are none, and names in text order were sorted as text.
    new_year = "dec" in texts[0].lower() and "jan" in texts[-1].lower()
    cyclic = cyclic and not yearly and (new_year or (len(texts) > 2 and texts != sorted(texts)))
    for ticks, clock in ways:
        falls = np.count_nonzero(np.diff(ticks) <= 0)
        if not falls or (cyclic and falls == 1 and ticks[-1] < ticks[0]):
            return Run(pattern, names, True, None if falls else (ticks, clock), yearly or monthly)
    order = np.argsort(ways[0][0], kind="stable")
    return Run(pattern, [names[i] for i in order], False, None, yearly or monthly)


def _dates(fields: list[_Field], values: NDArray[Any], slashed: bool) -> list[tuple[Ticks, Clock]]:
    """The ways to read fields as those of a date or a time of day that give the most even steps."""
    roles = [_role(field, column) for field, column in zip(fields, values.T, strict=True)]
    free = [i for i, role in enumerate(roles) if role is None]
    whole_date = len(free) == 3 or (len(free) == 2 and slashed)
    if free and not (whole_date or {"year", "month"} & set(roles)):
        return []
    if any(fields[i].label and not (i == 0 and whole_date) for i in free):  # As `rep1` is.
        return []
    ways = []
    for guess in permutations([role for role in _RANGES if role not in roles], len(free)):
        guessed = dict(zip(free, guess, strict=True))
        parts = {guessed.get(i, role): values[:, i] for i, role in enumerate(roles)}
        possible = not free or {role for role in _RANGES if role in parts} in _DATE_FORMS
        if (
            possible
            and len(parts) == len(roles)
            and all(np.isin(parts[r], _RANGES[r]).all() for r in guess)
        ):
            gaps = np.diff(np.sort((way := _assembled(parts))[0]))
            ways.append((np.mean(gaps <= 1.15 * gaps.min()) if gaps.min() else 0, way))
    return [way for evenness, way in ways if evenness == max(other for other, _ in ways)]


def _role(field: _Field, values: NDArray[Any]) -> str | None:
    if field.kind != "number":
        return field.kind if field.kind in ("month", "weekday") else "second"
    return "year" if values.min() >= 1800 and values.max() < 2200 else _LABELLED.get(field.label)


def _assembled(parts: dict[Any, Any]) -> tuple[Ticks, Clock]:
    """Fields as times: on the calendar if they have a year, and else from the start of one."""
    year = parts.get("year", 1972)  # A leap year.
    year = np.where(year < 100, (year + 31) % 100 + 1969, year)
    month = 12 * (year - 1970) + parts.get("month", 1) - 1 + 3 * (parts.get("quarter", 1) - 1)
    day = parts.get("day", parts.get("day of year", parts.get("weekday", 1))) - 1
    day = day + 7 * (parts.get("week", 1) - 1)
    second = 86400 * day + 3600 * parts.get("hour", 0) + 60 * parts.get("minute", 0)
    within = np.asarray(1e3 * (second + parts.get("second", 0))).astype("m8[ms]")
    times = month.astype(np.int64).astype("M8[M]") + within
    return from_numpy(times if "year" in parts else times - np.datetime64("1972"))
