"""Keep the copies of a piece in different sequences.

They are equally long, so best fit alone would lay them side by side, and they would all be trained
on in one step. Instead the pieces are dealt into rounds, and each round is packed by itself.
"""

import numpy as np

from data_prep.corpus.matching.runs import Indices, places_in_runs
from data_prep.corpus.matching.units import mixed
from data_prep.corpus.packing.packer import best_fit
from data_prep.corpus.packing.pieces import Pieces


def fit_in_rounds(pieces: Pieces, capacity: int) -> list[list[int]]:
    """Group the indices of `pieces` into sequences. With no copies, this is `best_fit`."""
    places = (pieces["shard"].astype(np.uint64) << np.uint64(32)) | pieces["start"].astype(
        np.uint64
    )
    _, identities = np.unique(places, return_inverse=True)  # Copies have the same number.
    rounds = _rounds(pieces, identities)
    lengths = pieces["length"].tolist()

    sequences: list[list[int]] = []
    emptiest: list[int] = []
    for number in np.unique(rounds):
        own = np.flatnonzero(rounds == number).tolist()

        # 1. Fill up the emptiest sequence of the last round. It takes a second copy of a piece
        # only if a whole round is shorter than a sequence, which would otherwise stay half empty.
        is_short = sum(lengths[piece] for piece in own) < capacity
        room = capacity - sum(lengths[piece] for piece in emptiest)
        held = set(identities[emptiest].tolist())
        rest = []
        for piece in sorted(own, key=lambda piece: -lengths[piece]):
            may_join = is_short or identities[piece] not in held
            if emptiest and lengths[piece] <= room and may_join:
                emptiest.append(piece)
                room -= lengths[piece]
            else:
                rest.append(piece)

        # 2. Pack the rest.
        fitted = best_fit([lengths[piece] for piece in rest], capacity)
        new = [[rest[place] for place in sequence] for sequence in fitted]
        sequences += new
        if new:
            emptiest = min(new, key=lambda sequence: sum(lengths[piece] for piece in sequence))
    return sequences


def _rounds(pieces: Pieces, identities: Indices) -> Indices:
    """There are as many rounds as any piece has copies, and each is a fair sample of the group.

    A piece's copies lie at equal steps through the rounds, from a start that its hash gives.
    """
    counts = np.bincount(identities)
    copy_numbers = np.empty(len(pieces), np.int64)
    copy_numbers[np.argsort(identities, kind="stable")] = places_in_runs(counts)
    total = int(counts.max())
    hashes = mixed(~pieces["key"] + pieces["offset"].astype(np.uint64))
    starts = (hashes % np.uint64(total)).astype(np.int64)
    rounds: Indices = (copy_numbers * total + starts) // counts[identities]
    return rounds
