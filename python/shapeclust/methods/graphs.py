"""What `consensus` and `sbd_spectral` share: both cut the neighbour graphs of a sample."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.methods.method import Method
from shapeclust.methods.nearest_member import NearestMemberResult, support_of
from shapeclust.options import control
from shapeclust.results import Centres
from shapeclust.series import SeriesSet
from shapeclust.storage import rules


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GraphResult(NearestMemberResult):
    """A clustering without centres, which keeps a labelled sample of its series to predict by.

    Attributes:
        support_indices: The position in `X` of each series of the sample, in rising order.
    """

    support_indices: NDArray[np.int64]
    _support: SeriesSet
    _rule: NDArray[np.float64] | None
    """The weight of each view's vote, or a row of regression coefficients for each cluster. Without
    either, as in a file of format 1, a series gets the label of the nearest one in the sample."""

    def predict(
        self, X: Any, *, n_threads: int | None = None, progress: bool | None = None
    ) -> NDArray[np.int64]:
        """The labels of new series. On the training data they are `labels`."""
        if self._rule is None:
            return super().predict(X, n_threads=n_threads, progress=progress)
        return self._in_blocks(self._model.predict, X, control(n_threads, progress))

    @property
    @abstractmethod
    def _recipe(self) -> Any:
        """What tells the core which views to take."""

    @property
    def _support_rows(self) -> NDArray[np.int64]:
        return self.support_indices

    @cached_property
    def _model(self) -> _core.Model:
        if self._rule is None:
            return self._model_of(Centres("member", self._support, self.support_indices))
        labels, seed = self.labels[self.support_indices], self.params["seed"]
        return _core.consensus_model(self._support, labels, self._recipe, self._rule, seed)

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        def is_sample(rows: Any) -> bool:
            in_range = rules.bounded("int64", [None], low=0, high=fit.n - 1)(rows)
            rising = in_range and len(rows) and (np.diff(rows) > 0).all()
            return bool(rising and np.isin(fit.representatives[fit.sizes > 0], rows).all())

        yield "representatives", rules.members(fit)
        yield "support_indices", is_sample
        yield "_support", rules.series(size := len(fit.support_indices))
        votes = rules.bounded("float64", [None], low=0, high=1)
        coefficients = rules.bounded("float64", [None, size], low=-size, high=size)
        yield "_rule", rules.optional(votes, coefficients)


_Fit = TypeVar("_Fit", bound=GraphResult)


class GraphMethod(Method[_Fit]):
    def _cut_graphs(self, recipe: Any, params: dict[str, Any]) -> dict[str, Any]:
        fit = _core.consensus(self.series, self.prepared, recipe, params, self.control)
        missing = params["n_clusters"] - len(fit["representatives"])
        # If all series are constant, none is drawn. Nothing is nearest to the first.
        rows = fit["support_indices"] if len(fit["support_indices"]) else np.zeros(1, np.int64)
        return fit | {
            "representatives": np.pad(fit["representatives"], (0, missing), constant_values=-1),
            "support_indices": rows,
            "_support": support_of(self.series[rows]),
        }
