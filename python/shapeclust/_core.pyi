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
_Trials: TypeAlias = Sequence[tuple[int, int]]

VERSION: str

def z_normalize(x: SeriesSet, shared_scale: bool, control: _Control) -> _Floats: ...
def ncc(x: SeriesSet, y: SeriesSet, normalization: str, shared_scale: bool) -> _Floats: ...
def sbd(x: SeriesSet, y: SeriesSet, options: _Params) -> tuple[float, int]: ...
def sbd_distance_matrix(
    x: SeriesSet, y: SeriesSet | None, options: _Params, control: _Control
) -> _Floats: ...
def sbd_neighbors(
    x: SeriesSet, n_neighbors: int, queries: SeriesSet | None, options: _Params, control: _Control
) -> tuple[_Floats, _Ints]: ...
def shape_extraction(
    x: SeriesSet,
    reference: SeriesSet | None,
    sample_weight: _Floats | None,
    options: _Params,
    control: _Control,
) -> _Floats: ...
def sigma_gak(x: SeriesSet, control: _Control) -> float: ...
def gak_gram_matrix(
    x: SeriesSet, y: SeriesSet | None, sigma: float, control: _Control
) -> tuple[_Floats, tuple[float, float] | None]: ...
def kshape(
    x: SeriesSet,
    trials: _Trials,
    params: _Params,
    init: SeriesSet | None,
    sample_weight: _Floats | None,
    control: _Control,
) -> list[dict[str, Any]]: ...
def kmedoids(
    x: SeriesSet, trials: _Trials, params: _Params, sample_weight: _Floats | None, control: _Control
) -> list[dict[str, Any]]: ...
def kernel_kmeans(
    x: SeriesSet,
    trials: _Trials,
    params: _Params,
    init: _Ints | None,
    sample_weight: _Floats | None,
    control: _Control,
) -> list[dict[str, Any]]: ...

@final
class SbdModel:
    def __new__(cls, centres: SeriesSet, options: _Params) -> SbdModel: ...
    def predict(self, x: SeriesSet, control: _Control) -> _Ints: ...
    def assign(self, x: SeriesSet, control: _Control) -> tuple[_Ints, _Floats, _Ints]: ...
    def transform(self, x: SeriesSet, control: _Control) -> _Floats: ...
    def align(self, x: SeriesSet, control: _Control) -> _Floats: ...

@final
class KernelModel:
    def __new__(
        cls,
        support: SeriesSet,
        sigma: float,
        coefficients: _Floats,
        within: _Floats,
        support_labels: _Ints | None,
    ) -> KernelModel: ...
    def predict(self, x: SeriesSet, control: _Control) -> _Ints: ...
    def transform(self, x: SeriesSet, control: _Control) -> _Floats: ...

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
    trial: tuple[int, int],
    params: _Params,
    init: SeriesSet | None,
    progress: bool | None,
) -> dict[str, Any]: ...
