"""Clustering by the neighbours that local patterns, quantiles of intervals and SBD find."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from shapeclust.methods.graphs import GraphMethod, GraphResult
from shapeclust.methods.method import Options
from shapeclust.metrics import SBD, Euclidean, Metric, Normalize, normalize_of
from shapeclust.storage import rules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConsensusResult(GraphResult):
    """The result of `consensus`.

    Attributes:
        representatives: The position in `X` of a central series of each cluster, or -1 for a
            cluster that is empty.
        support_indices: The positions of the sample that it keeps, to label new series by.

    >>> X, _ = sc.datasets.make_cbf(60)
    >>> result = sc.consensus(X, 3)
    >>> X[result.representatives].shape
    (3, 128)
    """

    _scaling: Euclidean
    """How series are normalised, with the scales that `"channel"` has learnt."""

    @property
    def _recipe(self) -> Any:
        return self._scaling

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        normalize = fit.params["normalize"]

        def is_scaling(value: Any) -> bool:
            matches = isinstance(value, Euclidean) and value == Euclidean(normalize=normalize)
            return matches and (value.scales is not None) == (normalize == "channel")

        yield from super()._stored(fit)
        yield "_scaling", is_scaling


class Consensus(GraphMethod[ConsensusResult]):
    name = "consensus"
    result = ConsensusResult
    options: ClassVar[Options] = {"normalize": normalize_of}

    @classmethod
    def metric_from(cls, params: Mapping[str, Any]) -> Metric:
        return SBD()

    @cached_property
    def _scaling(self) -> Euclidean:
        return Euclidean(normalize=self.params["normalize"])._learn(self.series, None, self.control)

    def _fit(self, params: dict[str, Any]) -> dict[str, Any]:
        return self._cut_graphs(self._scaling, params) | {"_scaling": self._scaling}


def consensus(
    X: Any,
    n_clusters: int,
    *,
    normalize: Normalize = "series",
    seed: int = 0,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> ConsensusResult:
    """Cluster series by their local patterns, the values in their parts, and their whole shape.

    These are the most accurate labels that the package has. It draws neighbour graphs on a sample
    of 1,500 series, or 30 a cluster if that is more, and labels the others from it. So time is
    linear in the number of series, and a class under 1% of a large set may be missed. There are no
    centroids and no shift options: for those, see `kshape_fd` and `sbd_spectral`.

    Args:
        X: The series, in any form that `as_series` reads. Their lengths may differ.
        n_clusters: The number of clusters.
        normalize: `"series"` z-normalises each series and channel, so that shape alone counts, and
            a constant series gets the label -1. `"channel"` z-normalises each channel over the
            whole set, so that level and amplitude count too. `"center"` takes away each series'
            mean, and `None` does nothing.
        seed: Chooses the sample, the patterns and the starts of k-means.
        n_threads: The number of threads, which changes no label. By default, all cores.
        progress: Whether to show a bar. By default, a long call in a terminal or notebook does.

    >>> import shapeclust as sc
    >>> X, kinds = sc.datasets.make_cbf(150)
    >>> result = sc.consensus(X, 3)
    >>> sorted(kinds[result.representatives].tolist())
    [0, 1, 2]
    """
    return Consensus.call(locals())
