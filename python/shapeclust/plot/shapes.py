"""What the clusters look like: a panel for each, or all on one axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patheffects import withStroke

from shapeclust.options import at_least, flag, one_of
from shapeclust.plot.canvas import GREY, AnyFigure, Sheet, add_title, inches_of
from shapeclust.plot.grouping import Grouping, Names, of_series
from shapeclust.plot.lanes import MOST_POINTS, Lanes, Trace, thinned
from shapeclust.plot.members import Cluster, Members, members_of
from shapeclust.plot.text import (
    CHARACTER,
    PLAIN,
    counted,
    id_texts,
    noun_of,
    without_shared_start,
    wrapped,
)

_PROFILE_MEMBERS = 1000
"""Of each cluster. The median of so many is within about 4% of a deviation of the whole's."""

_MOST_BANDS = 8
"""More than these would hide one another."""


def clusters(
    result: Any,
    X: Any,
    units: Literal["z", "data"] = "z",
    *,
    max_members: int = 40,
    align: bool = True,
    names: Names = None,
    figure: AnyFigure | None = None,
) -> Any:
    """A panel for each cluster: its members, faint and aligned, behind its centre.

    Aligning can make a poor cluster look tidy, so a caption says how far the members were moved.
    Channels lie one above another, and series with the label -1 are only counted.

    Args:
        result: A fit, or a label for each series. Plain labels have no centres to align to.
        units: `"z"` normalises the series as the fit did. `"data"` leaves them in their own units.
            There, and wherever a fit has no centres, the dark line is the members' median.
        max_members: The most members drawn in a panel: a fixed random sample.
        align: Shift each member onto its centre, or warp it for a metric that warps.

    >>> import shapeclust as sc
    >>> X, _ = sc.datasets.make_cbf(30, seed=0)
    >>> sc.plot.clusters(sc.kshape_fd(X, 3), X, units="data").savefig("clusters.png")
    """
    as_compared = one_of("z", "data")("units", units) == "z"
    max_members, align = at_least(1, "max_members", max_members), flag("align", align)
    grouping = of_series(result, X, names)
    found = members_of(grouping, max_members, as_compared=as_compared, align=align)
    centres = [one.centre or _median(one) for one in found.clusters]
    drawn = [centre for centre in centres if centre is not None]
    members = [member.values for one in found.clusters for member in one.members]
    lanes = Lanes(grouping.layout, [centre.values for centre in drawn], members, found.units)
    steps = _steps(drawn)

    k = max(1, len(centres))
    n_columns = _n_columns(k, lanes, figure)
    width = min(5.0, max(2.0, 10 / n_columns))
    room = (inches_of(figure)[0] - lanes.margin) / n_columns - 0.3 if figure else width
    titles, sizes, captions = _texts(grouping, found, as_compared, room)
    caption_room = 0.14 * max((len(text.splitlines()) for text in captions), default=0)
    text_room = caption_room + 0.17 * max((len(text.splitlines()) for text in titles), default=1)
    n_rows = math.ceil(k / n_columns)
    mark_all = n_rows <= 3 and figure is None
    sheet = Sheet(
        figure,
        grouping.headline,
        _notes(grouping, found),
        [width] * n_columns,
        [max(0.6 * width, lanes.height)] * n_rows,
        gap=(0.3, text_room + (0.65 if mark_all else 0.3)),
        margins=(lanes.margin, 0.3, text_room + 0.22, 0.6),
    )
    for label, (cluster, centre) in enumerate(zip(found.clusters, centres, strict=True)):
        axes, colour = sheet.panel(*divmod(label, n_columns)), grouping.colours[label]
        add_title(axes, titles[label], sizes[label], 72 * caption_room)
        style = {"size": 8, "color": GREY, "va": "top", **PLAIN}
        axes.annotate(
            captions[label],
            (0, 1),
            (0, 72 * caption_room),
            "axes fraction",
            "offset points",
            **style,
        )
        axes.set_xlim(*found.time.at(np.array(steps)))
        visible = [
            one.within(steps[0], steps[1] + 1) if len(one.values) > MOST_POINTS else one
            for one in cluster.members
        ]
        opacity = min(0.6, (1.1 if cluster.centre else 1.6) / math.sqrt(len(visible) or 1))
        lanes.draw(axes, visible, found.time, color=colour, alpha=opacity, linewidth=0.7)
        if centre is not None:
            dark = tuple(0.6 * part for part in to_rgb(colour))
            thickness = 1.3 if k > 12 or lanes.count > 4 else 1.8
            lanes.draw(axes, [centre], found.time, color=dark, linewidth=thickness)
        lanes.frame(axes, labelled=label % n_columns == 0)
        found.time.mark(axes, labelled=mark_all or label + n_columns >= k)
    return sheet.figure


