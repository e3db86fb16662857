"""What a picture is of: series, the cluster of each, and the clusters' names and colours."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust.ids import Ids, format_id
from shapeclust.metrics import PRECOMPUTED
from shapeclust.plot.canvas import COLOURS, NO_CLUSTER, colours_of
from shapeclust.plot.text import counted, noun_of
from shapeclust.reading import read
from shapeclust.reading.lazy import is_lazy
from shapeclust.results import Result
from shapeclust.series import Layout, SeriesSet
from shapeclust.silhouettes import read_labels, sample_by_cluster

Names: TypeAlias = Iterable[Any] | Mapping[Any, Any] | None

MOST_CLUSTERS = 500

_CHECKED = 1000
"""How many series must get their training labels again for `X` to count as the training set."""


@dataclass(frozen=True)
class Grouping:
    """Series in clusters.

    Attributes:
        result: The fit, or `None` for plain labels.
        series: A `SeriesSet`, a Dask array, or `None` if the picture needs no series.
    """

    result: Result | None
    series: Any
    labels: NDArray[np.int64]
    names: list[str]
    ids: Ids | None
    layout: Layout

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.bincount(self.labels + 1, minlength=len(self.names) + 1)[1:]

    @cached_property
    def colours(self) -> list[str]:
        """One for each cluster, and last, for the label -1, grey."""
        return [*colours_of(len(self.names)), NO_CLUSTER]

    @property
    def are_many(self) -> bool:
        """Whether colour alone cannot tell the clusters apart."""
        return len(self.names) > len(COLOURS)

    @property
    def headline(self) -> str:
        n, k = len(self.labels), len(self.names)
        headline = f"{counted(n, noun_of(self.layout))} in {counted(k, 'cluster')}"
        if left_out := n - self.sizes.sum():
            headline += f", {left_out:,} {'constant left out' if self.result else 'left out'}"
        return headline

    def key(self, *, with_unlabelled: bool = False) -> list[tuple[str, ...]]:
        texts = [f"{name} ({size:,})" for name, size in zip(self.names, self.sizes, strict=True)]
        if with_unlabelled and self.labels.min() < 0:
            texts.append("no cluster")
        return list(zip(texts, self.colours, strict=False))

    def take(self, rows: NDArray[np.int64]) -> SeriesSet:
        """Some of the series. Of a Dask array, only these rows are kept."""
        return read(self.series[rows], "X", self.layout)


def checked_result(result: Any) -> Result:
    if not isinstance(result, Result):
        raise TypeError(
            f"result: must be the result of a fit, not {type(result).__name__}. An estimator has "
            "it as .result_, and choose_k as .results[k]."
        )
    return result


def as_fitted(result: Any, names: Names) -> Grouping:
    """A fit's own labels and ids."""
    fit = checked_result(result)
    named = _named(names, range(len(fit.sizes)))
    return Grouping(fit, None, np.asarray(fit.labels), named, fit.ids, fit.layout)


def of_series(result: Any, X: Any, names: Names) -> Grouping:
    """`X` as a fit or plain labels group it."""
    if isinstance(result, Iterable) and not isinstance(result, str):
        return _of_labels(result, read(X), names)
    fit = checked_result(result)
    require_series(fit)
    named = _named(names, range(len(fit.sizes)))
    if is_lazy(X) and len(X) > _CHECKED:
        return Grouping(fit, X, _labels_of(fit, X), named, None, fit.layout)
    series = read(X, "X", fit.layout)
    layout = fit.layout if series.ids is None else series.layout
    return Grouping(fit, series, _labels_of(fit, series), named, series.ids, layout)


def require_series(fit: Result) -> None:
    if fit.metric == PRECOMPUTED:
        raise ValueError(
            'This plot draws series, and a fit with metric="precomputed" has only their '
            "distances. Pass its labels and the series, as in plot.clusters(result.labels, series)."
        )


def _labels_of(fit: Result, series: Any) -> NDArray[np.int64]:
    """To predict can cost as much as to fit, so the training set is recognised by a sample."""
    labels = np.asarray(fit.labels)
    if len(series) == len(labels) > _CHECKED and fit.sizes.any():
        rows = np.sort(sample_by_cluster(labels, np.ones(len(labels)), _CHECKED).rows)
        sample = read(series[rows], "X", fit.layout)
        ids = [] if fit.ids is None or sample.ids is None else [fit.ids[rows], sample.ids]
        same_ids = all(format_id(a) == format_id(b) for a, b in zip(*ids, strict=True))
        if same_ids and np.array_equal(fit.predict(sample, progress=False), labels[rows]):
            return labels
    if is_lazy(series):
        from shapeclust.dask import predict

        return np.asarray(predict(fit, series))
    return fit.predict(series)


def _of_labels(given: Any, series: SeriesSet, names: Names) -> Grouping:
    labels, values = read_labels(given, series)
    return Grouping(None, series, labels, _named(names, values), series.ids, series.layout)


def _named(names: Names, labels: Sequence[Any]) -> list[str]:
    if len(labels) > MOST_CLUSTERS:
        raise ValueError(
            f"A picture holds at most {MOST_CLUSTERS} clusters, not {len(labels):,}. Fit fewer, or "
            "pass plain labels in which those to leave out are -1."
        )
    defaults = {label: label if isinstance(label, str) else f"Cluster {label}" for label in labels}
    if names is None:
        return list(defaults.values())
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise TypeError(f"names: must be a list of names, or a dict by label, got {names!r}.")
    if hasattr(names, "items"):
        given = dict(names.items())
        if unknown := [label for label in given if label not in defaults and label != -1]:
            raise ValueError(f"names: there is no cluster with the label {unknown[0]!r}.")
        return [str(given.get(label, name)) for label, name in defaults.items()]
    if len(listed := list(map(str, names))) != len(labels):
        raise ValueError(f"names: has {len(listed)} names for {counted(len(labels), 'cluster')}.")
    return listed
