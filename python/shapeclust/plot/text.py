"""Ids, names and counts as text in a picture."""

from __future__ import annotations

import datetime as dt
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from shapeclust.ids import Ids
from shapeclust.series import Layout

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For text that holds ids or column names, in which `$` and `_` mean themselves."""

CHARACTER = 0.068
"""The inches that a character of 8 points takes, on average and with a little to spare."""

_PERIOD_FORMATS = {"1mo": "%Y-%m", "3mo": "%Y-%m", "12mo": "%Y"}


def counted(count: int, noun: str) -> str:
    """`1 day`, `1,200 days`, `3 series`."""
    return f"{count:,} {noun}" + ("" if count == 1 or noun.endswith("s") else "s")


def noun_of(layout: Layout) -> str:
    """What one series is."""
    nouns = {"1d": "day", "1w": "week", "1mo": "month", "3mo": "quarter", "12mo": "year"}
    return nouns.get(layout.period or "", "window" if layout.window else "series")


def width_of(texts: Iterable[str]) -> float:
    """The inches that the longest line takes at 8 points."""
    return CHARACTER * max((len(line) for text in texts for line in text.split("\n")), default=0)


def wrapped(text: str, width: int, most_lines: int = 3) -> str:
    """Text in lines of `width` characters. Only if they are too many does it lose its middle."""
    width = max(width, 8)
    lines = textwrap.wrap(text, width)
    if len(lines) <= most_lines:
        return "\n".join(lines)
    text, room = " ".join(text.split()), width * most_lines
    if len(text) > room:
        text = f"{text[: room // 2]}…{text[room // 2 + 1 - room :]}"
    return "\n".join(text[at : at + width] for at in range(0, len(text), width))


def without_shared_start(texts: Sequence[str], width: int) -> list[str]:
    """Long ids less the words that all of them start with, such as the folders of a path."""
    if len(set(texts)) < 2 or max(map(len, texts)) <= width:
        return list(texts)
    first, last = min(texts), max(texts)
    ends = [at + 1 for at, character in enumerate(first[:-1]) if character in "/\\ _:"]
    shared = max((end for end in ends if first[:end] == last[:end]), default=0)
    return [f"…{text[shared:]}" if shared else text for text in texts]


def id_texts(ids: Ids | None, rows: Iterable[int], layout: Layout) -> list[str]:
    """The ids of some series, or their positions. A period goes by its date alone."""
    if ids is None:
        return [f"series {row}" for row in rows]
    texts = []
    for row in rows:
        *keys, last = key if isinstance(key := ids[row], tuple) and key else (key,)
        if layout.period and isinstance(last := _plain(last), dt.date):
            last = last.strftime(_PERIOD_FORMATS.get(layout.period, "%Y-%m-%d"))
        elif layout.window:
            timed = layout.step or layout.columns or not isinstance(last, int | np.integer)
            last = f"from {_plain(last)}" if timed else f"from sample {last}"
        texts.append(key_text([*keys, last]))
    return texts


def key_text(parts: Iterable[Any]) -> str:
    return " ".join(", ".join(str(_plain(part)) for part in parts).split())


def _plain(part: Any) -> Any:
    if isinstance(part, np.datetime64) and "T" in str(part):
        return part.astype("datetime64[us]").item()
    return part.item() if isinstance(part, np.datetime64) else part
