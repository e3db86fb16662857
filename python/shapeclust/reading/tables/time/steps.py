"""The size of a time step or a period: as the user gives it, and in one spelling."""

import datetime as dt
import math
import re
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
_NANOSECONDS = {
    "w": WEEK, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1,
}  # fmt: skip
PERIODS = {"1d": "1d", "1w": "1w", "1mo": "1mo", "3mo": "1q", "12mo": "1y"}
_MONTHS = {"mo": 1, "q": 3, "y": 12}
_SYNONYMS = {"min": "m", "D": "d", "H": "h", "W": "w", "B": "bd"}


@dataclass(frozen=True)
class Step:
    """A number of nanoseconds, business days or months; or a plain number, with no unit."""

    count: Any
    unit: Literal["ns", "bd", "mo", ""]

    def __str__(self) -> str:
        if self.unit == "ns" and self.count % 1 == 0:
            unit, size = next(item for item in _NANOSECONDS.items() if self.count % item[1] == 0)
            return f"{int(self.count) // size}{unit}"
        return f"{round(self.count) if self.count % 1 == 0 or self.unit else self.count}{self.unit}"

    def as_option(self) -> Any:
        """The step as a user would give it."""
        return str(self) if self.unit else self.count

    def rounded(self) -> "Step":
        """The step that someone probably meant, when times are about this far apart."""
        if self.unit == "ns" and 28 * DAY < self.count <= 32 * DAY:
            return Step(1, "mo")
        if self.unit == "ns" and self.count >= SECOND:
            usual = [n * unit for unit in (SECOND, MINUTE) for n in (1, 2, 5, 10, 15, 20, 30)]
            usual += [n * HOUR for n in (1, 2, 3, 4, 6, 8, 12)] + [DAY, WEEK]
            nearest = min(usual, key=lambda size: abs(size - self.count))
            if abs(nearest - self.count) <= nearest / 5:
                return Step(nearest, "ns")
        count = float(f"{self.count:.2g}")
        return Step(int(count) if count % 1 == 0 else count, self.unit)


def parse_step(given: Any, option: str) -> Step:
    """Read `step` or `period`: text such as `"15m"`, a time difference, or a number."""
    if isinstance(given, str):
        step = _parse_text(given, option)
    elif isinstance(given, np.timedelta64) and np.datetime_data(given.dtype)[0] in ("M", "Y"):
        step = Step(int(given.astype("timedelta64[M]").astype(np.int64)), "mo")
    elif isinstance(given, dt.timedelta | np.timedelta64):
        given = given.to_timedelta64() if hasattr(given, "to_timedelta64") else given  # Keeps ns.
        step = Step(int(np.timedelta64(given).astype("timedelta64[ns]").astype(np.int64)), "ns")
    elif isinstance(given, Real) and not isinstance(given, bool):
        step = _number(float(given))
    else:
        raise TypeError(f'{option} must be text such as "1d" or a timedelta, not {given!r}.')
    if not 0 < step.count < 2**62:
        raise ValueError(f"{option} must be positive and of a sensible size, not {given!r}.")
    return step


def same_step(first: str, second: str) -> bool:
    """Whether two steps are one, but for the rounding of the times that they were found from."""
    if first == second or "distinct" in (first, second):
        return first == second
    one, other = parse_step(first, "step"), parse_step(second, "step")
    return one.unit == other.unit and math.isclose(one.count, other.count, rel_tol=5e-4)


def _number(count: float) -> Step:
    return Step(int(count) if math.isfinite(count) and count.is_integer() else count, "")


def _parse_text(text: str, option: str) -> Step:
    if re.fullmatch(r"\d+(\.\d+)?(e[-+]?\d+)?", text):
        return _number(float(text))
    if match := re.fullmatch(r"(\d*) ?([A-Za-z]+)", text):
        count, unit = int(match[1] or 1), _SYNONYMS.get(match[2], match[2])
        if unit in _NANOSECONDS:
            return Step(count * _NANOSECONDS[unit], "ns")
        if unit in _MONTHS:
            return Step(count * _MONTHS[unit], "mo")
        if unit == "bd":
            return Step(count, "bd")
    raise ValueError(
        f'{option}={text!r} is not a whole number and a unit, as "15m" is. The units are ns, us, '
        'ms, s, m, h, d, bd (business days), w, mo, q and y. A step may also be "distinct".'
    )
