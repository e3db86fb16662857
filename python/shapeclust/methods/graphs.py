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
from shapeclust.methods.nearest_member import NearestMemberMethod, NearestMemberResult, support_of
from shapeclust.metrics import GREATEST_SBD
from shapeclust.options import Control
from shapeclust.reports.limits import limits_of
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
    _kept_limits: NDArray[np.float64] | None
    """Each cluster's limit for unusual series, in the order before any `refit` renumbered them.
    Keeping every series' distance would make the model grow with the set. Format 1 has none."""

    def _predict(self, series: SeriesSet, how: Control) -> NDArray[np.int64]:
        if self._rule is None:
            return super()._predict(series, how)
        found = self._model.predict(series, how)
        return found if self._numbers is None else np.append(self._numbers, -1)[found]

    @property
    def _training_limits(self) -> NDArray[np.float64] | None:
        if self._kept_limits is None or self._numbers is None:
            return self._kept_limits
        return self._kept_limits[np.argsort(self._numbers)]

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
        if self._numbers is not None:
            labels = np.append(np.argsort(self._numbers), -1)[labels]
        return _core.consensus_model(self._support, labels, self._recipe, self._rule, seed)

    @classmethod
    def _stored(cls, fit: rules.Stored) -> Iterator[tuple[str, rules.Rule]]:
        def is_sample(rows: Any) -> bool:
            in_range = rules.bounded("int64", [None], low=0, high=fit.n - 1)(rows)
            rising = in_range and len(rows) and (np.diff(rows) > 0).all()
            return bool(rising and np.isin(fit.representatives[fit.sizes > 0], rows).all())

        is_order = rules.bounded("int64", [fit.k], low=0, high=fit.k - 1)
        yield "representatives", rules.members(fit)
        yield "support_indices", is_sample
        yield "_support", rules.series(size := len(fit.support_indices))
        votes = rules.bounded("float64", [None], low=0, high=1)
        coefficients = rules.bounded("float64", [None, size], low=-1e6, high=1e6)
        yield "_rule", rules.optional(votes, coefficients)
        yield "_numbers", rules.optional(lambda order: is_order(order) and len(set(order)) == fit.k)
        yield "_kept_limits", rules.optional(rules.bounded("float64", [fit.k], low=0))


_Fit = TypeVar("_Fit", bound=GraphResult)


class GraphMethod(NearestMemberMethod[_Fit]):
    def _cut_graphs(self, recipe: Any, params: dict[str, Any]) -> dict[str, Any]:
        fit = _core.consensus(self.series, self.prepared, recipe, params, self.control)
        missing = params["n_clusters"] - len(fit["representatives"])
        # If all series are constant, the sample is empty. A model needs one series, so it keeps the
        # first, whose label is -1.
        rows = fit["support_indices"] if len(fit["support_indices"]) else np.zeros(1, np.int64)
        central = np.pad(fit["representatives"], (0, missing), constant_values=-1)
        centres = Centres("representative", self.series[central], central)
        distances, _ = centres.measure(self.series, fit["labels"], self.metric, self.control)
        limits = limits_of(fit["labels"], distances, None, len(central))
        return fit | {
            "representatives": central,
            "_kept_limits": limits.clip(max=GREATEST_SBD),
            "support_indices": rows,
            "_support": support_of(self.series[rows]),
        }
