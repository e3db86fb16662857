"""The Global Alignment Kernel itself, and whether a bandwidth suits some series."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapeclust import _core
from shapeclust.diagnosis import warn
from shapeclust.metrics import GAK
from shapeclust.options import control, real
from shapeclust.reading import read, read_pair
from shapeclust.series import SeriesSet

_UNRELATED = 0.01
"""A kernel below this says next to nothing."""

_INDISTINGUISHABLE = 0.999


def sigma_gak(X: Any, *, n_threads: int | None = None, progress: bool | None = None) -> float:
    """The default bandwidth: the median non-zero Euclidean distance in a fixed sample of series.

    It is at least a third of their 95th percentile, so that an idle majority does not make it the
    size of their noise. Unequal series are stretched to the median length first. It is 1 if all
    are the same.

    >>> import shapeclust as sc
    >>> sc.sigma_gak([[0, 0], [3, 4]])
    5.0
    """
    series = read(X)
    return _core.sigma_gak(series, GAK(), np.arange(len(series)), control(n_threads, progress))


def gak(x: Any, y: Any, sigma: float) -> float:
    """The normalised Global Alignment Kernel, from 0 to 1. The series are not z-normalised.

    >>> import shapeclust as sc
    >>> sc.gak([0, 1, 2], [0, 1, 2], sigma=2.0), round(sc.gak([0, 1, 2], [9, 9, 9], sigma=2.0), 6)
    (1.0, 0.0)
    """
    gram, _ = _core.gak_gram_matrix(*read_pair(x, y), real("sigma", sigma), (1, None))
    return float(gram[0, 0])


def gak_gram_matrix(
    X: Any,
    Y: Any = None,
    sigma: float | None = None,
    *,
    n_threads: int | None = None,
    progress: bool | None = None,
) -> NDArray[np.float64]:
    """The kernel of all pairs: `(n, n)` with a unit diagonal, or `(n, len(Y))`.

    For one set, `sigma` is by default `sigma_gak(X)`, and a matrix that is nearly the identity or
    nearly all ones comes with a warning. With `Y` it has to be given.

    >>> import shapeclust as sc
    >>> train, _ = sc.datasets.make_cbf(30)
    >>> sc.gak_gram_matrix(train[:5], train, sc.sigma_gak(train)).shape
    (5, 30)
    """
    rows = read(X)
    columns = None if Y is None else read(Y, "Y", rows.layout.loose)
    if Y is not None and sigma is None:
        raise ValueError(
            "sigma: is learnt from the training series, and this call cannot tell whether those "
            "are X or Y. Pass sigma=sigma_gak(training_series), or the sigma of a fit."
        )
    sigma = sigma_gak(rows, n_threads=n_threads) if sigma is None else real("sigma", sigma)
    gram, check = _core.gak_gram_matrix(rows, columns, sigma, control(n_threads, progress))
    warn_of_bandwidth(rows, GAK(sigma), check)
    return gram


def warn_of_bandwidth(series: SeriesSet, metric: GAK, check: tuple[float, float] | None) -> None:
    """`check` is a typical series' kernel with its most similar one, and the mean kernel."""
    if check is None:
        return
    nearest, mean = check
    if metric.length is None and _lengths_keep_apart(series):
        warn(
            "The series differ so much in length that the kernel of most pairs is near 0 for any "
            "sigma, whatever their shapes. Stretch them with as_series(X, resample=...)."
        )
    elif nearest < _UNRELATED or mean > _INDISTINGUISHABLE:
        state = "the identity" if nearest < _UNRELATED else "all ones"
        default = replace(metric, sigma=None)._learn(series, None, (1, False)).sigma
        fix = "Raise" if nearest < _UNRELATED else "Lower"
        warn(
            f"At sigma={metric.sigma:.3g} the Gram matrix is nearly {state}, and so of little use. "
            f"{fix} sigma; the default for these series is {default:.3g}."
        )


def _lengths_keep_apart(series: SeriesSet) -> bool:
    """Whether even constant series of these lengths would mostly have a kernel near 0."""
    if isinstance(series.bounds, int):
        return False
    lengths = np.sort(series.lengths)[:: len(series) // 100 + 1]
    short, long = (lengths[side] for side in np.triu_indices(len(lengths), 1))
    upper_bounds = np.exp(-((long - short) ** 2) / (np.sqrt(2) * (long + short)))
    return bool(np.median(upper_bounds) < _UNRELATED)
