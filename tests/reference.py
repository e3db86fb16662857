"""The definitions of the methods in plain NumPy: slow, direct, and independent of the package.

A series is a 1-D or a `(length, channels)` array, and a collection is any sequence of them.
"""

from types import SimpleNamespace

import numpy as np

SHIFT_TIE = 1e-12
DISTANCE_GRID = 2.0**-34
ROUNDING_NOISE = 1e-9
RECENTRING_SHARE = 0.05


# Series


def columns(x):
    """One series as `(length, channels)` floats, without its trailing NaN."""
    x = np.asarray(x, dtype=np.float64)
    x = x.reshape(len(x), -1)
    return x[~np.isnan(x).all(axis=1)]


def constant_channels(x):
    x = columns(x)
    return x.max(axis=0) - x.min(axis=0) <= 8 * np.finfo(float).eps * np.abs(x).max(axis=0)


def is_constant(x):
    return bool(constant_channels(x).all())


def z_normalize(x, shared_scale=False):
    x = columns(x)
    varying = ~constant_channels(x)
    z = np.zeros_like(x)
    if varying.any():
        axis = None if shared_scale else 0
        # A power of two brings the squares into range without rounding anything.
        _, exponent = np.frexp(np.abs(x[:, varying]).max(axis=axis))
        scaled = np.ldexp(x[:, varying], -exponent)
        scaled -= scaled[0].copy()
        z[:, varying] = scaled - scaled.mean(axis=0)
        z[:, varying] /= z.std() if shared_scale else z[:, varying].std(axis=0)
    return z


def on_grid(distances):
    """Distances as they are compared: those that differ only by rounding become equal."""
    return np.round(np.asarray(distances) / DISTANCE_GRID)


# Shape-based distance


def cross_correlation(x, y, circular=False):
    """The shifts `s`, and `sum_t x[t] * y[t - s]` at each, added over the channels."""
    if circular:
        shifts = np.arange(len(x)) - len(x) // 2
        rolled = y[(np.arange(len(x)) - shifts[:, None]) % len(x)]
        return shifts, (x * rolled).sum(axis=(1, 2))
    shifts = np.arange(1 - len(y), len(x))
    return shifts, sum(np.correlate(a, b, "full") for a, b in zip(x.T, y.T, strict=True))


def ncc(x, y, normalization="coefficient", shared_scale=False):
    x, y = z_normalize(x, shared_scale), z_normalize(y, shared_scale)
    shifts, correlation = cross_correlation(x, y)
    divisor = {
        "coefficient": np.linalg.norm(x) * np.linalg.norm(y) or 1.0,
        "biased": max(len(x), len(y)),
        "unbiased": np.minimum(len(x), len(y) + shifts) - np.maximum(0, shifts),
    }
    return correlation / divisor[normalization]


def sbd_of_normalized(x, y, max_shift, circular):
    if not x.any() or not y.any():
        return float(x.any() or y.any()), 0
    shifts, correlation = cross_correlation(x, y, circular)
    correlation = correlation / (np.linalg.norm(x) * np.linalg.norm(y))
    if max_shift is not None:
        correlation[np.abs(shifts) > max_shift] = -np.inf
    best = correlation.max()
    shift = min(shifts[correlation >= best - SHIFT_TIE], key=lambda s: (abs(s), s))
    return (1 - best if on_grid(1 - best) else 0.0), int(shift)


def sbd_table(X, Y, max_shift=None, circular=False, shared_scale=False, centroids=False):
    """The distances and the shifts of `sbd(X[i], Y[j])`, each as a matrix.

    If `X` are `centroids`, their channels keep their sizes.
    """
    X = [z_normalize(x, shared_scale or centroids) for x in X]
    Y = [z_normalize(y, shared_scale) for y in Y]
    table = np.array([[sbd_of_normalized(x, y, max_shift, circular) for y in Y] for x in X])
    return table[..., 0], table[..., 1].astype(np.int64)


def sbd(x, y, **options):
    distances, shifts = sbd_table([x], [y], **options)
    return distances.item(), shifts.item()


def sbd_matrix(X, Y=None, **options):
    return sbd_table(X, X if Y is None else Y, **options)[0]


