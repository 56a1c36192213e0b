"""A piece is a whole document, or as much of one as a sequence holds."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import Indices, opens_run

PIECE = np.dtype(
    [
        ("key", "u8"),  # a hash of the document's text, which the shuffle sorts by
        ("id", "u8"),  # the document's id
        ("shard", "i4"),
        ("row", "i4"),  # the document's place in the shard
        ("start", "i4"),  # where the piece starts in the shard's tokens
        ("offset", "i4"),  # where it starts in the document's tokens
        ("length", "i4"),
        ("source", "i2"),
        ("copies", "i2"),  # how many times it is trained on
    ]
)
Pieces = NDArray[np.void]


def by_shard(pieces: Pieces) -> Iterator[tuple[int, Indices]]:
    """The number of each shard that has any of the pieces, and the places of those."""
    order = np.argsort(pieces["shard"], kind="stable")
    firsts = np.flatnonzero(opens_run(pieces["shard"][order]))
    for own in np.split(order, firsts)[1:]:
        yield int(pieces["shard"][own[0]]), own


def trained_tokens(pieces: Pieces, sources: int) -> list[int]:
    """For each source, its tokens with all their copies."""
    tokens = pieces["length"].astype(np.int64) * pieces["copies"]
    by_source = np.bincount(pieces["source"], weights=tokens, minlength=sources)
    return [int(count) for count in by_source]
