"""The options of `as_series`, checked once."""

from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from shapeclust.reading.tables.time.steps import PERIODS, parse_step
from shapeclust.series import Layout

ROLES = ("id", "time", "value")
NEEDING_TIMES = ("step", "aggregate", "period")
_LEAST = {"time_axis": -3, "max_gap": 0, "resample": 2, "window": 2, "stride": 1}
_CHOICES = {
    "gaps": ("interpolate", "zero", "drop"),
    "aggregate": ("mean", "sum"),
    "origin": ("own", "shared"),
}


@dataclass
class Options:
    """How to read. `read` describes `like` and `row_is_sample`; a `trial` of advice never warns."""

    id: Any = None
    time: Any = None
    value: Any = None
    time_axis: int | None = None
    step: Any = None
    aggregate: str | None = None
    period: Any = None
    window: int | None = None
    stride: int | None = None
    origin: str | None = None
    gaps: str | None = None
    max_gap: int | None = None
    max_missing: float = 0.5
    resample: int | None = None
    like: Layout | None = None
    row_is_sample: bool = False
    trial: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.max_missing, float | Real) and 0 <= self.max_missing <= 1):
            raise ValueError(f"max_missing must be a share from 0 to 1, not {self.max_missing!r}.")
        self.max_missing = float(self.max_missing)
        for option, given in self.given().items():
            if option in _LEAST:
                if isinstance(given, bool) or not isinstance(given, Integral):
                    raise TypeError(f"{option} must be an integer, not {given!r}.")
                if int(given) < _LEAST[option]:
                    raise ValueError(f"{option} must be at least {_LEAST[option]}, not {given}.")
                setattr(self, option, int(given))
            elif option in _CHOICES and not (isinstance(given, str) and given in _CHOICES[option]):
                raise ValueError(f"{option} must be one of {_CHOICES[option]}, not {given!r}.")
        if self.step is not None and str(self.step) != "distinct":
            self.step = parse_step(self.step, "step").as_option()
        if self.period is not None:
            if (period := str(parse_step(self.period, "period"))) not in PERIODS:
                raise ValueError(f'period must be "1d", "1w", "1mo", "1q" or "1y", not "{period}".')
            self.period = PERIODS[period]
        if self.gaps != "interpolate":
            self.refuse("max_gap", "max_missing", because='it limits gaps="interpolate"')
        if self.window is None:
            self.refuse("stride", because="it needs a window")

    def given(self) -> dict[str, Any]:
        """The arguments of `as_series` that differ from their defaults."""
        given = {k: v for k, v in vars(self).items() if v is not None and k in NAMES}
        if self.max_missing == Options.max_missing:
            del given["max_missing"]
        return given

    def for_table(self) -> "Options":
        """Where an absent row is a zero, all series span the table unless `origin` is given."""
        return replace(self, origin="shared") if self.gaps == "zero" and not self.origin else self

    def refuse(self, *options: str, because: str) -> None:
        """Raise if one of these options was given, since ignoring it would mislead."""
        for option in options:
            if (given := getattr(self, option)) is not None and option in self.given():
                raise ValueError(f"{option}={given!r} does not apply: {because}.")

    def time_axis_among(self, n_axes: int) -> int:
        """The axis that holds time, counted from the first, in data with this many axes."""
        if self.time_axis is not None and not -n_axes <= self.time_axis < n_axes:
            raise ValueError(f"time_axis={self.time_axis} is not among the data's {n_axes} axes.")
        return 1 if self.time_axis is None else self.time_axis % n_axes


NAMES = {field.name for field in fields(Options)[:-3]}
DEFAULTS = Options()
