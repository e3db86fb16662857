"""How good a clustering is: its silhouettes, and the scores of each k."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from shapeclust.distances import read_set
from shapeclust.metrics import PRECOMPUTED, Metric, metric_of
from shapeclust.plot.canvas import (
    COLOURS,
    GREY,
    AnyFigure,
    Sheet,
    add_title,
    label_axes,
    name_rows,
)
from shapeclust.plot.grouping import Grouping, Names, as_fitted, of_series
from shapeclust.plot.text import width_of, wrapped
from shapeclust.selection import KChoice
from shapeclust.silhouettes import SILHOUETTE_SIZE, Sample, sample_by_cluster
from shapeclust.silhouettes import silhouettes as silhouettes_of

_QUIETLY = (None, False)


def silhouettes(
    result: Any,
    X: Any,
    *,
    metric: Metric | str | None = None,
    names: Names = None,
    figure: AnyFigure | None = None,
) -> Any:
    """A bar for each series' silhouette, in falling order within each cluster.

    Of over 1,000 series it draws a sample, in which each stands for its share of its cluster.

    Args:
        result: A fit, or plain labels.
        X: After a fit with `metric="precomputed"`, the matrix that it was fitted to.
        metric: By default the fit's own, and for plain labels SBD.

    >>> import shapeclust as sc
    >>> X, _ = sc.datasets.make_cbf(30, seed=0)
    >>> sc.plot.silhouettes(sc.kshape_fd(X, 3), X).savefig("silhouettes.png")
    """
    own = getattr(result, "metric", "sbd")
    grouping = as_fitted(result, names) if own == PRECOMPUTED else of_series(result, X, names)
    if np.count_nonzero(grouping.sizes) < 2:
        raise ValueError("Silhouettes need series in at least two clusters.")
    chosen = metric_of("metric", own if metric is None else metric)
    sample, values = _silhouettes(grouping, X, chosen)
    labels, k = grouping.labels[sample.rows], len(grouping.names)
    mean = np.average(values, weights=sample.weights)
    notes = [f"Mean silhouette {mean:.2f} ({chosen.name}). Below 0, another cluster is nearer."]
    if len(values) < grouping.sizes.sum():
        notes.append(f"From a sample of {len(values):,}.")
    texts = [wrapped(text, 48, 1) for text, *_ in grouping.key()]
    height = max(3.5, 0.26 * k)
    sheet = Sheet(
        figure,
        grouping.headline,
        notes,
        [6.0],
        [height],
        margins=(0.35 + width_of(texts), 0.7, 0.3, 0.6),
    )
    axes = sheet.panel()
    # A cluster's height is its share, but it keeps the room for its name.
    shares = np.maximum(grouping.sizes / grouping.sizes.sum(), 0.17 / height)
    tops = np.cumsum(shares + 0.04 / height) - shares
    means = []
    for label in range(k):
        order = np.argsort(-values[labels == label], kind="stable")
        bars, weights = values[labels == label][order], sample.weights[labels == label][order]
        means.append(f"{np.average(bars, weights=weights):.2f}" if len(bars) else "")
        if len(bars):
            edges = tops[label] + shares[label] * np.append(0, weights.cumsum() / weights.sum())
            colour = grouping.colours[label]
            axes.stairs(bars, edges, orientation="horizontal", fill=True, color=colour, linewidth=0)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.axvline(mean, color="black", linewidth=0.8, linestyle="--")
    axes.set(xlim=(min(-0.05, values.min() - 0.03), 1), ylim=(tops[-1] + shares[-1] + 0.01, 0))
    name_rows(axes, tops + shares / 2, texts, min(8, 55 * sheet.size()[1] / k))
    for y, text in zip([-0.1 / height, *(tops + shares / 2)], ["mean", *means], strict=True):
        style: dict[str, Any] = {"size": 8, "color": GREY, "ha": "right", "va": "center"}
        axes.text(1.07, y, text, transform=axes.get_yaxis_transform(), **style)
    label_axes(axes, "silhouette")
    return sheet.figure


def _silhouettes(grouping: Grouping, X: Any, metric: Metric) -> tuple[Sample, NDArray[np.float64]]:
    labels = grouping.labels
    sample = sample_by_cluster(labels, np.ones(len(labels)), SILHOUETTE_SIZE)
    order = np.argsort(sample.rows)
    among = sample = Sample(sample.rows[order], sample.weights[order])
    if (metric == PRECOMPUTED) != (grouping.series is None):
        raise ValueError(
            'metric: only a fit with metric="precomputed" takes a matrix, and no other.'
        )
    if metric == PRECOMPUTED:
        series = read_set(X, metric, _QUIETLY)
        if len(series) != len(labels):
            raise ValueError(f"X: must be the matrix of the fit's {len(labels)} series.")
    else:
        series, labels = grouping.take(sample.rows), labels[sample.rows]
        among = Sample(np.arange(len(labels)), sample.weights)
        metric = metric._learn(series, sample.weights, _QUIETLY)
    return sample, silhouettes_of(series, [labels], among.rows, among, metric, (None, None))[0]


def k_selection(choice: KChoice, *, figure: AnyFigure | None = None) -> Any:
    """The silhouette, stability and inertia that `choose_k` found for each k, and its suggestion.

    >>> import shapeclust as sc
    >>> X, _ = sc.datasets.make_cbf(30, seed=0)
    >>> sc.plot.k_selection(sc.choose_k(X, range(2, 6))).savefig("k.png")
    """
    if not isinstance(choice, KChoice):
        raise TypeError(f"choice: must be what choose_k returns, not {type(choice).__name__}.")
    curves = [
        ("Silhouette", "higher is better", choice.silhouette),
        ("Stability", "1 if fits agree", choice.stability),
        ("Inertia", "look for a bend", choice.inertia),
    ]
    curves[1:] = [curve for curve in curves[1:] if not np.isnan(curve[2]).all()]
    ks, best = choice.candidates, choice._best
    sheet = Sheet(
        figure,
        f"Suggested k = {best}" if best else "No k has a silhouette",
        ["It is the last candidate, so try larger ones too." if choice._may_be_larger else ""],
        [3.2] * len(curves),
        [2.3],
        gap=(0.7, 0),
    )
    for column, (title, hint, values) in enumerate(curves):
        axes = sheet.panel(0, column)
        axes.plot(ks, values, "o-", color=COLOURS[0], linewidth=1.6, markersize=4)
        if best:
            axes.axvline(best, color=COLOURS[1], linewidth=1, linestyle=":", zorder=1)
            axes.plot(best, values[ks == best][0], "o", color=COLOURS[1], markersize=8)
        if title == "Stability":
            axes.set_ylim(min(0, np.nanmin(values)) - 0.05, 1.05)
        axes.set_xlim(ks[0] - 0.5, ks[-1] + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
        axes.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.6)
        label_axes(axes, "number of clusters, k")
        add_title(axes, title, hint if sheet.size()[0] > 2 else "")
    return sheet.figure
