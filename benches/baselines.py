"""What a careful user would write with NumPy, SciPy and scikit-learn, for `(n, length)` arrays."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import fft, signal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances, silhouette_samples
from sklearn.neighbors import NearestNeighbors


def z_normalize(X):
    centred = X - X.mean(axis=-1, keepdims=True)
    return centred / centred.std(axis=-1, keepdims=True)


def ncc(x, y):
    return signal.correlate(z_normalize(x), z_normalize(y)) / np.sqrt(len(x) * len(y))


def sbd(x, y):
    correlation = ncc(x, y)
    best = correlation.argmax()
    return 1 - correlation[best], best - (len(y) - 1)


def sbd_matrix(X, n_threads=1):
    """Transform each series once, and correlate it with all later ones in one batch."""
    spectra, n_fft = _unit_spectra(X)
    conjugates = spectra.conj()
    matrix = np.zeros((len(X), len(X)))

    def fill(i):
        correlations = fft.irfft(spectra[i] * conjugates[i + 1 :], n_fft, overwrite_x=True)
        matrix[i, i + 1 :] = 1 - correlations.max(axis=1)

    with ThreadPoolExecutor(n_threads) as threads:
        list(threads.map(fill, range(len(X) - 1)))
    return matrix + matrix.T


def sbd_to_centres(X, centres):
    spectra, n_fft = _unit_spectra(X)
    conjugates = _unit_spectra(centres)[0].conj()
    peaks = [fft.irfft(spectra * conjugate, n_fft).max(axis=1) for conjugate in conjugates]
    return 1 - np.column_stack(peaks)


def sbd_neighbors(X, n_neighbors):
    matrix = sbd_matrix(X)
    np.fill_diagonal(matrix, np.inf)
    return matrix.argsort(axis=1)[:, :n_neighbors]


def shape_extraction(X):
    """The top eigenvector, with the sign that has the lower total SBD to the series."""
    rows = z_normalize(X)
    centroid = z_normalize(np.linalg.eigh(rows.T @ rows).eigenvectors[:, -1])
    (spectra, n_fft), (spectrum, _) = _unit_spectra(X), _unit_spectra(centroid[None])
    correlations = fft.irfft(spectra * spectrum.conj(), n_fft, overwrite_x=True)
    is_better = correlations.max(axis=1).sum() >= -correlations.min(axis=1).sum()
    return centroid if is_better else -centroid


def median_distance(X, n_sampled=128):
    return np.median(pdist(X[:n_sampled]))


def euclidean(x, y):
    return np.linalg.norm(z_normalize(x) - z_normalize(y))


def euclidean_matrix(X):
    return euclidean_distances(z_normalize(X))


def euclidean_neighbors(X, n_neighbors):
    return NearestNeighbors(n_neighbors=n_neighbors).fit(z_normalize(X)).kneighbors()


def euclidean_silhouettes(X, labels):
    return silhouette_samples(z_normalize(X), labels)


def mean(X):
    return z_normalize(X).mean(axis=0)


def kmeans(X, k, **options):
    return KMeans(k, random_state=0, **options).fit(z_normalize(X))


def ward(X, k):
    return fcluster(linkage(z_normalize(X), "ward"), k, "maxclust")


def _unit_spectra(X):
    length = X.shape[1]
    n_fft = fft.next_fast_len(2 * length - 1, real=True)
    return fft.rfft(z_normalize(X) / np.sqrt(length), n_fft), n_fft
