"""How a fit's input was read, as a file holds it."""

from __future__ import annotations

from typing import Any

from shapeclust.series import Layout
from shapeclust.storage import rules

_RULES = {
    "n_channels": rules.whole(1),
    "has_channels": rules.of_type(bool),
    "channel_names": rules.optional(rules.names),
    "step": rules.optional(rules.of_type(str)),
    "period": rules.optional(rules.one_of("1d", "1w")),
    "zone": rules.optional(rules.of_type(str)),
    "resample": rules.optional(rules.whole(2)),
    "id_names": rules.optional(rules.names),
    "library": rules.optional(rules.of_type(str)),
}


def layout_to_json(layout: Layout) -> dict[str, Any]:
    """Values that JSON can hold. The file has each of them as `layout.<name>`."""
    stored = {name: getattr(layout, name) for name in _RULES}
    return {name: list(value) if type(value) is tuple else value for name, value in stored.items()}


def layout_from_json(stored: dict[str, Any], format: int) -> Layout:
    """Undo `layout_to_json`, for a file of this format."""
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
