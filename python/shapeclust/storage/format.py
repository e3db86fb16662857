"""The file of a result.

Format 2 is an uncompressed `.npz`. Its array `shapeclust` is UTF-8 JSON: `format`, `kind` (the name
of the method), `values`, and `arrays`, which names the file's other arrays. Values and arrays are
named after the result's fields, with a dot before the parts of a field: `inertia`, `params.seed`,
`layout.step`, `_support.values`. A metric is an object of its `name` and fields. An array with no
entries is an object of its `dtype` and `shape`.

A method's `options` and its result's `_stored` declare what else a file holds.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from shapeclust.metrics import PRECOMPUTED, Metric, metric_of
from shapeclust.series import Layout, SeriesSet, bounds_of
from shapeclust.storage import rules
from shapeclust.storage.archive import Archive, write_arrays
from shapeclust.storage.ids import ids_from_arrays, ids_to_arrays
from shapeclust.storage.layout import layout_from_json, layout_to_json
from shapeclust.storage.migration import from_format_1
from shapeclust.storage.rules import Rule, Stored, require

FORMAT = 2

_HEADER = "shapeclust"


def save(state: dict[str, Any], path: str | os.PathLike[str]) -> None:
    """Write a result's fields to exactly `path`. If that fails, a file there stays as it was."""
    method = state.pop("_method")
    parts = dict(_parts(state))
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    values = {name: part for name, part in parts.items() if name not in arrays}
    header = json.dumps(
        {"format": FORMAT, "kind": method.name, "values": values, "arrays": [*arrays]}
    )
    try:
        assemble(method, json.loads(header)["values"] | arrays, FORMAT)
    except (ValueError, TypeError) as error:
        raise ValueError(f"Cannot save to {path}, as the file would not load: {error}.") from error
    write_arrays(path, {_HEADER: np.frombuffer(header.encode(), np.uint8), **arrays})


def _parts(state: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The fields, taken apart into arrays and values that JSON can hold."""
    for field, value in state.items():
        name = prefix + field
        if name == "ids":
            yield from ids_to_arrays(value).items()
        elif isinstance(value, SeriesSet):
            yield from _parts({"values": value.values, "lengths": value.lengths}, f"{name}.")
        elif isinstance(value, Layout):
            yield from ((f"layout.{key}", part) for key, part in layout_to_json(value).items())
        elif isinstance(value, Mapping):
            yield from _parts(value, f"{name}.")
        elif isinstance(value, Metric):
            yield name, {"name": value.name} | ({} if value == PRECOMPUTED else asdict(value))
        elif isinstance(value, np.ndarray) and value.size == 0:
            yield name, {"dtype": value.dtype.name, "shape": value.shape}
        else:
            yield name, value


def read_parts(archive: Archive) -> tuple[str, dict[str, Any], int]:
    """The name of the method, the parts as the current format has them, and the file's format."""
    if _HEADER not in archive:
        raise ValueError("it is not a result saved by shapeclust")
    match json.loads(archive.read(_HEADER).tobytes()):
        case {"format": int(version)} if version > FORMAT:
            raise ValueError(
                f"it has format {version}, and this version of shapeclust reads formats up to "
                f"{FORMAT}. Upgrade shapeclust"
            )
        case {
            "format": 1 | 2 as version,
            "kind": str(kind),
            "values": dict(values),
            "arrays": list(arrays),
        }:
            parts = values | {array: archive.read(array) for array in arrays}
            return *(from_format_1(kind, parts) if version == 1 else (kind, parts)), version
    raise ValueError("its header is damaged")


def assemble(method: Any, parts: dict[str, Any], version: int) -> Any:
    """The result that the parts make up, if each is sound and they agree with one another."""
    described = {name: parts.pop(name) for name in [*parts] if name.startswith("layout.")}
    layout = layout_from_json({name[len("layout.") :]: v for name, v in described.items()}, version)

    def take(name: str, rule: Rule) -> Any:
        value = (
            _take_series(parts, name, layout) if f"{name}.values" in parts else _take(parts, name)
        )
        require(rule(value), name)
        return value

    sizes = take("sizes", rules.bounded("int64", [None], low=0))
    labels = take("labels", rules.bounded("int64", [None], low=-1, high=len(sizes) - 1))
    n, k = len(labels), len(sizes)
    require(
        n and k and np.array_equal(np.bincount(labels + 1, minlength=k + 1)[1:], sizes), "sizes"
    )
    params = {
        "n_clusters": take("params.n_clusters", rules.optional(rules.whole(k, k))),
        "seed": take("params.seed", rules.whole(0, 2**64 - 1)),
    }
    for name, check in method.options.items():
        if check is not None:
            params[name] = check(f"params.{name}", _take(parts, f"params.{name}"))
    state = {"layout": layout, "sizes": sizes, "labels": labels, "params": params}
    state |= {"ids": _take_ids(parts, n, layout), "metric": take("metric", _is_metric)}

    fit = Stored(method=method, n=n, k=k, **state)
    for name, rule in method.result._stored(fit):
        value = take(name, rule)
        if name.startswith("params."):
            params[name.removeprefix("params.")] = value
        else:
            state[name] = value
            setattr(fit, name, value)
    if parts:
        raise ValueError(f"a {method.result.__name__} has no {next(iter(parts))!r:.40}")
    result = method.result(**state, _method=method)
    _ = result._model  # The core checks the centres, such as where their NaN are.
    return result


def _is_metric(value: Any) -> bool:
    return isinstance(value, Metric)


def _take(parts: dict[str, Any], name: str) -> Any:
    if name not in parts:
        raise ValueError(f"{name} is missing")
    match value := parts.pop(name):
        case {"name": str(kind)}:
            metric = metric_of(name, kind)
            options = {field: each for field, each in value.items() if field != "name"}
            return replace(metric, **options) if options else metric
        case {"dtype": "float64" | "int64" as dtype, "shape": [0] | [0, 4] as shape}:
            return np.empty(shape, dtype)
    return value


def _take_series(parts: dict[str, Any], name: str, layout: Layout) -> SeriesSet:
    values, lengths = _take(parts, f"{name}.values"), _take(parts, f"{name}.lengths")
    require(rules.floats([None, layout.n_channels])(values), f"{name}.values")
    are_lengths = rules.bounded("int64", [None], low=1, high=len(values))
    require(are_lengths(lengths) and lengths.sum() == len(values), f"{name}.lengths")
    require(layout.resample is None or np.all(lengths == layout.resample), "layout.resample")
    return SeriesSet(values, bounds_of(lengths), layout)


def _take_ids(parts: dict[str, Any], n: int, layout: Layout) -> Any:
    stored = {name: parts.pop(name) for name in [*parts] if name in ("ids", "ids_json")}
    require(all(isinstance(array, np.ndarray) for array in stored.values()), "ids")
    ids = ids_from_arrays(stored)
    if ids is not None:
        require(len(ids) == n, "ids")
        if (width := len(layout.id_names or ())) > 1:
            require(all(isinstance(key, tuple) and len(key) == width for key in ids), "ids")
    return ids
