"""Ways to compare series. Wherever `metric=` is taken, pass one of these objects or its name."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.options import (
    Check,
    Control,
    control,
    count,
    flag,
    non_negative,
    one_of,
    optional,
    optional_whole,
    positive,
    real,
)
from shapeclust.reading import read, require_one_origin
from shapeclust.series import SeriesSet
from shapeclust.weights import checked_weights

Normalize: TypeAlias = Literal["series", "channel", "center"] | None

_NAMED: dict[str, type[Metric]] = {}
_OPTIONS: dict[type[Metric], list[tuple[str, Any, Check]]] = {}

normalize_of = one_of("series", "channel", "center", None)


def channel_weights_of(name: str, value: Any) -> tuple[float, ...] | None:
    if value is None:
        return None
    # The names in a dict or a pandas `Series` would be ignored, and a set has no order.
    if isinstance(value, str | Set) or hasattr(value, "keys") or not isinstance(value, Iterable):
        raise TypeError(
            f"{name}: must be a list or an array with a number for each channel, in the order of "
            f"the channels, not {type(value).__name__}."
        )
    weights = tuple(real(name, w.item() if isinstance(w, np.generic) else w) for w in value)
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise ValueError(f"{name}: must be finite and 0 or more, and not all 0, got {weights}.")
    return weights


def _scales_of(name: str, value: Any) -> tuple[tuple[float, float], ...]:
    scales = tuple((real(name, mean), positive(name, deviation)) for mean, deviation in value)
    if not all(math.isfinite(mean) for mean, _ in scales):
        raise ValueError(f"{name}: must be finite, got {scales}.")
    return scales


def option(default: Any, check: Check, *, learnt: bool = False) -> Any:
    """A field of a metric. One that is `learnt` from data is left out of `repr` and `==`."""
    return field(default=default, metadata={"check": check}, repr=not learnt, compare=not learnt)


def _options_of(kind: type[Metric]) -> list[tuple[str, Any, Check]]:
    """Each field's name, default and check. Listing them anew would show in a small call."""
    if kind not in _OPTIONS:
        _OPTIONS[kind] = [(f.name, f.default, f.metadata["check"]) for f in fields(kind)]
    return _OPTIONS[kind]


@dataclass(frozen=True, repr=False)
class Metric:
    """What all metrics share.

    Attributes:
        channel_weights: What each channel is multiplied by, once it is normalised. 0 leaves it out.
    """

    name: ClassVar[str]
    has_shifts: ClassVar[bool] = False
    """Whether it moves a series as a whole, and reports by how much."""
    warps: ClassVar[bool] = False
    """Whether it matches samples along a warping path, and takes series of any lengths."""
    is_half_squared: ClassVar[bool] = False
    """Whether it behaves like half a squared Euclidean distance, and not like one."""

    _: KW_ONLY
    channel_weights: tuple[float, ...] | None = option(None, channel_weights_of)

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            _NAMED[cls.name] = cls

    def __post_init__(self) -> None:
        for name, default, check in _options_of(type(self)):
            if (value := getattr(self, name)) is not default:
                object.__setattr__(self, name, check(name, value))

    def __repr__(self) -> str:
        in_order = sorted(fields(self), key=lambda each: bool(each.kw_only))  # As they are passed.
        values = [(each, getattr(self, each.name)) for each in in_order if each.repr]
        shown = [f"{each.name}={value!r}" for each, value in values if value != each.default]
        return f"{type(self).__name__}({', '.join(shown)})"

    def fitted(self, X: Any, *, sample_weight: Any = None, n_threads: int | None = None) -> Self:
        """This metric with all that it learns from data taken from `X`, as a fit's `metric` is.

        >>> import shapeclust as sc
        >>> train = [[0, 1, 2, 3], [0, 10, 20, 30]]
        >>> metric = sc.Euclidean(normalize="channel").fitted(train)
        >>> sc.distance_matrix([[0, 1, 2, 3]], train, metric).round(1)
        array([[0. , 3.2]])
        """
        series = read(X)
        weights = checked_weights(sample_weight, series)
        return self._learn(series, weights, control(n_threads, False))

    def _learn(self, series: SeriesSet, weights: NDArray[np.float64] | None, how: Control) -> Self:
        return self

    def _unlearnt(self, x: SeriesSet, y: SeriesSet) -> str | None:
        """What comparing two sets would need to learn first, in words."""
        return None

    @property
    def _ties_positions(self) -> str | None:
        """The option, if any, under which it matters where each series starts."""
        return None

    def _check_origin(self, series: SeriesSet) -> None:
        if needed_by := self._ties_positions:
            require_one_origin(series, needed_by)

    def _scaled(self, series: SeriesSet, how: Control = (None, False)) -> SeriesSet:
        """The series in the units in which they are compared."""
        raise ValueError(f"This needs series, and metric={self!r} has only their distances.")


