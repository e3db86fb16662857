"""Optional dependencies: an import that fails says which extra brings it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def requires(extra: str) -> Iterator[None]:
    """Turn an `ImportError` inside the block into one that names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This part of shapeclust needs the '{extra}' extra ({error}). "
            f'In a clone of shapeclust, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
