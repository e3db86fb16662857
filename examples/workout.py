"""The phases of one long recording with several channels, found by cutting it into windows.

    python examples/workout.py [picture.png]

The table holds 73 minutes of a cycling workout, at a reading a second. The rider gave it to the
Bokeh project under CC0: `pip install bokeh_sampledata`.
"""

import sys

import shapeclust as sc
from bokeh_sampledata.cycling import cycling

# The recorder's clock skips some seconds and repeats others: `step` takes the mean of the repeats,
# and `gaps` fills the rest.
windows = sc.as_series(
    cycling, time="time", value=["power", "cadence", "speed"],
    step="1s", gaps="interpolate", window=30,
)  # fmt: skip

# How hard the rider works is a matter of level, so each channel is normalised over the whole
# recording. DTW lets a burst fall anywhere in its window.
result = sc.kmeans(windows, 4, sc.DTW(normalize="channel"))

summary = result.summary(windows)
print(summary.to_string(index=False, float_format="%.2f"))

names = [f"{row.level_power:.0f} W at {row.level_speed:.0f} m/s" for row in summary.itertuples()]
figure = sc.plot.timeline(result, windows, names=names)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "workout.png")
