"""k-Shape on a Dask array, on your own `dask.distributed` cluster.

The loop is that of the local fit. It runs on the client, and sends each pass to the blocks.
`reading` checks the arrays, `plan` cuts them into blocks, `block` is one of those on a worker,
`survey` sums up what they hold, `remote` carries the passes, `frozen` keeps a fit's labels, and
`labels` predicts lazily.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from shapeclust.extras import requires

with requires("dask"):
    import dask.array as da
    from distributed import Client, get_client

from shapeclust import _core
from shapeclust.dask.frozen import FrozenArray, joined
from shapeclust.dask.labels import predict_lazily
from shapeclust.dask.reading import read_lazily, weights_for
from shapeclust.dask.remote import RemoteBlocks
from shapeclust.diagnosis import warn_of_missing_clusters
from shapeclust.methods.kshape import KShape, KShapeResult, read_init
from shapeclust.methods.method import checked_count
from shapeclust.options import control, seed_of
from shapeclust.results import Result

__all__ = ["kshape_fd", "predict"]


def kshape_fd(
    X: da.Array,
    n_clusters: int,
    *,
    n_init: int = 10,
    max_iter: int = 100,
    tol: float = 1e-4,
    seed: int = 0,
    init: Any = "auto",
    trim: float = 0.0,
    max_shift: int | None = None,
    circular: bool = False,
    shared_scale: bool = False,
    channel_weights: Any = None,
    sample_weight: Any = None,
    client: Client | None = None,
    progress: bool | None = None,
) -> KShapeResult:
    """Cluster all the series of a Dask array as `shapeclust.kshape_fd` would, with its options.

    Only small samples of the series come to the client. The workers and the scheduler need the same
    version of shapeclust. If the series do not fit in the workers' memory, every pass reads them.

    Args:
        X: An `(n, length)` or `(n, length, channels)` Dask array, chunked in any way. Trailing NaN
            end a series. It must give the same values each time it is computed.
        sample_weight: A NumPy or Dask array with a non-negative weight for each series.
        client: By default the current one.

    Returns:
        A result whose `labels`, `distances` and `shifts` are read-only Dask arrays, chunked as the
        rows of `X`. The client holds their values, so they need neither `X` nor the cluster.

    Example:
        >>> import dask.array as da
        >>> from distributed import Client
        >>> X = da.from_array(sc.datasets.make_cbf(60)[0], chunks=20)
        >>> with Client(n_workers=1, host="127.0.0.1", dashboard_address=None):
        ...     result = sc.dask.kshape_fd(X, 3, n_init=1, max_iter=2)
        >>> result.labels.compute().shape
        (60,)
    """
    options = KShape.checked(locals())
    client, (_, progress) = _client_or_current(client), control(None, progress)
    with client.as_current():
        X, layout = read_lazily(X)
        weights = weights_for(sample_weight, len(X))
    params = {"n_clusters": checked_count(n_clusters, len(X)), "seed": seed_of(seed), **options}
    params["init"], centroids = read_init(init, layout)

    with closing(RemoteBlocks(client)) as blocks:
        survey = blocks.load(X, weights, params)
        fit = _core.kshape_remote(blocks, survey, params, centroids, progress)
        fit["centroids"] = layout.shaped(fit["centroids"], params["n_clusters"])
        unlabelled = KShapeResult(
            **fit,
            labels=np.empty(0, np.int64),
            distances=np.empty(0),
            shifts=np.empty(0, np.int64),
            ids=None,
            layout=layout,
            metric=KShape.metric_from(params),
            params={**params, "sample_weight": None},
            _method=_KShapeOnDask,
        )
        records = joined(blocks.assign(unlabelled), len(X))
    warn_of_missing_clusters(fit["sizes"])

    columns: dict[str, Any] = {
        name: FrozenArray.of(records[name], X.chunks[0]) for name in records.dtype.names or ()
    }
    as_read = columns.pop("weights", None)
    params["sample_weight"] = as_read if isinstance(weights, da.Array) else weights
    return replace(unlabelled, params=params, **columns)


class _KShapeOnDask(KShape):
    @classmethod
    def refit(cls, old: KShapeResult, X: Any, given: Mapping[str, Any]) -> KShapeResult:
        """A Dask array is fitted on the current client, and any other input locally."""
        if not isinstance(X, da.Array):
            return KShape.refit(old, X, given)
        length = read_lazily(X, old.layout)[0].shape[1]
        options = {name: value for name, value in given.items() if name != "n_threads"}
        options["init"] = old._centroids_of_length(length)
        return kshape_fd(X, **options)

    @classmethod
    def portable(cls) -> type[KShape]:
        return KShape


def predict(result: Result, X: da.Array) -> da.Array:
    """The labels of the series in `X`, as a lazy Dask array that is chunked as its rows.

    Args:
        result: The result of any fit, local or not.
        X: A Dask array, as for `kshape_fd`. Its series may have any length.

    Example:
        >>> import dask.array as da
        >>> X, _ = sc.datasets.make_cbf(60)
        >>> result = sc.kshape_fd(X, 3)
        >>> labels = sc.dask.predict(result, da.from_array(X, chunks=20))
        >>> np.array_equal(labels.compute(), result.labels)
        True
    """
    if not isinstance(result, Result):
        raise TypeError(f"result: must be the result of a fit, not {type(result).__name__}.")
    return predict_lazily(result, read_lazily(X, result.layout)[0])


def _client_or_current(client: Client | None) -> Client:
    if isinstance(client, Client):
        return client
    if client is not None:
        raise TypeError(f"client: must be a distributed.Client, not {type(client).__name__}.")
    try:
        return get_client()
    except ValueError:
        raise ValueError(
            "client: there is no Dask client. Start one with dask.distributed.Client(), or use "
            "shapeclust.kshape_fd on one machine."
        ) from None
