from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from shapeclust.dask.survey import Survey
from shapeclust.series import SeriesSet

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Control: TypeAlias = tuple[int | None, bool | None]
_Params: TypeAlias = Mapping[str, Any]

class _Metric(Protocol):
    @property
    def name(self) -> str: ...

VERSION: str

def z_normalize(x: SeriesSet, shared_scale: bool, control: _Control) -> _Floats: ...
def ncc(x: SeriesSet, y: SeriesSet, normalization: str, shared_scale: bool) -> _Floats: ...
def sbd(x: SeriesSet, y: SeriesSet, options: _Params) -> tuple[float, int]: ...
def distance_matrix(
    x: SeriesSet, y: SeriesSet | None, metric: _Metric, are_single: bool, control: _Control
) -> _Floats: ...
def condensed_matrix(x: SeriesSet, metric: _Metric, control: _Control) -> _Floats: ...
def merge_medoids(condensed: _Floats, merges: _Ints, control: _Control) -> _Ints: ...
def neighbors(
    x: SeriesSet, n_neighbors: int, queries: SeriesSet | None, metric: _Metric, control: _Control
) -> tuple[_Floats, _Ints]: ...
def silhouettes(
    x: SeriesSet,
    labellings: Sequence[_Ints],
    queries: _Ints,
    reference: tuple[_Ints, _Floats],
    metric: _Metric,
    control: _Control,
) -> list[_Floats]: ...
def check_distances(x: SeriesSet, is_queries: bool, symmetric: bool, control: _Control) -> None: ...
def have_shape(x: SeriesSet, metric: _Metric, control: _Control) -> NDArray[np.bool_]: ...
def scale(x: SeriesSet, scaling: _Metric, control: _Control) -> _Floats: ...
def channel_scales(
    x: SeriesSet, sample_weight: _Floats | None, control: _Control
) -> list[tuple[float, float]]: ...
def check_weights(weights: _Floats, n_series: int) -> None: ...
def priority_sample(weights: _Floats, size: int) -> tuple[_Ints, _Floats]: ...
def shape_extraction(
    x: SeriesSet,
    reference: SeriesSet | None,
    sample_weight: _Floats | None,
    options: _Params,
    control: _Control,
) -> _Floats: ...
def sigma_gak(x: SeriesSet, scaling: _Metric, counted: _Ints, control: _Control) -> float: ...
def gak_gram_matrix(
    x: SeriesSet, y: SeriesSet | None, sigma: float, control: _Control
) -> tuple[_Floats, tuple[float, float] | None]: ...

@final
class Prepared: ...

def kshape(
    x: SeriesSet,
    prepared: Prepared,
    params: _Params,
    init: SeriesSet | None,
    sample_weight: _Floats | None,
    control: _Control,
) -> dict[str, Any]: ...
def kmeans(
    x: SeriesSet,
    metric: _Metric,
    params: _Params,
    init: SeriesSet | None,
    sample_weight: _Floats | None,
    control: _Control,
) -> dict[str, Any]: ...
def kmedoids(
    x: SeriesSet,
    prepared: Prepared,
    metric: _Metric,
    params: _Params,
    sample_weight: _Floats | None,
    control: _Control,
) -> dict[str, Any]: ...
def kernel_kmeans(
    x: SeriesSet,
    prepared: Prepared,
    metric: _Metric,
    params: _Params,
    init: _Ints | None,
    sample_weight: _Floats | None,
    control: _Control,
) -> dict[str, Any]: ...

@final
class Model:
    @staticmethod
    def of_centres(centres: SeriesSet, metric: _Metric, normalized: bool) -> Model: ...
    @staticmethod
    def of_columns(columns: _Ints, n_columns: int) -> Model: ...
    @staticmethod
    def of_kernel(
        support: SeriesSet,
        sigma: float,
        scaling: _Metric,
        coefficients: _Floats,
        within: _Floats,
        support_labels: _Ints | None,
    ) -> Model: ...
    def predict(self, x: SeriesSet, control: _Control) -> _Ints: ...
    def assign(self, x: SeriesSet, control: _Control) -> tuple[_Ints, _Floats, _Ints]: ...
    def transform(self, x: SeriesSet, control: _Control) -> _Floats: ...
    def align(self, x: SeriesSet, control: _Control) -> _Floats: ...

@final
class Shard:
    def __new__(
        cls, x: SeriesSet, sample_weight: _Floats | None, options: _Params, frame: int | None
    ) -> Shard: ...
    @property
    def frame(self) -> int: ...
    @property
    def has_weight(self) -> bool: ...
    @property
    def n_counted(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    def start(self, first_rank: int) -> ShardState: ...
    def run(self, state: ShardState, message: bytes) -> tuple[ShardState, bytes]: ...
    @staticmethod
    def merge(message: bytes, replies: Sequence[bytes]) -> bytes: ...

@final
class ShardState:
    def __new__(cls, bytes: bytes) -> ShardState: ...

class _Blocks(Protocol):
    def restart(self) -> None: ...
    def exchange(self, message: bytes) -> Sequence[bytes]: ...

def kshape_remote(
    blocks: _Blocks,
    survey: Survey,
    params: _Params,
    init: SeriesSet | None,
    progress: bool | None,
) -> dict[str, Any]: ...
def consensus(
    x: SeriesSet, prepared: Prepared, recipe: Any, params: dict[str, Any], control: _Control
) -> dict[str, Any]: ...
def consensus_model(
    support: SeriesSet, labels: _Ints, recipe: Any, rule: _Floats, seed: int
) -> Model: ...
def quick_distance(x: object, y: object, metric: _Metric) -> float | None: ...
def dtw_path(x: SeriesSet, y: SeriesSet, metric: _Metric) -> _Ints: ...
def barycenter(
    x: SeriesSet,
    metric: _Metric,
    init: SeriesSet | None,
    sample_weight: _Floats | None,
    control: _Control,
) -> _Floats: ...
