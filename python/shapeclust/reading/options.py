"""The options of `as_series`, checked once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

Gaps: TypeAlias = Literal["interpolate", "zero", "drop"]


@dataclass(frozen=True)
class Options:
    """How to read. `None` stands for an option that was not given."""

    time_axis: int | None = None
    gaps: Gaps | None = None
    max_gap: int | None = None
    resample: int | None = None
    id: Any = None
    time: Any = None
    value: Any = None
    step: Any = None
    period: Any = None

    def __post_init__(self) -> None:
        for option, least in (("time_axis", -3), ("max_gap", 0), ("resample", 2)):
            given = getattr(self, option)
            if given is None:
                continue
            if isinstance(given, bool) or not isinstance(given, int | np.integer):
                raise TypeError(f"{option} must be an integer, not {given!r}.")
            if given < least:
                raise ValueError(f"{option} must be at least {least}, not {given}.")
        if self.gaps is not None and not (
            isinstance(self.gaps, str) and self.gaps in get_args(Gaps)
        ):
            raise ValueError(f'gaps must be "interpolate", "zero" or "drop", not {self.gaps!r}.')
        if self.max_gap is not None and self.gaps != "interpolate":
            raise ValueError('max_gap limits interpolation, so it needs gaps="interpolate".')

    def refuse(self, *options: str, because: str) -> None:
        """Raise if one of these options was given, since ignoring it would mislead."""
        for option in options:
            if getattr(self, option) is not None:
                raise ValueError(f"{option}={getattr(self, option)!r} does not apply: {because}.")

    def time_axis_among(self, n_axes: int) -> int:
        """The axis that holds time, counted from the first, in data with this many axes."""
        if self.time_axis is None:
            return 1
        if not -n_axes <= self.time_axis < n_axes:
            raise ValueError(f"time_axis={self.time_axis} is not among the data's {n_axes} axes.")
        return int(self.time_axis) % n_axes


DEFAULTS = Options()
