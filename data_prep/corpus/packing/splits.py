"""Hold some pieces out, repeat or sample the others by weight and share, and shuffle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import Indices, places_in_runs
from data_prep.corpus.matching.units import mixed
from data_prep.corpus.matching.verdicts import lottery_numbers
from data_prep.corpus.packing.pieces import Pieces, by_shard
from data_prep.corpus.packing.shares import apply_shares
from data_prep.corpus.reasons import KEPT, REASONS
from data_prep.corpus.rewrites import reasons_by_original
from data_prep.corpus.sources import Source
from data_prep.corpus.workspace import Shard, Workspace
from tcrag_core.errors import TcragError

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


class Layout(NamedTuple):
    groups: list[Group]
    revised: list[Shard]  # Each has lost more documents, whose reasons are in revised/.


def lay_out(
    work: Workspace, shards: Sequence[Shard], sources: Sequence[Source], held_out_fraction: float
) -> Layout:
    """Write the pieces of each group."""
    # 1. Shuffle by a hash of the text, so that the order of the files does not matter.
    # The pieces of a document stay together and in order.
    weights = [sources[shard.source].settings.weight for shard in shards]
    pieces = np.concatenate(
        [_pieces_of(work, shard, number, weights[number]) for number, shard in enumerate(shards)]
    )
    pieces = pieces[np.argsort(pieces["key"], kind="stable")]

    # 2. Hold some out for validation, but never a rewrite, whose original is trained on.
    rewrite_sources = np.array([source.settings.kind == "rewrite" for source in sources])
    is_rewrite = rewrite_sources[pieces["source"]]
    held_out = np.zeros(len(pieces), bool)
    held_out[~is_rewrite] = _held_out(pieces[~is_rewrite], held_out_fraction)
    validation = pieces[held_out]
    pieces = pieces[~held_out]

    # 3. Drop the rewrites of documents that may not be trained on.
    reasons = np.full(len(pieces), KEPT, np.int8)
    is_rewrite = is_rewrite[~held_out]
    if is_rewrite.any():
        others = [shard for shard in shards if not rewrite_sources[shard.source]]
        originals = _originals(work, shards, pieces[is_rewrite])
        reasons[is_rewrite] = reasons_by_original(work, others, originals, validation["id"])
    is_sound = reasons == KEPT

    # 4. Reach the shares. A document that is partly held out is never sampled out.
    pieces["copies"][~is_sound] = 0
    apply_shares(pieces, sources)
    sampled_out = is_sound & (pieces["copies"] == 0)
    is_split = sampled_out & np.isin(pieces["id"], validation["id"])
    pieces["copies"][is_split] = 1
    reasons[sampled_out & ~is_split] = REASONS.index("sampled_out")
    is_dropped = reasons != KEPT
    revised = _write_revisions(work, shards, pieces[is_dropped], reasons[is_dropped])

    # 5. Divide each split into groups.
    groups = []
    for split, own_pieces in {"train": _repeated(pieces), "validation": validation}.items():
        parts = _equal_parts(own_pieces)
        for number, part in enumerate(parts):
            group = Group(split, f"data-{number:05}-of-{len(parts):05}")
            work.write_array(f"pieces/{group.path}", part)
            groups.append(group)
    return Layout(groups, revised)


def _pieces_of(work: Workspace, shard: Shard, number: int, weight: float) -> Pieces:
    pieces = work.read_array(f"tokens/{shard.name}-pieces")
    facts = work.read_array(f"clean/{shard.name}-facts")[pieces["row"]]
    pieces["key"] = facts["digest"][:, 0]
    pieces["id"] = facts["id"]
    pieces["shard"] = number

    # A weight of 2.3 gives every document two copies, and 30% of them a third.
    gets_extra_copy = lottery_numbers(facts) < weight % 1
    pieces["copies"] = int(weight) + gets_extra_copy
    return pieces


def _originals(work: Workspace, shards: Sequence[Shard], pieces: Pieces) -> NDArray[np.uint64]:
    """For each piece of a rewrite, the id of its original."""
    originals = np.zeros(len(pieces), np.uint64)
    for number, own in by_shard(pieces):
        of_shard = work.read_array(f"clean/{shards[number].name}-originals")
        originals[own] = of_shard[pieces["row"][own]]
    return originals


def _write_revisions(
    work: Workspace, shards: Sequence[Shard], dropped: Pieces, reasons: NDArray[np.int8]
) -> list[Shard]:
    revised = []
    for number, own in by_shard(dropped):
        shard = shards[number]
        shard_reasons = work.read_array(f"tokens/{shard.name}-reasons")
        shard_reasons[dropped["row"][own]] = reasons[own]
        work.write_array(f"revised/{shard.name}", shard_reasons)
        revised.append(shard)
    return revised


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
