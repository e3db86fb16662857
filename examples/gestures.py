"""Cluster gestures that have three channels and unequal lengths.

    python examples/gestures.py [picture.png]

The gestures are generated: the UCR sets that `load_ucr` reads have one channel each.
"""

import sys

import numpy as np
import shapeclust as sc
from sklearn.metrics import adjusted_rand_score

# Each maps the phase of a gesture, from 0 to 2π, to its x and y. Nothing moves along z.
GESTURES = {
    "circle": lambda phase: (np.sin(phase), 1 - np.cos(phase)),
    "figure of eight": lambda phase: (np.sin(phase), np.sin(2 * phase)),
    "shake": lambda phase: (np.sin(4 * phase), 0 * phase),
    "nod": lambda phase: (0 * phase, np.cos(2 * phase) - 1),
}


def record(gesture, rng):
    """One `(length, 3)` recording, at its own speed and size, with a rest before and after."""
    phase = np.linspace(0, 2 * np.pi, rng.integers(50, 120))
    phase = np.pad(phase, rng.integers(3, 15, size=2), mode="edge")
    path = np.column_stack([*gesture(phase), np.zeros(len(phase))])
    return rng.uniform(0.5, 2) * (path + 0.08 * rng.standard_normal(path.shape))


picture = sys.argv[1] if len(sys.argv) > 1 else "gestures.png"

rng = np.random.default_rng(0)
names = [*GESTURES] * 50
recordings = [record(GESTURES[name], rng) for name in names]
print(sc.as_series(recordings))

# A shift cannot make up for speed, so stretch the recordings to one length. `shared_scale` keeps
# the noise of an idle axis from being blown up to the size of the motion.
stretched = sc.as_series(recordings, resample=80)
result = sc.kshape_fd(stretched, len(GESTURES), shared_scale=True, init="k-means++")
print(result)
print(
    f"Adjusted Rand index with the true gestures: {adjusted_rand_score(names, result.labels):.3f}"
)

# The result stretches new recordings by itself.
labels = result.predict([record(gesture, rng) for gesture in GESTURES.values()])
for name, label in zip(GESTURES, labels, strict=True):
    print(f"A new {name} goes to cluster {label}")

sc.plot.clusters(result, stretched).savefig(picture)
print(f"Wrote {picture}")
