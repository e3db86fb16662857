"""DTW, MSM and soft-DTW, cell by cell as their papers define them."""

import itertools

import numpy as np


def by_channel(x):
    x = np.asarray(x, dtype=float)
    return x.reshape(len(x), -1)


def cells_in_band(m, n, radius):
    """`-r <= j - i <= r + the difference in length`, with `j` on the longer series."""
    for i, j in itertools.product(range(m), range(n)):
        on_longer, on_shorter = (j, i) if n >= m else (i, j)
        if radius is None or -radius <= on_longer - on_shorter <= radius + abs(n - m):
            yield i, j


def bordered_table(m, n):
    """Index -1, the extra row and column, is the border before the first sample."""
    table = np.full((m + 1, n + 1), np.inf)
    table[-1, -1] = 0
    return table


def squared_differences(x, y):
    return ((by_channel(x)[:, None] - by_channel(y)[None]) ** 2).sum(axis=2)


def dtw(x, y, radius=None):
    local, D = squared_differences(x, y), bordered_table(len(x), len(y))
    for i, j in cells_in_band(len(x), len(y), radius):
        D[i, j] = local[i, j] + min(D[i - 1, j], D[i, j - 1], D[i - 1, j - 1])
    return np.sqrt(D[-2, -2])


def split_or_merge(new, last, other, cost):
    if min(last, other) <= new <= max(last, other):
        return cost
    return cost + min(abs(new - last), abs(new - other))


def msm(x, y, cost=1.0, radius=None):
    total = 0
    for a, b in zip(by_channel(x).T.tolist(), by_channel(y).T.tolist(), strict=True):
        D = bordered_table(len(a), len(b))
        for i, j in cells_in_band(len(a), len(b), radius):
            D[i, j] = min(
                D[i - 1, j - 1] + abs(a[i] - b[j]),
                D[i - 1, j] + split_or_merge(a[i], a[i - 1], b[j], cost),
                D[i, j - 1] + split_or_merge(b[j], b[j - 1], a[i], cost),
            )
        total += D[-2, -2]
    return total


def soft_dtw(x, y, gamma):
    """An anti-diagonal at a time, since its cells do not depend on one another."""
    local, D = squared_differences(x, y), bordered_table(len(x), len(y))
    for step in range(len(x) + len(y) - 1):
        i = np.arange(max(0, step - len(y) + 1), min(len(x), step + 1))
        j = step - i
        before = np.array([D[i - 1, j], D[i, j - 1], D[i - 1, j - 1]])
        D[i, j] = local[i, j] - gamma * np.logaddexp.reduce(-before / gamma)
    return D[-2, -2]


def soft_divergence(x, y, gamma=1.0):
    return max(0, soft_dtw(x, y, gamma) - (soft_dtw(x, x, gamma) + soft_dtw(y, y, gamma)) / 2)


def dtw_along(path, x, y):
    return np.sqrt(squared_differences(x, y)[tuple(path.T)].sum())


def msm_along(path, x, y, cost=1.0):
    total = abs(x[0] - y[0])
    for (last_i, last_j), (i, j) in itertools.pairwise(path):
        if i == last_i:
            total += split_or_merge(y[j], y[last_j], x[i], cost)
        elif j == last_j:
            total += split_or_merge(x[i], x[last_i], y[j], cost)
        else:
            total += abs(x[i] - y[j])
    return total
