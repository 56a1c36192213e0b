"""Cut the kept documents into pieces, hold some out, repeat by weight, and shuffle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from configs.schema import DataSettings
from data_prep.corpus.matching.units import mixed
from data_prep.corpus.matching.verdicts import lot
from data_prep.corpus.workspace import Shard, Workspace
from tcrag_core.errors import TcragError

# `start` is in the shard's tokens, and `offset` in the document's.
PIECE = np.dtype(
    [
        ("key", "u8"),
        ("id", "u8"),
        ("shard", "i4"),
        ("start", "i4"),
        ("offset", "i4"),
        ("length", "i4"),
        ("source", "i2"),
        ("copies", "i2"),
    ]
)
Pieces = NDArray[np.void]
_GROUP_TOKENS = 16_000_000  # packed together; at 4,096 a sequence, its last one costs 0.03%


class TooLittle(TcragError):
    """No corpus can be made of these files."""


@dataclass(frozen=True)
class Group:
    split: str
    name: str


def lay_out(
    work: Workspace, shards: Sequence[Shard], weights: Sequence[float], data: DataSettings
) -> list[Group]:
    pieces = np.concatenate(
        [
            _pieces(work, shard, n, weights[shard.source], data.sequence_length)
            for n, shard in enumerate(shards)
        ]
    )
    pieces = pieces[np.argsort(pieces["key"], kind="stable")]  # a shuffle that no file order moves
    held = _held_out(pieces, data.validation_fraction)
    groups = []
    for split, chosen in (("train", _repeated(pieces[~held])), ("validation", pieces[held])):
        ends = chosen["length"].cumsum(dtype=np.int64)
        count = -(-int(ends[-1]) // _GROUP_TOKENS)
        for n, part in enumerate(
            np.split(chosen, np.searchsorted(ends, ends[-1] * np.arange(1, count) / count))
        ):
            groups.append(Group(split, f"data-{n:05}-of-{count:05}"))
            work.write_array(f"pieces/{split}/{groups[-1].name}", part)
    return groups


def _pieces(work: Workspace, shard: Shard, number: int, weight: float, limit: int) -> Pieces:
    """Only a document that no sequence can hold is cut."""
    kept = work.read_array(f"verdicts/{shard.name}")["reason"] == 0
    facts = work.read_array(f"clean/{shard.name}-facts")[kept]
    lengths = work.read_array(f"tokens/{shard.name}-lengths")
    counts = -(-lengths // limit)
    owner = np.repeat(np.arange(len(lengths)), counts)
    pieces = np.zeros(len(owner), PIECE)
    pieces["offset"] = (np.arange(len(owner)) - (counts.cumsum() - counts)[owner]) * limit
    pieces["length"] = np.minimum(lengths[owner] - pieces["offset"], limit)
    pieces["start"] = (lengths.cumsum() - lengths)[owner] + pieces["offset"]
    pieces["key"], pieces["id"] = facts["digest"][owner, 0], facts["id"][owner]
    pieces["copies"] = (int(weight) + (lot(facts) < weight % 1))[owner]
    pieces["shard"], pieces["source"] = number, shard.source
    return pieces


def _held_out(pieces: Pieces, fraction: float) -> NDArray[np.bool_]:
    """About that share of each source's tokens."""
    useful = np.flatnonzero(pieces["length"] > 1)  # a lone token predicts nothing
    if len(useful) < 2:
        raise TooLittle(
            "After cleaning and deduplication there is too little text to both train and "
            "validate on. Add documents."
        )
    held = np.zeros(len(pieces), bool)
    for source in np.unique(pieces["source"]):
        own = np.flatnonzero(pieces["source"] == source)
        held[own[: _count(pieces[own], fraction)]] = True
    if not held[useful].any():  # every source is a single piece
        held[: useful[0] + 1] = True
    return held


def _count(pieces: Pieces, fraction: float) -> int:
    """Whole documents, unless that would take far too many tokens, as of a source of two books."""
    ends = pieces["length"].cumsum(dtype=np.int64)
    useful = np.flatnonzero(pieces["length"] > 1)
    most = int(useful[-1]) if len(useful) else 0  # that one is trained on
    count = min(int(np.searchsorted(ends, fraction * ends[-1])) + 1, most)
    firsts = np.flatnonzero(pieces["offset"] == 0)
    near = [
        n
        for n in firsts[np.searchsorted(firsts, count) :][:1]
        if 0 < n <= most and ends[n - 1] <= 3 * ends[count - 1]
    ]
    near += [n for n in firsts[firsts < count][-1:] if n > 0]
    return int(near[0]) if near else count


def _repeated(pieces: Pieces) -> Pieces:
    if (pieces["copies"] == 1).all():
        return pieces
    copies = pieces["copies"].astype(np.int64)
    repeated = np.repeat(pieces, copies)
    copy = np.arange(len(repeated)) - np.repeat(copies.cumsum() - copies, copies)
    return repeated[np.argsort(mixed(repeated["key"] + copy.astype(np.uint64)), kind="stable")]
