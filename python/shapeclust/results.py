"""What a fit returns: frozen records that also apply the fit to new series.

Each method's own result is in its file under `methods/`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.frames import make_frame
from shapeclust.ids import Ids, format_id
from shapeclust.matrices import read_distances_to
from shapeclust.metrics import PRECOMPUTED, Metric
from shapeclust.options import Control, control
from shapeclust.reading import read, read_blocks
from shapeclust.reading.lazy import read_lazy_blocks
from shapeclust.reports.blocks import members_of, parts_of
from shapeclust.reports.findings import Findings, examine
from shapeclust.reports.limits import limits_of
from shapeclust.reports.tables import report_of, summary_of
from shapeclust.series import Layout, SeriesSet
from shapeclust.storage import rules
from shapeclust.storage.format import save

_ROUNDING = 1e-9
"""Distances that differ by less than this share of their scale count as equal."""

_MOST_COPIED = 1 << 22
"""The samples that are copied at a time."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelled:
    """A label for each series.

    Attributes:
        labels: The cluster of each series. Where series are z-normalised, a constant one has no
            shape and gets -1.
        ids: The ids of the series, or `None` if the input had none.
        layout: How the series were read.
        metric: What the series were compared by, with all that it learnt from the training set.
    """

    labels: NDArray[np.int64]
    ids: Ids | None
    layout: Layout
    metric: Metric

    def __post_init__(self) -> None:
        for value in self._state().values():
            _make_read_only(value)

    def to_frame(self) -> Any:
        """A row a series: ids, label and, where they exist, distance and shift.

        The table is in the library that the input came in, or else in pandas.

        >>> X = {"up": [1, 2, 3], "down": [3, 2, 1], "steep": [10, 20, 30]}
        >>> list(sc.kshape_fd(X, 2).to_frame().columns)
        ['id', 'label', 'distance', 'shift']
        """
        names = {"label": "labels", "distance": "distances"}
        names |= {"shift": "shifts"} if self.metric.has_shifts else {}
        state = self._state()
        columns = {
            name: np.asarray(state[field]) for name, field in names.items() if field in state
        }
        return make_frame(columns, self.ids, self.layout)

    def _state(self) -> dict[str, Any]:
        """The fields, without the models that are built on first use."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in self._state().items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _plain(value) for name, value in state.items()})
        self.__post_init__()


def is_lazy(X: Any) -> bool:
    """Whether `X` is a Dask array, which may be too large to read whole."""
    return hasattr(X, "__dask_graph__") and hasattr(X, "chunks")


def _plain(value: Any) -> Any:
    """A value that pickles on its own, and that the core can read once it is unpickled.

    A lazy array's graph would need its cluster, and an unpickled buffer can lie at any offset.
    """
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray) and not value.flags.aligned:
        return value.copy()
    return np.asarray(value) if is_lazy(value) else value


def _make_read_only(value: object) -> None:
    array = value.values if isinstance(value, SeriesSet) else value
    if isinstance(array, np.ndarray):
        array.flags.writeable = False


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assignment(Labelled):
    """New series matched to the centres of a fit.

    Attributes:
        distances: Each series' distance to its centre.
        shifts: The delay that lines each series up with its centre; 0 for a metric without shifts.

    >>> result = sc.kmedoids([[0, 0, 1, 0, 0]], 1)
    >>> found = result.assign({"early": [0, 1, 0, 0, 0]})
    >>> found.ids.tolist(), found.labels.tolist(), found.shifts.tolist()
    (['early'], [0], [1])
    """

    distances: NDArray[np.float64]
    shifts: NDArray[np.int64]

    def __repr__(self) -> str:
        return f"Assignment({len(self.labels)} series)"


class Centres(NamedTuple):
    """The series that stand for the clusters, one for each.

    Attributes:
        kind: What to call one: `"centroid"`, `"medoid"` or `"representative"`.
        series: `None` if the fit had only a matrix of distances.
        rows: Their positions among the training series, if they are members. Members are as they
            were given, and other centres are in the metric's own units.
    """

    kind: str
    series: SeriesSet | None
    rows: NDArray[np.int64] | None = None

    def measure(
        self, series: SeriesSet, labels: NDArray[np.int64], metric: Metric, how: Control
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Each series' distance to the centre that its label names, and its shift; 0 for -1."""
        assert self.series is not None
        distances, shifts = np.zeros(len(series)), np.zeros(len(series), np.int64)
        for rows, part in parts_of(series, -(-_MOST_COPIED * len(series) // series.values.size)):
            for cluster, members in enumerate(members_of(labels[rows], len(self.series))):
                if len(members):
                    model = _core.Model.of_centres(
                        self.series[[cluster]], metric, self.rows is None
                    )
                    found = model.assign(part[members], (how[0], False))
                    _, distances[rows][members], shifts[rows][members] = found
        return distances, shifts

    def spread(self, metric: Metric) -> float:
        """The range of their values in the metric's units, or 0 if they are no series."""
        if self.series is None:
            return 0.0
        series = self.series if self.rows is None else metric._scaled(self.series)
        return float(np.ptp(series.values, axis=0).max())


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
            _make_read_only(value)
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
        labels, weights = np.asarray(self.labels), _plain(self.params.get("sample_weight"))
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
        return _joined([block.lined_up(apply(block, how), X) for block in self._blocks(X, how)])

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


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartitionResult(Result):
    """The best of several restarts of a method that gives each series to its nearest centre.

    Attributes:
        distances: Each series' distance to its cluster.
        inertia: The weighted sum of what the method minimises, without trimmed and constant series.
        n_iter: The iterations of the winning restart.
        converged: Whether it stopped before `max_iter` stopped it.
        best_restart: Its number. `seed=seed + best_restart, n_init=1` replays it.
    """

    distances: NDArray[np.float64]
    inertia: float
    n_iter: int
    converged: bool
    best_restart: int

    def transform(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.float64]:
        """The `(n, k)` distances from each series to each cluster.

        >>> result = sc.kmeans([[0, 0], [9, 12]], 2, sc.Euclidean(normalize=None))
        >>> np.sort(result.transform([[3, 4]])).round(6).tolist()
        [[5.0, 10.0]]
        """
        return self._in_blocks(self._model.transform, X, control(n_threads, progress))

    def assign(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> Assignment:
        """The label, distance and shift of each new series.

        >>> result = sc.kmedoids([[0, 0, 1, 0, 0]], 1)
        >>> result.assign([[0, 1, 0, 0, 0], [0, 0, 0, 1, 0]]).shifts.tolist()
        [1, -1]
        """
        how, parts = control(n_threads, progress), []
        for series in self._blocks(X, how):
            parts.append(self._centres_model.assign(series, how))
        labels, distances, shifts = map(_joined, zip(*parts, strict=True))
        described: dict[str, Any] = {
            "ids": series.ids,
            "layout": series.layout,
            "metric": self.metric,
        }
        return Assignment(labels=labels, distances=distances, shifts=shifts, **described)

    def align(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.float64]:
        """The series moved onto their centres, in their own units, with NaN where nothing landed.

        Rows are as long as the centres. `np.nanmean` of a cluster's rows is its typical profile.

        >>> result = sc.kmedoids([[0, 0, 1, 0, 0]], 1)
        >>> result.align([[5, 9, 5, 5, 5]]).tolist()
        [[nan, 5.0, 9.0, 5.0, 5.0]]
        """
        if not self.metric.has_shifts:
            raise ValueError(f"align moves series by their shifts, and {self.metric!r} has none.")
        series = self._read(X)
        aligned = self._centres_model.align(series, control(n_threads, progress))
        return series.lined_up(series.layout.shaped(aligned, len(series)), X)

    @property
    def _training_distances(self) -> NDArray[np.float64]:
        return np.asarray(self.distances)

    def _costs(self, distances: NDArray[np.float64]) -> NDArray[np.float64]:
        """What series at these distances add to the inertia."""
        return distances

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        yield from super()._stored(fit)
        yield "distances", rules.bounded("float64", [fit.n], low=0)
        yield "inertia", rules.real()
        yield "n_iter", rules.whole()
        yield "converged", rules.of_type(bool)
        yield "best_restart", rules.whole()

    def _facts(self) -> list[str]:
        ending = [] if self.converged else ["not converged"]
        return [*super()._facts(), f"inertia={self.inertia:.6g}", *ending]
