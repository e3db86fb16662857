"""How a fit's input was read, as a file holds it."""

from __future__ import annotations

from typing import Any

from shapeclust.frames import id_types_as_text
from shapeclust.reading.options import NAMES, ROLES, Options
from shapeclust.reading.tables.time.steps import PERIODS, parse_step
from shapeclust.series import Layout
from shapeclust.storage import rules


def _is_step(step: Any) -> bool:
    try:
        return type(step) is str and (step == "distinct" or bool(parse_step(step, "step")))
    except ValueError:
        return False


def _are_options(options: Any) -> bool:
    """Whether `as_series` takes them, and they are as it would have kept them."""
    if type(options) is not dict or not options.keys() <= NAMES - {"resample"}:
        return False
    if not all(options[role] and rules.names(options[role]) for role in ROLES if role in options):
        return False
    try:
        return Options(**options).given() == options
    except (TypeError, ValueError, OverflowError):
        return False


_RULES = {
    "n_channels": rules.whole(1),
    "has_channels": rules.of_type(bool),
    "channel_names": rules.optional(rules.names),
    "step": rules.optional(_is_step),
    "period": rules.optional(rules.one_of(*PERIODS)),
    "zone": rules.optional(rules.of_type(str)),
    "resample": rules.optional(rules.whole(2)),
    "id_names": rules.optional(rules.names),
    "library": rules.optional(rules.of_type(str)),
    "id_types": lambda types: type(types) is list and all(isinstance(t, str | None) for t in types),
    "source": rules.one_of("array", "table", "indexed", "xarray"),
    "options": _are_options,
    "columns": rules.optional(lambda names: names and rules.names(names)),
    "length": rules.optional(rules.whole(1)),
}
_SINCE_FORMAT_2: dict[str, Any] = {
    "source": "table",
    "options": {"time_axis": 1},
    "columns": None,
    "length": None,
    "id_types": [],
}
"""Format 1 did not keep how its input was read. For its models, a row of a table is a series."""


def layout_to_json(layout: Layout) -> dict[str, Any]:
    """Values that JSON can hold. The file has each of them as `layout.<name>`."""
    stored = {name: getattr(layout, name) for name in _RULES}
    stored["id_types"] = id_types_as_text(layout)
    return {name: list(value) if type(value) is tuple else value for name, value in stored.items()}


def layout_from_json(stored: dict[str, Any], format: int) -> Layout:
    """Undo `layout_to_json`, for a file of this format."""
    if format == 1:
        rules.require(not stored.keys() & _SINCE_FORMAT_2.keys(), "layout")
        stored = stored | _SINCE_FORMAT_2
    for name in sorted(stored.keys() | _RULES.keys()):
        rules.require(
            name in stored and name in _RULES and _RULES[name](stored[name]), f"layout.{name}"
        )
    described: dict[str, Any] = {
        name: tuple(value) if type(value) is list else value for name, value in stored.items()
    }
    layout = Layout(**described)
    rules.require(layout.has_channels or layout.n_channels == 1, "layout.n_channels")
    rules.require(len(layout.channel_names or ()) in (0, layout.n_channels), "layout.channel_names")
    return layout
