"""The work that each kind of method needs for a case, up to a constant and a logarithm."""

import numpy as np

from sections.sweep.inputs import Case


def series(case: Case) -> float:
    return case.n


def pairs(case: Case) -> float:
    return case.n**2


def samples(case: Case) -> float:
    return case.lengths.sum() * case.channels


def padded(case: Case) -> float:
    """An array of series is as wide as the longest."""
    return case.n * case.lengths.max() * case.channels


def to_centroid(case: Case) -> float:
    """A centroid is as long as the longest series, and each series is tried all along it."""
    return samples(case) + padded(case)


def to_centroids(case: Case) -> float:
    return to_centroid(case) * case.k


def to_medoids(case: Case) -> float:
    return samples(case) * case.k


def sbd_pair(case: Case) -> float:
    return case.lengths[:2].sum() * case.channels


def sbd_pairs(case: Case) -> float:
    return samples(case) * case.n


def to_sample(case: Case) -> float:
    """The graph methods compare series with a sample of 1,500."""
    return samples(case) * min(case.n, 1500)


def warped_to_centre(case: Case) -> float:
    """A centre has the median length."""
    return samples(case) * np.median(case.lengths)


def gak_pair(case: Case) -> float:
    """Each series is also aligned with itself, to normalise."""
    return case.lengths[:2].sum() ** 2 * case.channels


def gak_pairs(case: Case) -> float:
    return case.lengths.sum() ** 2 * case.channels
