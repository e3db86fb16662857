"""The work that each kind of method needs for a case, up to a constant and a logarithm."""

from sections.sweep.inputs import Case


def series(case: Case) -> float:
    return case.n


def samples(case: Case) -> float:
    return case.lengths.sum() * case.channels


def samples_by_clusters(case: Case) -> float:
    return samples(case) * case.k


def sbd_pair(case: Case) -> float:
    return case.lengths[:2].sum() * case.channels


def sbd_pairs(case: Case) -> float:
    return samples(case) * case.n


def gak_pair(case: Case) -> float:
    """Each series is also aligned with itself, to normalise."""
    return case.lengths[:2].sum() ** 2 * case.channels


def gak_pairs(case: Case) -> float:
    return case.lengths.sum() ** 2 * case.channels
