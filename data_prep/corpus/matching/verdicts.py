"""Decide, over all sources together, which documents stay."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from configs.schema import SourceSettings
from data_prep.corpus.matching import minhash
from data_prep.corpus.matching.runs import Indices
from data_prep.corpus.workspace import Shard, Workspace

# Why a document is dropped. The work files hold a reason as its place in this list.
REASONS = (
    "",
    "empty",
    "garbled",
    "repetition",
    "contaminated",
    "exact_duplicate",
    "near_duplicate",
    "sampled_out",
)
KEPT = REASONS.index("")

# What is known of a document by itself, before it is compared with the others.
FACTS = np.dtype([("id", "u8"), ("digest", "u8", 2), ("length", "i4"), ("reason", "i1")])
# For a duplicate, `original` is the id of the document that it repeats. Otherwise it is 0.
_VERDICT = np.dtype([("reason", "i1"), ("original", "u8")])


def decide(work: Workspace, shards: Sequence[Shard], sources: Sequence[SourceSettings]) -> None:
    """Write a verdict for every document of every shard."""
    if work.has("verdicts/done.json"):
        return

    # 1. Gather the facts. A document that has a fault of its own is dropped already.
    facts = np.concatenate([work.read_array(f"clean/{shard.name}-facts") for shard in shards])
    shard_sizes = [shard.documents for shard in shards]
    source_numbers = np.repeat([shard.source for shard in shards], shard_sizes)
    weights = np.array([source.weight for source in sources])[source_numbers]
    from_graph = np.array([source.kind == "graph" for source in sources])[source_numbers]
    verdicts = np.zeros(len(facts), _VERDICT)
    verdicts["reason"] = facts["reason"]

    # 2. Rank the documents. Of duplicates, the one with most weight stays, and then the longest.
    order = np.lexsort((facts["id"], facts["digest"][:, 0], -facts["length"], -weights))

    def still_kept() -> Indices:
        kept: Indices = order[verdicts["reason"][order] == KEPT]
        return kept

    def drop(originals: Indices, reason: str) -> None:
        is_copy = originals >= 0
        verdicts["reason"][is_copy] = REASONS.index(reason)
        verdicts["original"][is_copy] = facts["id"][originals[is_copy]]

    # 3. Drop exact duplicates, and then near ones. A graph's sentences are not compared with each
    # other, since two that differ in one name state different facts.
    if (verdicts["reason"] == KEPT).any():
        drop(minhash.exact_originals(facts["digest"], still_kept()), "exact_duplicate")
        signed = _signatures(work, shards)
        drop(minhash.near_originals(signed, still_kept(), distinct=from_graph), "near_duplicate")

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


def _signatures(work: Workspace, shards: Sequence[Shard]) -> minhash.Signatures:
    """They are mapped from one file, since twelve million documents have 1.5 GB of them."""
    with work.writing("signatures") as path, path.open("wb") as file:
        for shard in shards:
            file.write(work.read_array(f"clean/{shard.name}-signatures").tobytes())
    return np.memmap(work.folder / "signatures", np.uint8, "r").reshape(-1, minhash.HASHES)
