"""Inputs that nothing was tuned to."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np
import pandas as pd


def random_walks(rng, *shape):
    return rng.standard_normal(shape).cumsum(axis=1)


def near_duplicates(rng, n, length):
    return random_walks(rng, 1, length) + 1e-6 * rng.standard_normal((n, length))


def unequal_lengths(rng, n, length):
    return [x[: rng.integers(length // 2, length)] for x in random_walks(rng, n, length)]


def one_very_long(rng, n, length):
    return [*random_walks(rng, 1, 50 * length), *random_walks(rng, n - 1, length)]


KINDS = {
    "white noise": lambda rng, n, length: rng.standard_normal((n, length)),
    "sparse counts": lambda rng, n, length: rng.poisson(0.2, (n, length)).astype(float),
    "near-duplicates": near_duplicates,
    "unequal lengths": unequal_lengths,
    "one very long series": one_very_long,
    "20 channels": lambda rng, n, length: random_walks(rng, n, length, 20),
}


@dataclass(frozen=True)
class Case:
    """Series, random walks unless `kind` says otherwise, and a number of clusters."""

    n: int
    length: int
    k: int = 4
    kind: str | None = None

    @property
    def X(self):
        return _generate(self.kind, self.n, self.length, seed=0)

    @property
    def unseen(self):
        """Other series of the same kind: a model may know the answer for its training data."""
        return _generate(self.kind, self.n, self.length, seed=1)

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(x) for x in self.X])

    @property
    def channels(self) -> int:
        return self.X[0].size // len(self.X[0])

    @property
    def is_plain(self) -> bool:
        """Whether the series make an `(n, length)` array, which the baselines need."""
        return isinstance(self.X, np.ndarray) and self.X.ndim == 2

    @property
    def columns(self) -> list[str]:
        return [f"v{channel}" for channel in range(self.channels)]

    def timed_table(self) -> pd.DataFrame:
        """`long_table`, with a date every three hours for its times."""
        table = self.long_table()
        return table.assign(time=np.datetime64("2024", "s") + table["time"].to_numpy() * 3 * 3600)

    def long_table(self) -> pd.DataFrame:
        """A row for each id and time, in no order, with a column `v0`, `v1`, ... a channel."""
        values = np.concatenate(self.X).reshape(-1, self.channels)
        table = pd.DataFrame(values, columns=self.columns)
        table["id"] = np.repeat(np.arange(self.n), self.lengths)
        table["time"] = np.concatenate([np.arange(length) for length in self.lengths])
        return table.sample(frac=1, random_state=0, ignore_index=True)


TINY = Case(12, 16, k=2)
USUAL = Case(400, 120)
# GAK and warping are quadratic in both the number of series and their length.
USUAL_FOR_KERNELS = Case(240, 32)
USUAL_FOR_WARPING = Case(100, 32)
USUAL_FOR_PLOTS = Case(100, 96)
USUAL_FOR_DASK = Case(100_000, 60)


def larger(usual: Case) -> dict[str, Case]:
    return {
        "ten times the series": replace(usual, n=10 * usual.n),
        "ten times the length": replace(usual, length=10 * usual.length),
    }


def other_kinds(usual: Case) -> dict[str, Case]:
    return {kind: replace(usual, kind=kind) for kind in KINDS} | {"prime length": prime(usual)}


def other_k(usual: Case) -> dict[str, Case]:
    return {f"k={k}": replace(usual, k=k) for k in (2, usual.n // 2)}


def prime(usual: Case) -> Case:
    primes = (m for m in count(usual.length) if all(m % factor for factor in range(2, m)))
    return replace(usual, length=next(primes))


@cache
def _generate(kind: str | None, n: int, length: int, seed: int):
    return (KINDS[kind] if kind else random_walks)(np.random.default_rng(seed), n, length)
