"""Decide, over all sources together, which documents stay."""

import tempfile
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from configs.schema import SourceSettings
from data_prep.corpus.matching import minhash
from data_prep.corpus.matching.copies import near_originals
from data_prep.corpus.matching.runs import Indices, run_starts
from data_prep.corpus.matching.wording import Wording, wording
from data_prep.corpus.reasons import KEPT, REASONS
from data_prep.corpus.workspace import Shard, Workspace

# What is known of a document by itself, before it is compared with the others.
FACTS = np.dtype([("id", "u8"), ("digest", "u8", 2), ("length", "i4"), ("reason", "i1")])
# For a duplicate, `original` is the id of the document that it repeats. Otherwise it is 0.
_VERDICT = np.dtype([("reason", "i1"), ("original", "u8")])
# Documents of these kinds are duplicates only if they are equal. A graph's names may differ by case
# alone, and a chat that stops earlier or is punctuated otherwise teaches another reply.
_NEVER_NEAR = ("graph", "chat")


def decide(work: Workspace, shards: Sequence[Shard], sources: Sequence[SourceSettings]) -> None:
    """Write a verdict for every document of every shard."""
    if work.has("verdicts/done.json"):
        return

    # 1. Gather the facts. A document that has a fault of its own is dropped already.
    facts = np.concatenate([work.read_array(f"clean/{shard.name}-facts") for shard in shards])
    shard_sizes = [shard.documents for shard in shards]
    source_numbers = np.repeat([shard.source for shard in shards], shard_sizes)
    weights = np.array([source.weight for source in sources])[source_numbers]
    standings = _standings(sources)[source_numbers]
    may_be_near = np.array([source.kind not in _NEVER_NEAR for source in sources])[source_numbers]
    verdicts = np.zeros(len(facts), _VERDICT)
    verdicts["reason"] = facts["reason"]

    # 2. Rank the documents. Of duplicates, that of the best source stays, and then the longest.
    order = np.lexsort((facts["id"], facts["digest"][:, 0], -facts["length"], standings))

    def still_kept() -> Indices:
        kept: Indices = order[verdicts["reason"][order] == KEPT]
        return kept

    def drop(originals: Indices, reason: str) -> None:
        is_copy = originals >= 0
        verdicts["reason"][is_copy] = REASONS.index(reason)
        verdicts["original"][is_copy] = facts["id"][originals[is_copy]]

    # 3. Drop exact duplicates, and then near ones.
    if (verdicts["reason"] == KEPT).any():
        drop(minhash.exact_originals(facts["digest"], still_kept()), "exact_duplicate")
        distinct = still_kept()
        compared = distinct[may_be_near[distinct]]
        drop(_near_originals(work, shards, compared, standings), "near_duplicate")

    # 4. A source with a weight below 1 keeps only that share of its documents.
    sampled_out = (verdicts["reason"] == KEPT) & (lottery_numbers(facts) >= weights)
    verdicts["reason"][sampled_out] = REASONS.index("sampled_out")

    # 5. Give each shard its part of the verdicts.
    parts = np.split(verdicts, np.cumsum(shard_sizes)[:-1])
    for shard, part in zip(shards, parts, strict=True):
        work.write_array(f"verdicts/{shard.name}", part)
    work.write_json("verdicts/done.json", True)


def lottery_numbers(facts: NDArray[np.void]) -> NDArray[np.float64]:
    """A number from 0 to 1 for each document, which depends on its text alone.

    A weight of 0.3 takes the documents whose number is below 0.3.
    """
    top_53_bits = facts["digest"][:, 1] >> np.uint64(11)
    numbers: NDArray[np.float64] = top_53_bits / 2.0**53
    return numbers


def _standings(sources: Sequence[SourceSettings]) -> Indices:
    """A number for each source, lowest for the most weight. Rewrites come after all the others."""
    keys = [(source.kind == "rewrite", -source.weight) for source in sources]
    return np.array([sorted(keys).index(key) for key in keys])


def _near_originals(
    work: Workspace, shards: Sequence[Shard], order: Indices, standings: Indices
) -> Indices:
    """For each document, the kept one of `order` that says all that it says, or -1."""
    members, sizes = minhash.families(_signatures(work, shards), order)
    originals = np.full(len(standings), -1)
    with tempfile.TemporaryFile(dir=work.folder) as file:
        lengths = _write_texts(file, work, shards, members)
        offsets = run_starts(lengths)

        def read(document: int) -> Wording:
            file.seek(offsets[document])
            return wording(file.read(lengths[document]).decode())

        for start, size in zip(run_starts(sizes), sizes, strict=True):
            texts = {member: read(member) for member in members[start : start + size].tolist()}
            # The longest is now the one that says most, and not the one with the longest address.
            ranked = sorted(texts, key=lambda each: (standings[each], -len(texts[each].words)))
            found = near_originals([texts[member] for member in ranked])
            originals[ranked] = [ranked[place] if place >= 0 else -1 for place in found]
    return originals


def _write_texts(
    file: BinaryIO, work: Workspace, shards: Sequence[Shard], documents: Indices
) -> Indices:
    """Write these documents' texts end to end, so that memory need hold only one family's.

    Returns the number of bytes written for each document of the shards.
    """
    shard_sizes = np.array([shard.documents for shard in shards])
    is_wanted = np.zeros(shard_sizes.sum(), bool)
    is_wanted[documents] = True
    lengths = np.zeros(len(is_wanted), np.int64)
    for shard, first in zip(shards, run_starts(shard_sizes), strict=True):
        rows = np.flatnonzero(is_wanted[first : first + shard.documents])
        if len(rows):
            texts = work.read_table(f"clean/{shard.name}")["text"].take(rows).to_pylist()
            lengths[first + rows] = [file.write(text.encode()) for text in texts]
    return lengths


def _signatures(work: Workspace, shards: Sequence[Shard]) -> minhash.Signatures:
    """They are mapped from one file, since twelve million documents have 1.5 GB of them."""
    with work.writing("signatures") as path, path.open("wb") as file:
        for shard in shards:
            file.write(work.read_array(f"clean/{shard.name}-signatures").tobytes())
    return np.memmap(work.folder / "signatures", np.uint8, "r").reshape(-1, minhash.HASHES)