def profiles(
    result: Any,
    X: Any,
    *,
    align: bool = True,
    names: Names = None,
    figure: AnyFigure | None = None,
) -> Any:
    """All clusters on one axis, in the data's units: each one's median, in a band of quartiles.

    They are taken over up to 1,000 members of each. Over eight clusters have no bands, and each
    line bears its label. `result` and `align` are as for `clusters`.

    >>> import shapeclust as sc
    >>> X, kinds = sc.datasets.make_cbf(30, seed=0)
    >>> sc.plot.profiles(kinds, X, names=["cylinder", "bell", "funnel"]).savefig("profiles.png")
    """
    grouping = of_series(result, X, names)
    found = members_of(grouping, _PROFILE_MEMBERS, as_compared=False, align=flag("align", align))
    bands = {label: one.quartiles() for label, one in enumerate(found.clusters) if one.members}
    medians = {label: Trace(band[1], first) for label, (first, band) in bands.items()}
    few = len(bands) <= _MOST_BANDS
    shown = [part for _, band in bands.values() for part in (band if few else band[1:2])]
    lanes = Lanes(grouping.layout, shown)

    notes = [
        f"The median of each cluster{', in a band that holds half its members' if few else ''}."
    ]
    if found.verb:
        moves = np.concatenate([one.moves for one in found.clusters])
        if np.any(moves):
            notes.append(f"Members are aligned first ({_how_far(moves, found.verb)}).")
    sheet = Sheet(
        figure,
        grouping.headline,
        [*notes, _sampled(grouping, found, "used")],
        [9.0],
        [max(3.4 if few else 5.0, 1.6 * lanes.height)],
        margins=(lanes.margin, 0.3, 0.2, 0.6),
        key=grouping.key(),
    )
    axes = sheet.panel()
    axes.set_xlim(*found.time.at(np.array(_steps(list(medians.values())))))
    for label, (first, band) in bands.items():
        colour = grouping.colours[label]
        lanes.draw(axes, [medians[label]], found.time, color=colour, linewidth=2 if few else 1.1)
        if few:
            (steps, low), (_, high) = thinned(band[0]), thinned(band[2])
            for edges in zip(lanes.heights(low).T, lanes.heights(high).T, strict=True):
                style: dict[str, Any] = {"color": colour, "alpha": 0.16, "linewidth": 0}
                axes.fill_between(found.time.at(first + steps), *edges, **style)
    if not few:
        _label_lines(axes, grouping, found, medians, lanes)
    lanes.frame(axes)
    found.time.mark(axes)
    return sheet.figure


def _median(cluster: Cluster) -> Trace | None:
    if not cluster.members:
        return None
    first, quartiles = cluster.quartiles()
    return Trace(quartiles[1], first)


def _steps(centres: Sequence[Trace]) -> tuple[int, int]:
    """The first and last step of the axis."""
    return 0, max([2, *(centre.end for centre in centres)]) - 1