@dataclass(frozen=True, repr=False)
class SBD(Metric):
    """The shape-based distance: one minus the best correlation over all shifts, from 0 to 2.

    Attributes:
        max_shift: The largest shift tried, in samples. 0 is plain correlation.
        circular: Wrap samples around instead of padding with zeros. Needs equal lengths.
        shared_scale: Divide a series' channels by one deviation, so that an idle one stays small.

    >>> import shapeclust as sc
    >>> round(sc.distance([0, 1, 0, 0], [0, 0, 5, 0], sc.SBD(circular=True)), 6)
    0.0
    """

    name = "sbd"
    has_shifts = True
    is_half_squared = True

    max_shift: int | None = option(None, optional_whole)
    circular: bool = option(False, flag)
    shared_scale: bool = option(False, flag)

    @classmethod
    def _from_options(cls, options: Mapping[str, Any]) -> SBD:
        """The SBD of a call that takes its options one by one."""
        return cls(**{name: options[name] for name, _, _ in _options_of(cls) if name in options})

    @property
    def _ties_positions(self) -> str | None:
        return None if self.max_shift is None else "max_shift"

    def _scaled(self, series: SeriesSet, how: Control = (None, False)) -> SeriesSet:
        scaled = series.with_values(_core.z_normalize(series, self.shared_scale, how))
        if self.channel_weights is not None:
            scaled.values *= self.channel_weights
        return scaled


GREATEST_SBD = 2.0

SBD_OPTIONS: dict[str, Check] = {
    "max_shift": optional_whole,
    "circular": flag,
    "shared_scale": flag,
}
"""The checks of SBD's options, for the calls that take them as keywords and not as a metric."""


@dataclass(frozen=True, repr=False)
class ScaledMetric(Metric):
    """A metric that lets you choose how series are normalised.

    Attributes:
        normalize: `"series"` z-normalises each series and channel, so that shape alone counts.
            `"channel"` z-normalises each channel over the whole set, so that level and amplitude
            count and units do not. `"center"` takes away each series' mean. `None` does nothing.
        scales: Under `"channel"`, each channel's mean and deviation, once they have been learnt.
    """

    _: KW_ONLY
    normalize: Normalize = option("series", normalize_of)
    scales: tuple[tuple[float, float], ...] | None = option(None, optional(_scales_of), learnt=True)

    @property
    def _stretched_to(self) -> int | None:
        return None

    def _learn(self, series: SeriesSet, weights: NDArray[np.float64] | None, how: Control) -> Self:
        if self.normalize != "channel" or self.scales is not None:
            return self
        return replace(self, scales=tuple(_core.channel_scales(series, weights, (how[0], False))))

    def _unlearnt(self, x: SeriesSet, y: SeriesSet) -> str | None:
        is_open = self.normalize == "channel" and self.scales is None
        return 'the scales of normalize="channel"' if is_open else None

    def _scaled(self, series: SeriesSet, how: Control = (None, False)) -> SeriesSet:
        values = _core.scale(series, self, how).reshape(-1, series.layout.n_channels)
        if self._stretched_to is None:
            return series.with_values(values)
        return SeriesSet(values, self._stretched_to, series.layout, series.ids)


@dataclass(frozen=True, repr=False)
class Euclidean(ScaledMetric):
    """The root of the sum of squared differences. It needs equal lengths.

    >>> import shapeclust as sc
    >>> sc.distance([0, 0], [3, 4], sc.Euclidean(normalize=None))
    5.0
    """

    name = "euclidean"

    @property
    def _ties_positions(self) -> str:
        return "the Euclidean distance"


@dataclass(frozen=True, repr=False)
class DTW(ScaledMetric):
    """Dynamic time warping: the root of the least sum of squared differences along a path.

    All channels share one path.

    Attributes:
        radius: The Sakoe-Chiba band: how many samples a path may stray from the diagonal. The band
            widens by the difference in length, so it does not bound the warp of unequal series.

    >>> import shapeclust as sc
    >>> x, y = [0, 3, 0, 0, 0], [0, 0, 0, 3, 0]
    >>> [round(sc.distance(x, y, sc.DTW(radius, normalize=None)), 2) for radius in (1, 2)]
    [4.24, 0.0]
    """

    name = "dtw"
    warps = True

    radius: int | None = option(None, optional_whole)

    @property
    def _ties_positions(self) -> str | None:
        return None if self.radius is None else "radius"


