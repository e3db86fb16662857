"""Telling a wide table's samples from its keys, and whether the samples are in order."""

from __future__ import annotations

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import pairwise
from string import ascii_lowercase
from typing import Any

import numpy as np

from shapeclust.series import Values

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
_TIME_OF_DAY = re.compile(r"\d\d:\d\d(:\d\d)?")
_CALENDAR = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
)
_KEY = re.compile(
    r"unnamed: #|__index_level_#__|level_#|t|ts|time|timestamp|date|(.*[ _.])?"
    r"(id|key|label|class|target|index|idx)|"
)
_BEFORE_CAMEL_CASE_ID = re.compile(r"(?<=[a-z])(?=I[Dd]$)")
_FIRST_WITHOUT_HEADER = ("0", "a", "f0", "column_0", "column_1")


def is_sequence(names: Collection[Hashable]) -> bool:
    """Whether most names count something off: `h00, h01`, `jan, feb` or `a, b`."""
    return len(names) > 1 and 2 * sum("#" in form for form in _forms(names)) >= len(names)


def key_by_name(names: Collection[Hashable]) -> Hashable | None:
    """The first column that is called what keys and times are called."""
    forms = zip(names, _forms(names), strict=True)
    keys = [name for name, form in forms if _KEY.fullmatch(form)]
    # A spreadsheet without a header is all "Unnamed".
    return keys[0] if keys and (len(keys) < len(names) or not is_sequence(names)) else None


def likely_key(columns: Mapping[Hashable, Values]) -> Hashable | None:
    """The first of these numeric columns that does not look like one sample among the others."""
    names = list(columns)
    if (key := key_by_name(names)) is not None:
        return key
    if not is_sequence(names):
        return next((name for name in names if _is_whole(columns[name])), None)

    forms = _forms(names)
    counts = Counter(forms)
    one_form_rules = 3 * max(counts.values()) >= 2 * len(names)
    for name, form in zip(names, forms, strict=True):
        if "#" not in form or (one_form_rules and counts[form] == 1):
            return name

    headerless = str(names[0]) in _FIRST_WITHOUT_HEADER
    return names[0] if headerless and _starts_with_key(list(columns.values())) else None


def variables(names: Collection[Hashable]) -> list[Hashable]:
    """The first level of pandas' nested column names, unless it counts something off."""
    firsts = list(dict.fromkeys(name[0] for name in names if isinstance(name, tuple)))
    return [] if is_sequence(firsts) else firsts


def out_of_order(names: Sequence[Hashable]) -> tuple[Hashable, Hashable] | None:
    """The first neighbours whose names go back in time, as `h19, h2` do when sorted as text."""
    found = None
    for positions in _positions([str(name) for name in names]):
        falls = [i for i, (this, then) in enumerate(pairwise(positions)) if then < this]
        # A cycle may start anywhere, as a day from h06 to h05 does.
        if not falls or (len(falls) == 1 and positions[-1] < positions[0]):
            return None
        found = names[falls[0]], names[falls[0] + 1]
    return found


def _positions(texts: list[str]) -> list[list[Any]]:
    """Each way to read the names as places in time. There is none where their meaning is unsure."""
    if all(map(_TIME_OF_DAY.fullmatch, texts)):
        return [texts]
    if all(map(_DATE.fullmatch, texts)):
        try:
            moments = list(map(dt.datetime.fromisoformat, texts))
        except ValueError:
            return []
        return [[m.replace(tzinfo=m.tzinfo or dt.UTC).timestamp() for m in moments]]
    forms = {_NUMBER.sub("#", text) for text in texts}
    if len(forms) > 1 or forms.pop().count("#") != 1:
        return []
    numbers = [float(number[0]) for text in texts for number in _NUMBER.finditer(text)]
    return [numbers, list(map(abs, numbers))]  # The dash in `t-1` may or may not be a sign.


def _starts_with_key(columns: list[Values]) -> bool:
    """Whether repeated integers come ahead of measurements, or of the times of a long table."""
    n_rows, n_keys = len(columns[0]), len(np.unique(columns[0]))
    if not (_is_whole(columns[0]) and 1 < n_keys <= n_rows // 2):
        return False
    n_pairs = len(np.unique(np.column_stack(columns[:2]), axis=0))
    every_pair_once = n_rows == n_pairs == n_keys * len(np.unique(columns[1]))
    return (every_pair_once and len(columns) == 3) or any(
        (column > np.floor(column)).any() for column in columns
    )


def _forms(names: Collection[Hashable]) -> list[str]:
    """The names with `#` for whatever counts in them."""
    texts = [_BEFORE_CAMEL_CASE_ID.sub("_", str(name)).lower() for name in names]
    if len(texts) > 1 and texts == list(ascii_lowercase[: len(texts)]):
        return ["#"] * len(texts)
    return ["#" if _CALENDAR.fullmatch(text) else _NUMBER.sub("#", text) for text in texts]


def _is_whole(values: Values) -> bool:
    return bool((values == np.round(values)).all())