def _n_columns(k: int, lanes: Lanes, figure: AnyFigure | None) -> int:
    if figure is None:
        most = max(4, math.ceil(math.sqrt(k * max(1, lanes.height / 1.8))))
    else:
        width, height = inches_of(figure)
        most = max(1, round(math.sqrt(k * width / max(0.5, height - 1.2) / 1.2)))
    return math.ceil(k / math.ceil(k / most))


def _texts(
    grouping: Grouping, found: Members, as_compared: bool, width: float
) -> tuple[list[str], list[str], list[str]]:
    """Each panel's title, size and caption, in lines that fit its width."""
    noun, n_characters = noun_of(grouping.layout), int(width / CHARACTER)
    sizes = [counted(size, noun) if size else "empty" for size in grouping.sizes]
    captions: list[list[str]] = [[] for _ in sizes]
    beside = int((width - 1.1 * CHARACTER * max(map(len, sizes), default=0)) / (1.35 * CHARACTER))
    if max(map(len, grouping.names), default=0) > beside:
        captions, sizes = [[size] for size in sizes], [""] * len(sizes)
    titles = [wrapped(name, int(n_characters / 1.35)) for name in grouping.names]

    fit = grouping.result
    if as_compared and fit and fit._centres and fit._centres.rows is not None:
        ids = without_shared_start(
            id_texts(fit.ids, fit._centres.rows, fit.layout), n_characters - 8
        )
        for caption, text, cluster in zip(captions, ids, found.clusters, strict=True):
            if cluster.members:
                caption.append(f"centre: {text}")
    for caption, cluster in zip(captions, found.clusters, strict=True):
        if len(cluster.moves):
            caption.append(_how_far(cluster.moves, found.verb))
    lines = ["\n".join(wrapped(text, n_characters + 2) for text in each) for each in captions]
    return titles, sizes, lines


def _how_far(moves: Any, verb: str) -> str:
    typical, most = (round(float(each(np.abs(moves)))) for each in (np.median, np.max))
    if most == 0:
        return f"{'hardly' if np.any(moves) else 'not'} {verb}"
    return f"{verb}: median {typical:,}, up to {counted(most, 'step')}"


def _notes(grouping: Grouping, found: Members) -> list[str]:
    centres = grouping.result._centres if grouping.result else None
    kind = centres.kind if centres else ""
    has_centres = any(one.centre is not None for one in found.clusters)
    notes = [f"The dark line is the {kind if has_centres else 'median of the members drawn'}."]
    if found.verb:
        notes.append(f"Members are {found.verb} to line up with the {kind}.")
    if found.units and grouping.layout.n_channels > 1:
        notes.append(f"Each channel is scaled as compared ({found.units}).")
    return [*notes, _sampled(grouping, found, "drawn")]


def _sampled(grouping: Grouping, found: Members, verb: str) -> str:
    most = max((len(one.members) for one in found.clusters), default=0)
    return f"Up to {most:,} of each cluster are {verb}." if np.any(grouping.sizes > most) else ""


def _label_lines(
    axes: Axes, grouping: Grouping, found: Members, medians: dict[int, Trace], lanes: Lanes
) -> None:
    """Write each cluster's number where its line, in the first lane, is furthest from the rest."""
    steps = np.unique(np.linspace(*_steps(list(medians.values())), 60).round())[1:-1]
    heights = np.array(
        [
            np.interp(steps, np.arange(one.start, one.end), lanes.heights(one.values)[:, 0])
            for one in medians.values()
        ]
    )
    for row, label in enumerate(medians if len(steps) else ()):
        at = np.abs(np.delete(heights, row, 0) - heights[row]).min(axis=0).argmax()
        axes.text(
            float(found.time.at(steps[at])),
            heights[row, at],
            wrapped(grouping.names[label].removeprefix("Cluster "), 24, 1),
            color=grouping.colours[label],
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
            **{"size": 8, "weight": "bold", "ha": "center", "va": "center", **PLAIN},
        )
