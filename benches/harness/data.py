"""Series to time the methods on."""

import numpy as np
from shapeclust.datasets import load_ucr

# Small blocks keep the generator's temporaries out of the figures for peak memory.
BLOCK_SAMPLES = 1 << 16


def ucr(name: str, n: int | None = None) -> tuple[np.ndarray, int]:
    """A UCR set, or a fixed random sample of `n` of its series, and its number of classes."""
    X, classes = load_ucr(name)
    if n is not None:
        X = X[np.random.default_rng(0).permutation(len(X))[:n]]
    return np.ascontiguousarray(X), len(np.unique(classes))


def planted(n: int, length: int, n_shapes: int = 10) -> np.ndarray:
    """Noisy copies of smooth random shapes, each shifted by up to an eighth of the length."""
    return plant(np.empty((n, length)), n_shapes)


def plant(out: np.ndarray, n_shapes: int = 10) -> np.ndarray:
    """Fill `out`, which may be a mapped file, with the series of `planted`."""
    rng = np.random.default_rng(0)
    n, length = out.shape
    span = length + length // 4
    harmonics = rng.standard_normal((n_shapes, 8)) + 1j * rng.standard_normal((n_shapes, 8))
    shapes = np.fft.irfft(harmonics, span)
    shapes /= shapes.std(axis=1, keepdims=True)
    windows = np.lib.stride_tricks.sliding_window_view(shapes, length, axis=1)

    rows = max(1, BLOCK_SAMPLES // length)
    for start in range(0, n, rows):
        block = out[start : start + rows]
        shape, shift = rng.integers(windows.shape[:2], size=(len(block), 2)).T
        block[:] = windows[shape, shift] + 0.5 * rng.standard_normal(block.shape, np.float32)
    return out
