"""What a fit returns: frozen records that also apply the fit to new series."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.frames import make_frame
from shapeclust.ids import Ids, format_id
from shapeclust.options import control
from shapeclust.reading import read
from shapeclust.series import Layout, SeriesSet


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelled:
    """A label for each series.

    Attributes:
        labels: The cluster of each series. By SBD, a constant series has no shape and gets -1.
        ids: The ids of the series, or `None` if the input had none.
        layout: How the series were read.
    """

    labels: NDArray[np.int64]
    ids: Ids | None
    layout: Layout

    _columns: ClassVar[Mapping[str, str]] = {"label": "labels"}

    def __post_init__(self) -> None:
        for value in self._state().values():
            _make_read_only(value)

    def to_frame(self) -> Any:
        """A row a series: ids, label and, where they exist, distance and shift.

        The table is in the library that the input came in, or else in pandas.
        """
        columns = {name: np.asarray(getattr(self, field)) for name, field in self._columns.items()}
        return make_frame(columns, self.ids, self.layout)

    def _state(self) -> dict[str, Any]:
        """The fields, without the models that are built on first use."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in self._state().items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()


def is_lazy(X: Any) -> bool:
    """Whether `X` is a Dask array, which may be too large to read whole."""
    return hasattr(X, "__dask_graph__") and hasattr(X, "chunks")


def _plain(value: Any) -> Any:
    """A value that pickles on its own. A lazy array's graph would need its cluster and its data."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return np.asarray(value) if hasattr(value, "__dask_graph__") else value


def _make_read_only(value: object) -> None:
    array = value.values if isinstance(value, SeriesSet) else value
    if isinstance(array, np.ndarray):
        array.flags.writeable = False


_ALIGNED_COLUMNS = {"label": "labels", "distance": "distances", "shift": "shifts"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assignment(Labelled):
    """New series matched to the centres of a fit.

    Attributes:
        distances: Each series' SBD to its centre.
        shifts: The delay that lines each series up with its centre.
    """

    distances: NDArray[np.float64]
    shifts: NDArray[np.int64]

    _columns = _ALIGNED_COLUMNS

    def __repr__(self) -> str:
        return f"Assignment({len(self.labels)} series)"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Labelled, ABC):
    """A clustering. It reads new series as it read its training series.

    Attributes:
        sizes: The number of series in each cluster.
        params: The options of the fit.
    """

    sizes: NDArray[np.int64]
    params: Mapping[str, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        for value in self.params.values():
            _make_read_only(value)
        object.__setattr__(self, "params", MappingProxyType(dict(self.params)))

    @abstractmethod
    def predict(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.int64]:
        """The labels of new series, of any length. On the training data they are `labels`."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to one `.npz` file at `path`, atomically. `shapeclust.load` reads it.

        The file holds the ids and, for kernel k-means and spectral clustering, the training series.
        """
        from shapeclust.storage import save  # It imports every kind of result.

        save(self, path)

    @property
    def _sbd_options(self) -> dict[str, Any]:
        return {name: self.params[name] for name in ("max_shift", "circular", "shared_scale")}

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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartitionResult(Result):
    """The best of several restarts of a method that gives each series to its nearest centre.

    Attributes:
        distances: Each series' distance to its cluster.
        inertia: The weighted sum of the distances, without trimmed and constant series.
        n_iter: The iterations of the winning restart.
        converged: Whether it stopped before `max_iter` stopped it.
        best_restart: Its number. `seed=seed + best_restart, n_init=1` replays it.
    """

    distances: NDArray[np.float64]
    inertia: float
    n_iter: int
    converged: bool
    best_restart: int

    @property
    @abstractmethod
    def _model(self) -> _core.SbdModel | _core.KernelModel: ...

    def predict(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.int64]:
        return self._model.predict(read(X, "X", self.layout), control(n_threads, progress))

    def transform(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.float64]:
        """The `(n, k)` distances from each series to each cluster."""
        return self._model.transform(read(X, "X", self.layout), control(n_threads, progress))

    def _facts(self) -> list[str]:
        ending = [] if self.converged else ["not converged"]
        return [*super()._facts(), f"inertia={self.inertia:.6g}", *ending]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CentredResult(PartitionResult):
    """A clustering by SBD around centres that are series themselves.

    Attributes:
        shifts: The delay that lines each series up with its centre: `sbd(centre, X[i]).shift`.
    """

    shifts: NDArray[np.int64]

    _columns = _ALIGNED_COLUMNS

    @property
    @abstractmethod
    def _centres(self) -> NDArray[np.float64]: ...

    @cached_property
    def _model(self) -> _core.SbdModel:
        centres = read(self._centres, "centres", replace(self.layout, resample=None))
        return _core.SbdModel(centres, self.params)

    def assign(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> Assignment:
        """The label, distance and shift of each new series."""
        series = read(X, "X", self.layout)
        labels, distances, shifts = self._model.assign(series, control(n_threads, progress))
        return Assignment(
            labels=labels, distances=distances, shifts=shifts, ids=series.ids, layout=series.layout
        )

    def align(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.float64]:
        """The series moved onto their centres, in their own units, with NaN where nothing landed.

        Rows are as long as the centres. `np.nanmean` of a cluster's rows is its typical profile.
        """
        series = read(X, "X", self.layout)
        aligned = self._model.align(series, control(n_threads, progress))
        return series.layout.shaped(aligned, len(series))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KShapeResult(CentredResult):
    """The result of `kshape_fd`.

    Attributes:
        centroids: The z-normalised shapes: `(k, length)`, or `(k, length, channels)`.
    """

    centroids: NDArray[np.float64]

    @property
    def _centres(self) -> NDArray[np.float64]:
        return self.centroids


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KMedoidsResult(CentredResult):
    """The result of `sbd_kmedoids`.

    Attributes:
        medoid_indices: The position in `X` of each cluster's centre.
        medoids: Those series as they were given. Shorter ones end in NaN.
    """

    medoid_indices: NDArray[np.int64]
    medoids: NDArray[np.float64]

    @property
    def _centres(self) -> NDArray[np.float64]:
        return self.medoids


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KernelKmeansResult(PartitionResult):
    """The result of `kernel_kmeans_fd`. Distances are squared, in the kernel's feature space.

    Its clusters have no centres that are series. To predict, it keeps a copy of the training
    series or, with `n_landmarks`, of the landmarks.

    Attributes:
        sigma: The bandwidth of the kernel.
    """

    sigma: float
    _support: SeriesSet
    _coefficients: NDArray[np.float64]
    _within: NDArray[np.float64]

    _columns: ClassVar[Mapping[str, str]] = {"label": "labels", "distance": "distances"}

    @cached_property
    def _model(self) -> _core.KernelModel:
        labels = self.labels if self.params["n_landmarks"] is None else None
        return _core.KernelModel(
            self._support, self.sigma, self._coefficients, self._within, labels
        )
