"""Results as files.

Format 1 is an uncompressed `.npz`. Its array `shapeclust` is UTF-8 JSON: `format`, `kind` (the
result's class), `values`, and `arrays`, which names the file's other arrays. Values and arrays are
named after the result's fields, with a dot before the parts of a field: `inertia`, `params.seed`,
`layout.step`, `_support.values`.
"""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from shapeclust.cluster import kernel_kmeans_fd, kshape_fd, sbd_kmedoids
from shapeclust.results import KernelKmeansResult, KMedoidsResult, KShapeResult, Result
from shapeclust.series import Layout, SeriesSet, bounds_of
from shapeclust.spectral import SpectralResult, sbd_spectral
from shapeclust.storage.archive import Archive, write_arrays
from shapeclust.storage.ids import ids_from_arrays, ids_to_arrays
from shapeclust.storage.rules import LAYOUT_RULES, Rule, bounded, field_rules, floats, param_rules

FORMAT = 1

_HEADER = "shapeclust"
_METHODS: dict[type[Result], Callable[..., Result]] = {
    KShapeResult: kshape_fd,
    KMedoidsResult: sbd_kmedoids,
    KernelKmeansResult: kernel_kmeans_fd,
    SpectralResult: sbd_spectral,
}


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a result to exactly `path`. If that fails, a file already there stays as it was."""
    parts = dict(_parts(result))
    arrays = {name: np.asarray(part) for name, part in parts.items() if hasattr(part, "shape")}
    values = {name: part for name, part in parts.items() if name not in arrays}
    header = {
        "format": FORMAT,
        "kind": type(result).__name__,
        "values": values,
        "arrays": [*arrays],
    }
    write_arrays(path, {_HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays})


def load(path: str | os.PathLike[str]) -> Any:
    """Read a result that `save` wrote. It uses no pickle, and never runs code from the file.

    Returns:
        A `KShapeResult`, `KMedoidsResult`, `KernelKmeansResult` or `SpectralResult`.

    Raises:
        ValueError: If the file is damaged, is not a saved result, or has a later format.
    """
    with Path(path).open("rb") as file:
        try:
            return _assemble(*_read(Archive(file)))
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise ValueError(f"Cannot load {path}: {str(error).rstrip('.')}.") from error


def _parts(result: Result) -> Iterator[tuple[str, Any]]:
    """The fields, taken apart into arrays and values that JSON can hold."""
    for name, value in result._state().items():
        if name == "ids":
            yield from ids_to_arrays(value).items()
        elif isinstance(value, SeriesSet):
            yield from _within(name, {"values": value.values, "lengths": value.lengths})
        elif isinstance(value, Layout):
            yield from _within(name, {part: getattr(value, part) for part in LAYOUT_RULES})
        elif isinstance(value, Mapping):
            yield from _within(name, value)
        else:
            yield name, value


def _within(field: str, parts: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((f"{field}.{name}", part) for name, part in parts.items())


def _read(archive: Archive) -> tuple[type[Result], dict[str, Any]]:
    if _HEADER not in archive:
        raise ValueError("it is not a result saved by shapeclust")
    match json.loads(archive.read(_HEADER).tobytes()):
        case {"format": int(version)} if version > FORMAT:
            raise ValueError(
                f"it has format {version}, and this version of shapeclust reads formats up to "
                f"{FORMAT}. Upgrade shapeclust"
            )
        case {"format": 1, "kind": name, "values": dict(values), "arrays": list(arrays)}:
            for kind in _METHODS:
                if kind.__name__ == name:
                    return kind, values | {array: archive.read(array) for array in arrays}
            raise ValueError(f"it holds an unknown kind of result, {name!r:.40}")
    raise ValueError("its header is damaged")


def _assemble(kind: type[Result], parts: dict[str, Any]) -> Any:
    """The result that the parts make up, if each is sound and they agree with one another."""

    def take(name: str, rule: Rule) -> Any:
        if name not in parts:
            raise ValueError(f"{name} is missing")
        _require(rule(parts[name]), name)
        return parts.pop(name)

    def take_all(field: str, names: Iterable[str], rules: Mapping[str, Rule]) -> dict[str, Any]:
        return {name: take(f"{field}.{name}", rules[name]) for name in names}

    described = take_all("layout", LAYOUT_RULES, LAYOUT_RULES)
    described |= {name: tuple(value) for name, value in described.items() if type(value) is list}
    layout = Layout(**described)
    _require(layout.has_channels or layout.n_channels == 1, "layout.n_channels")
    _require(len(layout.channel_names or ()) in (0, layout.n_channels), "layout.channel_names")
    sizes = take("sizes", bounded("int64", [None], low=0))
    k = len(sizes)
    labels = take("labels", bounded("int64", [None], low=-1, high=k - 1))
    n = len(labels)
    _require(np.array_equal(np.bincount(labels + 1, minlength=k + 1)[1:], sizes), "sizes")

    state = {"layout": layout, "sizes": sizes, "labels": labels}
    state["ids"] = _take_ids(parts, n, layout)
    state["params"] = take_all("params", _options_of(kind), param_rules(n, k, layout))
    names, n_support = [field.name for field in fields(kind)], 0
    if "_support" in names:
        values = take("_support.values", floats([None, layout.n_channels]))
        lengths = take("_support.lengths", bounded("int64", [None], low=1, high=len(values)))
        _require(lengths.sum() == len(values), "_support.lengths")
        _require(layout.resample is None or np.all(lengths == layout.resample), "layout.resample")
        n_support = len(lengths)
        _require(n_support == n or state["params"].get("n_landmarks"), "_support.lengths")
        state["_support"] = SeriesSet(values, bounds_of(lengths), layout)
    rules = field_rules(labels, sizes, n_support, layout)
    state |= {name: take(name, rules[name]) for name in names if name not in state}
    if parts:
        raise ValueError(f"a {kind.__name__} has no {next(iter(parts))!r:.40}")

    result: Any = kind(**state)
    _ = result._model  # The core checks the centres, such as where their NaN are.
    return result


def _take_ids(parts: dict[str, Any], n: int, layout: Layout) -> Any:
    stored = {name: parts.pop(name) for name in [*parts] if name in ("ids", "ids_json")}
    _require(all(isinstance(array, np.ndarray) for array in stored.values()), "ids")
    ids = ids_from_arrays(stored)
    if ids is not None:
        _require(len(ids) == n, "ids")
        if (width := len(layout.id_names or ())) > 1:
            _require(all(isinstance(key, tuple) and len(key) == width for key in ids), "ids")
    return ids


def _options_of(kind: type[Result]) -> list[str]:
    options = inspect.signature(_METHODS[kind]).parameters
    return [name for name in options if name not in ("X", "n_threads", "progress")]


def _require(sound: object, name: str) -> None:
    if not sound:
        raise ValueError(f"{name} is damaged, or does not agree with the rest of the file")