def nearest(matrix, n_neighbors, skip_diagonal):
    """The smallest entries of each row and their columns, with ties in column order."""
    keys = on_grid(matrix)
    if skip_diagonal:
        np.fill_diagonal(keys, np.inf)
    indices = np.argsort(keys, axis=1, kind="stable")[:, :n_neighbors]
    return np.take_along_axis(matrix, indices, axis=1), indices


def place(x, shift, frame, circular=False, fill=0.0):
    """`x` delayed by `shift` in a frame of that many samples."""
    if circular:
        return np.roll(x, shift, axis=0)
    placed = np.full((frame, x.shape[1]), fill)
    source = np.arange(frame) - shift
    landed = (source >= 0) & (source < len(x))
    placed[landed] = x[source[landed]]
    return placed


def assign(X, centres, **options):
    """Each series' nearest centre. A constant series has no shape, so it gets none."""
    table, shifts = (matrix.T for matrix in sbd_table(centres, X, **options))
    shapeless = np.array([is_constant(x) for x in X])
    table[shapeless] = 1
    labels = on_grid(table).argmin(axis=1)
    chosen = np.arange(len(X)), labels
    return SimpleNamespace(
        labels=np.where(shapeless, -1, labels),
        distances=table[chosen],
        shifts=shifts[chosen],
        table=table,
    )


# k-Shape


def weights_of(X, sample_weight):
    return np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, dtype=float)


def renormalize(x, shared_scale):
    """z-normalise values of about unit size, among which a channel may be only rounding noise."""
    return z_normalize(x * (x.std(axis=0) > ROUNDING_NOISE), shared_scale)


def as_centroid(x, shared_scale):
    """Centred, and scaled as a whole to the norm that z-normalising would give it."""
    shape = renormalize(columns(x), shared_scale=True)
    return shape if shared_scale else shape * np.sqrt(shape.any(axis=0).mean())


def aligned_row(x, shift, frame, circular, shared_scale):
    return renormalize(place(z_normalize(x, shared_scale), shift, frame, circular), shared_scale)


def centred(rows):
    """`X Q` for each channel of the `(n, frame, channels)` rows."""
    frame = rows.shape[1]
    return (np.eye(frame) - np.ones((frame, frame)) / frame) @ rows


def scatter_matrix(rows, weights):
    flat = centred(rows).reshape(len(rows), -1) * np.sqrt(weights / weights.max())[:, None]
    return flat.T @ flat


