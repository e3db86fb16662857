"""What the results of all methods can do."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.ids import format_id
from shapeclust.matrices import read_distances_to
from shapeclust.metrics import PRECOMPUTED
from shapeclust.options import Control, control
from shapeclust.reading import read, read_blocks
from shapeclust.reading.lazy import is_lazy, read_lazy_blocks
from shapeclust.reports.findings import Findings, examine
from shapeclust.reports.limits import limits_of
from shapeclust.reports.tables import report_of, summary_of
from shapeclust.results.centres import Centres
from shapeclust.results.labelled import Labelled, make_read_only, plain
from shapeclust.series import SeriesSet
from shapeclust.storage import rules
from shapeclust.storage.format import save

_ROUNDING = 1e-9
"""Distances that differ by less than this share of their scale count as equal."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Labelled):
    """A clustering. It reads new series as it read its training series.

    Attributes:
        sizes: The number of series in each cluster.
        params: The options of the fit.
    """

    sizes: NDArray[np.int64]
    params: Mapping[str, Any]
    _method: Any
    """The class of the `Method` that made it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for value in self.params.values():
            make_read_only(value)
        object.__setattr__(self, "params", MappingProxyType(dict(self.params)))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_method": self._method.portable()}

    def predict(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.int64]:
        """The labels of new series. On the training data they are `labels`.

        A row of a table or an array that reading drops for its gaps has the label -1.
        After a fit with `metric="precomputed"`, `X` holds their distances to the training series.

        >>> result = sc.kshape_fd([[1, 2, 3], [3, 2, 1]], 2)
        >>> rising, falling = result.labels
        >>> result.predict([[90, 80, 70], [0, 5, 10]]).tolist() == [falling, rising]
        True
        """
        return self._in_blocks(self._predict, X, control(n_threads, progress))

    def report(self, X: Any, *, n_threads: int | None = None, progress: bool | None = None) -> Any:
        """A table with a row for each series of `X`, which may be the training data or new.

        After the ids come its `label`, its `distance` to that cluster's centre or representative,
        the `runner_up` cluster, its `silhouette` within `X` (an estimate above 2,000 series), the
        share of it that was `filled` in, and whether it is `unusual`: more than three interquartile
        ranges above the upper quartile of the distances of the cluster's training members.

        >>> import shapeclust as sc
        >>> X, _ = sc.datasets.make_cbf(90)
        >>> zigzag = np.arange(128) % 2
        >>> sc.kshape_fd(X, 3).report([X[0], X[1], zigzag])["unusual"].tolist()
        [False, False, True]
        """
        return report_of(self, X, control(n_threads, progress))

    def summary(self, X: Any, *, n_threads: int | None = None, progress: bool | None = None) -> Any:
        """A table with a row for each cluster, which describes its members among the series of `X`.

        It has the `label`, `size`, `share` and mean `silhouette`, the id of the `typical` member
        (the nearest to the centre), and the medians of the members' `level` (mean) and `amplitude`
        (standard deviation) in each channel and, where there are shifts, of their size, `shift`.

        >>> import shapeclust as sc
        >>> X = {"a": [0, 2], "b": [1, 3], "c": [2, 4], "d": [50, 10]}
        >>> summary = sc.kmedoids(X, 2, sc.Euclidean(normalize=None)).summary(X)
        >>> summary[["size", "typical", "level", "amplitude"]]
           size typical  level  amplitude
        0     3       b    2.0        1.0
        1     1       d   30.0       20.0
        """
        return summary_of(self, X, control(n_threads, progress))

    def refit(
        self,
        X: Any,
        *,
        sample_weight: Any = None,
        n_threads: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """A new fit of other series by the same method and options, numbered as this one is.

        It starts from this fit's centres where the method has them. Otherwise each new cluster
        takes the number that this fit predicts for its members, as far as that is possible.

        Args:
            sample_weight: For the new series. Those of this fit are not used again.

        >>> import shapeclust as sc
        >>> result = sc.hierarchical([[0], [1], [10], [11]], 2, sc.Euclidean(normalize=None))
        >>> result.refit([[12], [13], [2], [3]]).labels
        array([1, 1, 0, 0])
        """
        if self.metric == PRECOMPUTED:
            raise ValueError(
                "refit needs series, to compare new clusters with old ones, and a fit with "
                'metric="precomputed" has only their distances. Fit the new matrix afresh.'
            )
        if sample_weight is not None and "sample_weight" not in self.params:
            raise TypeError(f"sample_weight: a {type(self).__name__} takes no weights.")
        changed = {"sample_weight": sample_weight, "n_threads": n_threads, "progress": progress}
        result: Self = self._method.refit(self, X, {**self.params, **changed})
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to one `.npz` file at `path`, atomically. `shapeclust.load` reads it.

        The file holds the ids and labels, and any training series that `predict` needs.

        >>> sc.kshape_fd([[1, 2, 3], [3, 2, 1]], 2).save("model.npz")
        >>> sc.load("model.npz").sizes.tolist()
        [1, 1]
        """
        save(self.__getstate__(), path)

    @property
    def _centres(self) -> Centres | None:
        return None

    @cached_property
    def _model(self) -> _core.Model:
        """What `predict` runs."""
        return self._centres_model

    def _predict(self, series: SeriesSet, how: Control) -> NDArray[np.int64]:
        return self._model.predict(series, how)

    def _findings(self, X: Any, how: Control) -> Findings:
        """The columns of `report`, as arrays."""
        return examine(self, X, how)

    def _to_centres(self, series: SeriesSet, how: Control) -> NDArray[np.float64]:
        """The distance from each series to each cluster's centre, be that a series or not."""
        model = self._model if self._centres is None else self._centres_model
        return model.transform(series, how)

    def _to_own_centres(
        self, series: SeriesSet, labels: NDArray[np.int64], how: Control
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Each series' distance to the centre that its label names, and its shift."""
        assert self._centres is not None
        return self._centres.measure(series, labels, self.metric, how)

    @property
    def _training_distances(self) -> NDArray[np.float64] | None:
        """From each training series to its own centre, if the result has them."""
        return None

    @property
    def _training_limits(self) -> NDArray[np.float64] | None:
        """The limit that each cluster's training members set."""
        if (distances := self._training_distances) is None:
            return None
        labels, weights = np.asarray(self.labels), plain(self.params.get("sample_weight"))
        return limits_of(labels, distances, weights, len(self.sizes))

    @cached_property
    def _limits(self) -> NDArray[np.float64] | None:
        """For each cluster, the distance above which a series is unusual."""
        if (limits := self._training_limits) is None:
            return None
        # Among copies of one shape the limit is 0, and rounding alone must not exceed it.
        centres, unit = self._centres, 1.0
        if centres is not None and not self.metric.is_half_squared:
            unit = centres.spread(self.metric)
        return limits + _ROUNDING * np.maximum(limits, unit)

    @cached_property
    def _centres_model(self) -> _core.Model:
        if self._centres is None:
            raise ValueError(
                f"A {type(self).__name__} has no centres that are series. For the labels of new "
                "series use predict, and for their distances transform or report."
            )
        return self._model_of(self._centres)

    def _model_of(self, centres: Centres) -> _core.Model:
        if centres.series is not None:
            return _core.Model.of_centres(centres.series, self.metric, centres.rows is None)
        assert centres.rows is not None
        return _core.Model.of_columns(centres.rows.clip(min=0), len(self.labels))

    def _padded_centres(self, kind: str, padded: Any, rows: Any = None) -> Centres:
        """Centres from an array of them, in which short ones end in NaN."""
        if padded is None:
            return Centres(kind, None, rows)
        return Centres(
            kind, read(padded, "centres", replace(self.layout.bare, resample=None)), rows
        )

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        """Each field that a file holds beyond those of all results, and what it must be.

        `fit` has the fields that came before.
        """
        if "sample_weight" in fit.method.options:
            yield "params.sample_weight", rules.optional(rules.bounded("float64", [fit.n], low=0))

    def _read(self, X: Any, how: Control = (None, False)) -> SeriesSet:
        """New series, or their distances to the training series, all at once."""
        if self.metric == PRECOMPUTED:
            return read_distances_to(X, "X", len(self.labels), self.ids, how)
        return read(X, "X", self.layout)

    def _blocks(self, X: Any, how: Control) -> Iterator[SeriesSet]:
        if self.metric == PRECOMPUTED:
            return iter([self._read(X, how)])
        # Other reading options may drop series or cut them up, which takes the whole array.
        if is_lazy(X) and not hasattr(X, "dims") and X.ndim > 1 and not self.layout.options:
            return read_lazy_blocks(X, "X", self.layout)
        return read_blocks(X, "X", self.layout)

    def _in_blocks(
        self, apply: Callable[[SeriesSet, Control], NDArray[Any]], X: Any, how: Control
    ) -> NDArray[Any]:
        return joined([block.lined_up(apply(block, how), X) for block in self._blocks(X, how)])

    def _training_series(self, X: Any, rows: NDArray[np.int64]) -> SeriesSet:
        """Some rows of `X`, which must be the series of the fit."""
        series = X if is_lazy(X) else read(X, "X", replace(self.layout, resample=None))
        advice = "Pass the series that the result was fitted to, in the same order."
        if len(series) != len(self.labels):
            raise ValueError(f"X has {len(series)} series, not {len(self.labels)}. {advice}")
        sample = read(series[rows], "X", self.layout)
        if self.ids is not None and sample.ids is not None:
            for index, key in enumerate(self.ids[rows]):
                if format_id(key) != format_id(sample.ids[index]):
                    found = sample.describe(index)
                    raise ValueError(f"X has {found} in place of {format_id(key)}. {advice}")
        return sample

    def _facts(self) -> list[str]:
        sizes = ", ".join(map(str, self.sizes[:8])) + (", ..." if len(self.sizes) > 8 else "")
        return [f"{len(self.labels)} series", f"n_clusters={len(self.sizes)}", f"sizes=[{sizes}]"]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._facts())})"


def joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
