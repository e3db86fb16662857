"""Find the kinds of day in a long table of meter readings, keep the model, and use it again.

    python examples/meters.py [picture.png]

The table is generated, with the faults of a real one. The model is saved beside the picture.
Needs pandas.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import shapeclust as sc

# The peaks of each kind of customer, as (hour, width in hours, height).
KINDS = {
    "home": [(7.5, 1.0, 0.9), (18, 1.4, 1.0)],
    "office": [(10, 1.8, 1.0), (14.5, 1.8, 1.0)],
    "bakery": [(3.5, 1.2, 1.0)],
    "bar": [(21.5, 1.2, 1.0)],
}


def readings(first_day, n_days, seed):
    """Quarter-hourly readings of 40 meters in Berlin, in no order."""
    rng = np.random.default_rng(seed)
    start = pd.Timestamp(first_day, tz="Europe/Berlin")
    times = pd.date_range(start, start + pd.DateOffset(days=n_days), freq="15min", inclusive="left")
    hours = (times.hour + times.minute / 60).to_numpy()
    meters = []
    for number, kind in enumerate([*KINDS] * 10):
        lateness, size = rng.uniform(-0.75, 0.75), rng.lognormal()
        load = 0.2 + 0.12 * rng.standard_normal(len(times)) ** 2
        for hour, width, height in KINDS[kind]:
            load += height * np.exp(-0.5 * ((hours - lateness - hour) / width) ** 2)
        meters.append(pd.DataFrame({"meter": f"{kind}-{number}", "at": times, "kwh": size * load}))
    return pd.concat(meters, ignore_index=True).sample(frac=1, random_state=seed)


def with_faults(table):
    """Two dead meters, an outage from morning to night, and one reading in a hundred lost."""
    dead = table["meter"].isin(["home-4", "bar-7"])
    outage = (table["meter"] == "office-1") & table["at"].between(
        "2024-03-27 08:00+01:00", "2024-03-27 20:00+01:00"
    )
    return table.assign(kwh=table["kwh"].mask(dead, 0.0))[~outage].sample(frac=0.99, random_state=0)


picture = Path(sys.argv[1] if len(sys.argv) > 1 else "meters.png")

# The clocks went forward on 31 March, and that day has 48 steps like any other.
table = with_faults(readings("2024-03-25", n_days=14, seed=0))
days = sc.as_series(
    table, id="meter", time="at", value="kwh", step="30m", period="1d", gaps="interpolate"
)
print(f"{len(table):,} readings became {days}")
for (meter, day), reason in days.dropped:
    print(f"  dropped {meter} on {day:%d %B}: {reason}")

# Two hours either way. With any shift allowed, a bakery's day would be the same as a bar's.
choice = sc.choose_k(days, range(2, 8), max_shift=4)
result = choice.results[choice.best_k]
print(f"\n{choice.to_frame().round(3).to_string(index=False)}\n\n{result}")

frame = result.to_frame()
print(f"\n{frame.head(3)}\n\nDays by kind of customer and label (-1: a dead meter)")
print(pd.crosstab(frame["meter"].str.split("-").str[0], frame["label"]))

sc.plot.clusters(result, days).savefig(picture)
result.save(picture.with_suffix(".npz"))

# The model knows how its table was read, so it takes the next one as it comes.
model = sc.load(picture.with_suffix(".npz"))
later = readings("2024-04-08", n_days=7, seed=1)
print(f"\nDays in each cluster a week later: {np.bincount(model.predict(later)).tolist()}")
print(f"Wrote {picture} and {picture.with_suffix('.npz')}")
