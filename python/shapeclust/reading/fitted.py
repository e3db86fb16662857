"""How series were read: kept in their layout, so that new series are read and checked alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shapeclust.interpolation import resampled
from shapeclust.reading.options import DEFAULTS, NEEDING_TIMES, ROLES, Options
from shapeclust.reading.tables.time.steps import same_step
from shapeclust.series import Layout, SeriesSet, concatenate


def remembering(series: SeriesSet, source: str, options: Options) -> SeriesSet:
    """The last step of reading: resample, and note the options in the layout."""
    if options is DEFAULTS and source == "array":
        return series
    kept: dict[str, Any] = options.given()
    kept |= {role: list(map(str, kept[role])) for role in ROLES if role in kept}
    length = kept.pop("resample", None)
    series = series.replace(layout=replace(series.layout, source=source, options=kept))
    return resampled(series, length) if length else series


def options_for(source: str, options: Options, shape: tuple[int, ...] = ()) -> Options:
    """The options by which `options.like` was read, as far as they suit input of this kind."""
    if (like := options.like) is None or not (like.options or like.resample):
        return options
    idle = () if source == like.source else (*ROLES, "time_axis")
    kept = {k: v for k, v in like.options.items() if k not in idle}
    if source == "array":
        kept = {k: v for k, v in kept.items() if k not in NEEDING_TIMES}
        # An array that can only be in the usual order is read so, as a model's centres are.
        axis = kept.get("time_axis")
        in_rows = axis == 0 and len(shape) > 1 and shape[0] != shape[1] == like.length
        channels_last = axis in (2, -1) and len(shape) == 3 and shape[1] != like.n_channels
        if in_rows or channels_last or len(shape) != 2 + like.has_channels:
            kept.pop("time_axis", None)
    else:  # It goes by the times. An array is resampled once its axes have been checked.
        kept["resample"] = like.resample
    return Options(**kept, like=like, row_is_sample=True)


def conformed(series: SeriesSet, name: str, like: Layout) -> SeriesSet:
    """Check that series can be compared with those read as `like`, and treat them as those were."""
    layout, others = series.layout, "the series it is compared with have"
    if layout.n_channels != like.n_channels:
        fix = f"Pass an array of shape (n, length, {like.n_channels})"
        if layout.has_channels and series.longest == like.n_channels:
            fix = "If its axes are (n, channels, length), use as_series(X, time_axis=2)"
        problem = f"{name} has {layout.n_channels} channel(s), but {others} {like.n_channels}"
        raise ValueError(f"{problem}. {fix}.")
    for option, words in (("step", "time step"), ("period", "period")):
        own, wanted = getattr(layout, option), getattr(like, option)
        if own and wanted and not same_step(own, wanted):
            raise ValueError(
                f"{name} has a {words} of {own}, but {others} {wanted}. Read it with "
                f'as_series(..., {option}="{wanted}").'
            )
    # Two local zones are two places. UTC beside one is more likely what a file's parser left.
    if layout.zone and like.zone and (layout.zone == "UTC") != (like.zone == "UTC"):
        raise ValueError(
            f"{name} has periods that start at midnight in {layout.zone}, but those it is compared "
            f"with start in {like.zone}. Convert its times to {like.zone} or, if each zone is the "
            "local one, remove the zone from its times."
        )
    names, wanted = layout.channel_names, like.channel_names
    # A lone series is as often named for what it belongs to as for what it measures.
    binding = like.n_channels > 1 or layout.source == like.source == "table"
    if binding and names and wanted and names != wanted:
        if sorted(names) != sorted(wanted):
            raise ValueError(
                f"{name} has the channels {list(names)}, but {others} {list(wanted)}. Read it "
                f"with as_series(..., value={list(wanted)})."
            )
        values = series.values.take([names.index(channel) for channel in wanted], axis=1)
        series = series.replace(values=values, layout=replace(layout, channel_names=wanted))
    return resampled(series, like.resample) if like.resample else series


def joined(sets: Sequence[SeriesSet], name: str) -> SeriesSet:
    """Sets that were read alike, as one."""
    first = sets[0].layout
    for other in sets[1:]:
        for part in ("n_channels", "step", "period", "window", "resample", "id_names"):
            own, wanted = getattr(other.layout, part), getattr(first, part)
            if own != wanted and not (part == "step" and own and wanted and same_step(own, wanted)):
                problem = f"one has {part}={wanted!r}, and another {own!r}"
                raise ValueError(f"{name} holds sets that were not read alike: {problem}.")
    return concatenate([conformed(one, name, first) for one in sets])
