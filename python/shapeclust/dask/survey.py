"""What a fit has to know of its series before it starts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class BlockSurvey(NamedTuple):
    first: int
    n_series: int
    n_counted: int
    """The series that have a shape and a positive weight."""
    has_weight: bool
    shortest: int
    longest: int
    longest_shape: int
    """The length of the longest series that counts, or 0."""


class Survey(NamedTuple):
    n_series: int
    n_counted: int
    has_weight: bool
    frame: int
    """The length of a centroid."""
    channels: int
    equal_lengths: bool

    @classmethod
    def of(cls, blocks: Sequence[BlockSurvey], channels: int) -> Survey:
        longest = max(block.longest for block in blocks)
        return cls(
            n_series=sum(block.n_series for block in blocks),
            n_counted=sum(block.n_counted for block in blocks),
            has_weight=any(block.has_weight for block in blocks),
            frame=max(block.longest_shape for block in blocks) or longest,
            channels=channels,
            equal_lengths=all(block.shortest == longest for block in blocks),
        )


def check_circular(blocks: Sequence[BlockSurvey]) -> None:
    """The core has seen to equal lengths within each block, but not across them."""
    expected = blocks[0].longest
    for block in blocks:
        if block.longest != expected:
            raise ValueError(
                f"X: series {block.first} has length {block.longest}, but circular=True needs "
                f"equal lengths ({expected}). Stretch the series to one length first."
            )
