"""Cut the kept documents into pieces, hold some out, repeat by weight, and shuffle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from configs.schema import DataSettings
from data_prep.corpus.matching.runs import Indices, places_in_runs, run_starts
from data_prep.corpus.matching.units import mixed
from data_prep.corpus.matching.verdicts import KEPT, lottery_numbers
from data_prep.corpus.workspace import Shard, Workspace
from tcrag_core.errors import TcragError

# A piece is a whole document, or as much of one as a sequence holds.
PIECE = np.dtype(
    [
        ("key", "u8"),  # a hash of the document's text, which the shuffle sorts by
        ("id", "u8"),  # the document's id
        ("shard", "i4"),
        ("start", "i4"),  # where the piece starts in the shard's tokens
        ("offset", "i4"),  # where it starts in the document's tokens
        ("length", "i4"),
        ("source", "i2"),
        ("copies", "i2"),  # how many times it is trained on
    ]
)
Pieces = NDArray[np.void]
_GROUP_TOKENS = 16_000_000  # A group's last sequence may be nearly empty: 0.03% at 4,096 tokens.
_MAX_OVERSHOOT = 3  # To finish a document, up to this many times the wanted tokens are held out.


class TooLittle(TcragError):
    """No corpus can be made of these files."""


@dataclass(frozen=True)
class Group:
    """Pieces that are packed together, and become one file of a split."""

    split: str
    name: str

    @property
    def path(self) -> str:
        return f"{self.split}/{self.name}"


def lay_out(
    work: Workspace, shards: Sequence[Shard], weights: Sequence[float], data: DataSettings
) -> list[Group]:
    """Write the pieces of each group, and return the groups."""
    # 1. Cut the documents into pieces.
    by_shard = [
        _cut(work, shard, number, weight=weights[shard.source], limit=data.sequence_length)
        for number, shard in enumerate(shards)
    ]
    pieces = np.concatenate(by_shard)

    # 2. Shuffle by a hash of the text, so that the order of the files does not matter.
    # The pieces of a document stay together and in order.
    pieces = pieces[np.argsort(pieces["key"], kind="stable")]

    # 3. Hold some out for validation. Only the others are repeated by their source's weight.
    held_out = _held_out(pieces, data.validation_fraction)
    splits = {"train": _repeated(pieces[~held_out]), "validation": pieces[held_out]}

    # 4. Divide each split into groups.
    groups = []
    for split, own_pieces in splits.items():
        parts = _equal_parts(own_pieces)
        for number, part in enumerate(parts):
            group = Group(split, f"data-{number:05}-of-{len(parts):05}")
            work.write_array(f"pieces/{group.path}", part)
            groups.append(group)
    return groups


def _cut(work: Workspace, shard: Shard, number: int, *, weight: float, limit: int) -> Pieces:
    """The pieces of a shard's kept documents. Only a document over `limit` tokens has several."""
    kept = work.read_array(f"verdicts/{shard.name}")["reason"] == KEPT
    facts = work.read_array(f"clean/{shard.name}-facts")[kept]
    lengths = work.read_array(f"tokens/{shard.name}-lengths")

    # A weight of 2.3 gives every document two copies, and 30% of them a third.
    gets_extra_copy = lottery_numbers(facts) < weight % 1
    copies = int(weight) + gets_extra_copy

    piece_counts = (lengths + limit - 1) // limit
    document = np.repeat(np.arange(len(lengths)), piece_counts)  # for each piece
    pieces = np.zeros(len(document), PIECE)
    pieces["key"] = facts["digest"][document, 0]
    pieces["id"] = facts["id"][document]
    pieces["shard"] = number
    pieces["offset"] = places_in_runs(piece_counts) * limit
    pieces["start"] = run_starts(lengths)[document] + pieces["offset"]
    pieces["length"] = np.minimum(lengths[document] - pieces["offset"], limit)
    pieces["source"] = shard.source
    pieces["copies"] = copies[document]
    return pieces


def _useful(pieces: Pieces) -> Indices:
    """The pieces in which there is something to predict, which takes two tokens."""
    return np.flatnonzero(pieces["length"] > 1)


def _held_out(pieces: Pieces, fraction: float) -> NDArray[np.bool_]:
    """Mark the first pieces of each source, up to about that fraction of its tokens."""
    useful = _useful(pieces)
    if len(useful) < 2:
        raise TooLittle(
            "After cleaning and deduplication there is too little text to both train and "
            "validate on. Add documents."
        )
    held_out = np.zeros(len(pieces), bool)
    for source in np.unique(pieces["source"]):
        own = np.flatnonzero(pieces["source"] == source)
        count = _count_to_hold_out(pieces[own], fraction)
        held_out[own[:count]] = True
    if not held_out[useful].any():  # Every source is a single piece, so take the first of them.
        held_out[: useful[0] + 1] = True
    return held_out


def _count_to_hold_out(pieces: Pieces, fraction: float) -> int:
    """How many of one source's pieces to hold out. They are whole documents where possible."""
    # 1. Count the pieces that reach the fraction. The last useful piece is always trained on.
    tokens_so_far = pieces["length"].cumsum(dtype=np.int64)
    useful = _useful(pieces)
    most = int(useful[-1]) if len(useful) else 0
    wanted = int(np.searchsorted(tokens_so_far, fraction * tokens_so_far[-1])) + 1
    count = min(wanted, most)

    # 2. Go on to the end of the document, unless that takes far too many tokens.
    document_starts = np.flatnonzero(pieces["offset"] == 0)
    later = document_starts[document_starts >= count]
    if len(later) and 0 < later[0] <= most:
        longer = int(later[0])
        if tokens_so_far[longer - 1] <= _MAX_OVERSHOOT * tokens_so_far[count - 1]:
            return longer

    # 3. Otherwise go back to the start of the document, unless that leaves nothing.
    earlier = document_starts[document_starts < count]
    if len(earlier) and earlier[-1] > 0:
        return int(earlier[-1])

    # 4. Otherwise split the document, as for a source of two books.
    return count


def _repeated(pieces: Pieces) -> Pieces:
    """Each piece as many times as it has copies, shuffled again so that the copies lie apart."""
    if (pieces["copies"] == 1).all():
        return pieces
    copies = pieces["copies"].astype(np.int64)
    repeated = np.repeat(pieces, copies)
    copy_numbers = places_in_runs(copies).astype(np.uint64)
    keys = mixed(repeated["key"] + copy_numbers)
    return repeated[np.argsort(keys, kind="stable")]


def _equal_parts(pieces: Pieces) -> list[Pieces]:
    """Parts of about equal numbers of tokens, each small enough to be a group."""
    tokens_so_far = pieces["length"].cumsum(dtype=np.int64)
    total = int(tokens_so_far[-1])
    count = math.ceil(total / _GROUP_TOKENS)
    cuts = np.searchsorted(tokens_so_far, total * np.arange(1, count) / count)
    return np.split(pieces, cuts)