@dataclass(frozen=True, repr=False)
class MSM(ScaledMetric):
    """Move-split-merge: the least cost of editing one series into the other.

    Each channel has its own path, and their costs are added. Every sample by which the lengths
    differ takes a split, so unlike DTW it charges for length.

    Attributes:
        cost: What a split or a merge costs. Moving a sample costs the distance moved.
        radius: The band, as for `DTW`.

    >>> import shapeclust as sc
    >>> sc.distance([1, 5], [1, 1, 1, 4], sc.MSM(cost=0.25, normalize=None))
    1.5
    """

    name = "msm"
    warps = True

    cost: float = option(1.0, non_negative)
    radius: int | None = option(None, optional_whole)

    @property
    def _ties_positions(self) -> str | None:
        return None if self.radius is None else "radius"


@dataclass(frozen=True, repr=False)
class SoftDTW(ScaledMetric):
    """The soft-DTW divergence `D(x,y) - (D(x,x) + D(y,y))/2`, or 0 where that is negative.

    `D` is a smooth minimum of the sums of squared differences along all paths.

    Attributes:
        gamma: The smoothing, in squared units of the series. Near 0, the value is DTW's square.

    >>> import shapeclust as sc
    >>> round(sc.distance([0, 3, 0], [0, 0, 1, 0], sc.SoftDTW(gamma=0.001, normalize=None)), 2)
    4.0
    """

    name = "soft_dtw"
    warps = True
    is_half_squared = True

    gamma: float = option(1.0, positive)


@dataclass(frozen=True, repr=False)
class GAK(ScaledMetric):
    """`√(2 - 2·gak(x, y))`, the distance in the Global Alignment Kernel's feature space.

    By default it does not normalise. The kernel of unequal series is near 0 whatever their shape,
    so they are first stretched to one length.

    Attributes:
        sigma: The bandwidth; by default `sigma_gak` of the set, once that is normalised.
        length: The median length of the set, once it has been learnt.

    >>> import shapeclust as sc
    >>> sc.distance([0, 1, 2], [0, 0.5, 1, 1.5, 2], sc.GAK(sigma=1.0)) < 1e-4
    True
    """

    name = "gak"

    sigma: float | None = option(None, optional(positive))
    _: KW_ONLY
    normalize: Normalize = option(None, normalize_of)
    length: int | None = option(None, optional(count), learnt=True)

    @property
    def _stretched_to(self) -> int | None:
        return self.length

    def _learn(self, series: SeriesSet, weights: NDArray[np.float64] | None, how: Control) -> Self:
        learnt = super()._learn(series, weights, how)
        # The core counts a smaller weight as zero.
        counted = np.arange(len(series)) if weights is None else np.flatnonzero(weights >= 1e-250)
        if learnt.length is None:
            learnt = replace(learnt, length=int(np.median(series.lengths[counted])))
        if learnt.sigma is None:
            learnt = replace(
                learnt, sigma=_core.sigma_gak(series, learnt, counted, (how[0], False))
            )
        return learnt

    def _unlearnt(self, x: SeriesSet, y: SeriesSet) -> str | None:
        if self.sigma is None:
            return "sigma"
        if self.length is None and not (
            isinstance(x.bounds, int) and np.all(y.lengths == x.bounds)
        ):
            return "the length that it stretches series to"
        return super()._unlearnt(x, y)


class Precomputed(str, Metric):
    """The metric of a fit on your own matrix of distances. It equals the text `"precomputed"`."""

    name = "precomputed"

    def __new__(cls, *_: Any, **__: Any) -> Self:
        return super().__new__(cls, cls.name)

    def __init__(self, *_: Any, **__: Any) -> None:
        pass


PRECOMPUTED = Precomputed()


def metric_of(name: str, value: Any) -> Metric:
    """A metric from itself or from the name of its defaults."""
    if isinstance(value, Metric):
        return value
    if isinstance(value, str) and value in _NAMED:
        return PRECOMPUTED if value == PRECOMPUTED else _NAMED[value]()
    choices = f"one of {', '.join(map(repr, _NAMED))}, or an object such as SBD(max_shift=3)"
    if callable(value) and not isinstance(value, type):
        choices += '. For a function of your own, pass its matrix with metric="precomputed"'
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name}: cannot be {value!r}. It must be {choices}.")