def leading_eigenvector(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors[:, values.argmax()]


def principal_shape(rows, weights):
    return leading_eigenvector(scatter_matrix(rows, weights)).reshape(rows.shape[1:])


def with_better_sign(shape, members, weights, **options):
    table = sbd_matrix([shape, -shape], members, centroids=True, **options)
    plus, minus = table @ weights / weights.sum()
    if abs(plus - minus) > DISTANCE_GRID:
        return shape if plus < minus else -shape
    entries = shape.T.ravel()
    return shape * np.sign(entries[np.abs(entries) >= 0.6 * np.abs(entries).max()][0])


def refine(members, shifts, weights, frame, max_shift=None, circular=False, shared_scale=False):
    rows = [
        aligned_row(x, shift, frame, circular, shared_scale)
        for x, shift in zip(members, shifts, strict=True)
    ]
    shape = as_centroid(principal_shape(np.array(rows), weights), shared_scale)
    return with_better_sign(
        shape, members, weights, max_shift=max_shift, circular=circular, shared_scale=shared_scale
    )


def shape_extraction(X, reference=None, sample_weight=None, **options):
    weights = weights_of(X, sample_weight) * [not is_constant(x) for x in X]
    members = [X[i] for i in np.flatnonzero(weights)]
    if reference is None:
        weighted = np.flatnonzero(weights_of(X, sample_weight))
        frame, shifts = max(len(columns(X[i])) for i in weighted), np.zeros(len(members), dtype=int)
    else:
        frame, shifts = len(columns(reference)), sbd_table([reference], members, **options)[1][0]
    return refine(members, shifts, weights[weights > 0], frame, **options)


def recentred(members, shifts, weights, frame):
    """The shifts less the members' median overhang, where that is a real share of the frame."""
    lengths = np.array([len(columns(x)) for x in members])
    overhangs = np.where(shifts < 0, shifts, np.maximum(0, shifts + lengths - frame))
    order = np.argsort(overhangs)
    median = overhangs[order][np.cumsum(weights[order]) >= weights.sum() / 2][0]
    return shifts - median if abs(median) > RECENTRING_SHARE * frame else shifts


def counted_weights(assignment, weights, trim=0.0):
    """The weights, with zeros for the constant series and for those that `trim` leaves out."""
    counted = weights * (assignment.labels >= 0)
    candidates = np.flatnonzero(counted)
    keys = on_grid(assignment.distances)
    farthest_first = candidates[np.argsort(-keys[candidates], kind="stable")]
    trimmed = farthest_first[: int(trim * len(candidates))]
    counted[trimmed[keys[trimmed] > 0]] = 0
    return counted


def next_reseeding(labels, distances, counted, weights, n_clusters):
    """The first empty cluster and the series to fill it with, or None."""
    empty = np.setdiff1d(np.arange(n_clusters), labels[counted > 0])
    keys = on_grid(distances) * (weights > 0) * (labels >= 0)
    return (empty[0], keys.argmax()) if len(empty) and keys.any() else None


def assign_and_reseed(X, centroids, weights, trim, frame, options):
    """Assign, replacing the centroids of empty clusters in place."""
    while True:
        state = assign(X, centroids, centroids=True, **options)
        state.counted = counted_weights(state, weights, trim)
        state.inertia = state.counted @ state.distances
        move = next_reseeding(state.labels, state.distances, state.counted, weights, len(centroids))
        if move is None:
            return state
        cluster, farthest = move
        shared_scale = options.get("shared_scale", False)
        placed = place(z_normalize(X[farthest], shared_scale), 0, frame)
        centroids[cluster] = as_centroid(placed, shared_scale)


def standing(state, weights):
    """The label and shift of each series of positive weight, and whether it is trimmed."""
    return np.column_stack([state.labels, state.shifts, state.counted > 0])[weights > 0].tolist()


def kshape(X, init, max_iter=100, tol=1e-4, trim=0.0, sample_weight=None, **options):
    weights = weights_of(X, sample_weight)
    frame = max(len(columns(X[i])) for i in np.flatnonzero(weights) if not is_constant(X[i]))
    centroids = [as_centroid(start, options.get("shared_scale", False)) for start in init]
    state = assign_and_reseed(X, centroids, weights, trim, frame, options)
    seen, n_iter, converged = [], 0, False
    while not converged and n_iter < max_iter:
        seen.append(standing(state, weights))
        for cluster in np.unique(state.labels[state.counted > 0]):
            inside = np.flatnonzero((state.labels == cluster) & (state.counted > 0))
            members = [X[i] for i in inside]
            shifts = recentred(members, state.shifts[inside], weights[inside], frame)
            centroids[cluster] = refine(members, shifts, weights[inside], frame, **options)
        before, state = state, assign_and_reseed(X, centroids, weights, trim, frame, options)
        n_iter += 1
        converged = (
            standing(state, weights) in seen
            or abs(before.inertia - state.inertia) < tol * before.inertia
            or state.inertia == 0
        )
    state.centroids, state.n_iter, state.converged = np.array(centroids), n_iter, bool(converged)
    return state


# k-medoids


def best_swap_inertia(matrix, medoids, weights):
    """The lowest inertia that replacing one medoid with a series of positive weight reaches."""
    totals = []
    for leaving in range(len(medoids)):
        rest = matrix[:, np.delete(medoids, leaving)].min(axis=1, initial=np.inf)
        totals.append(weights @ np.minimum(rest[:, None], matrix[:, weights > 0]))
    return np.min(totals)


# Global Alignment Kernel


def log_alignment_sum(x, y, sigma):
    """`log G(x, y) + (len(x) + len(y)) * log(sqrt(2) - 1)`, one anti-diagonal at a time.

    The second term cancels in the normalised kernel. It keeps the logarithms of long series
    small, and with them their rounding errors.
    """
    x, y = columns(x), columns(y)
    step = np.log(np.sqrt(2) - 1)
    reversed_y = y[::-1].copy()
    # Entry `i` of anti-diagonal `d` is the cell `(i, d - i)`.
    before_last, last = np.full((2, len(x) + 1), -np.inf)
    before_last[0] = 0
    for diagonal in range(2, len(x) + len(y) + 1):
        low, high = max(1, diagonal - len(y)), min(len(x), diagonal - 1) + 1
        offset = len(y) - diagonal
        gaps = (x[low - 1 : high - 1] - reversed_y[low + offset : high + offset]) / sigma
        # Such a gap leaves nothing of a path, and a larger one would overflow.
        log_h = -0.5 * (np.minimum(np.abs(gaps), 1e100) ** 2).sum(axis=1)
        up, left = last[low - 1 : high - 1], last[low:high]
        corner = before_last[low - 1 : high - 1] + step
        top = np.maximum(np.maximum(up, left), corner)
        paths = np.exp(up - top) + np.exp(left - top) + np.exp(corner - top)
        before_last, last = last, np.full(len(x) + 1, -np.inf)
        last[low:high] = top + (step + log_h + np.log(paths / (2 - np.exp(log_h))))
    return last[-1]


def gak_gram(X, Y, sigma):
    own_x, own_y = ([log_alignment_sum(x, x, sigma) for x in side] for side in (X, Y))
    cross = np.array([[log_alignment_sum(x, y, sigma) for y in Y] for x in X])
    return np.exp(cross - np.add.outer(own_x, own_y) / 2)


def gak(x, y, sigma):
    return gak_gram([x], [y], sigma).item()


def stretched(X, like=None):
    """The series at the median length of `like`, or at their own, as `(n, length, channels)`."""
    times = np.linspace(0, 1, int(np.median([len(x) for x in (X if like is None else like)])))
    by_channel = [[np.interp(times, np.linspace(0, 1, len(x)), c) for c in columns(x).T] for x in X]
    return np.transpose(by_channel, (0, 2, 1))


def whole_series_distances(X):
    """The non-zero Euclidean distances of all pairs, whose median is the default bandwidth."""
    flat = stretched(X).reshape(len(X), -1)
    distances = np.linalg.norm(flat[:, None] - flat, axis=2)[np.triu_indices(len(X), 1)]
    return distances[distances > 0]


# Kernel k-means


def memberships(labels, weights, n_clusters):
    """`(n, k)`: each series' share of the weight of each cluster."""
    shares = (labels[:, None] == np.arange(n_clusters)) * weights[:, None]
    return shares / shares.sum(axis=0)


def feature_distances(gram, shares, cross=None):
    """Squared distances to the clusters' means, of the training series or the rows of `cross`."""
    within = np.diag(shares.T @ gram @ shares)
    return np.maximum(0, 1 - 2 * (gram if cross is None else cross) @ shares + within)


def kernel_kmeans(gram, init, max_iter=300, tol=1e-4, sample_weight=None):
    weights = weights_of(gram, sample_weight)
    labels, n_clusters = np.asarray(init), max(init) + 1
    inertia, n_iter, converged = np.inf, 0, False
    while not converged and n_iter < max_iter:
        partition = labels
        shares = memberships(partition, weights, n_clusters)
        while True:
            table = feature_distances(gram, shares)
            labels = on_grid(table).argmin(axis=1)
            distances = table[np.arange(len(gram)), labels]
            move = next_reseeding(labels, distances, weights, weights, n_clusters)
            if move is None:
                break
            cluster, farthest = move
            shares[:, cluster] = np.arange(len(gram)) == farthest
        before, inertia = inertia, weights @ distances
        n_iter += 1
        settled = np.array_equal(labels[weights > 0], partition[weights > 0])
        converged = settled or (n_iter > 1 and abs(before - inertia) < tol * before)
    return SimpleNamespace(
        labels=labels,
        distances=distances,
        inertia=inertia,
        n_iter=n_iter,
        converged=bool(converged),
        table=table,
        shares=shares,
    )
