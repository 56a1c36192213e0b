"""Decide, over all sources together, which documents stay."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from configs.schema import SourceSettings
from data_prep.corpus.matching import minhash
from data_prep.corpus.workspace import Shard, Workspace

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
FACTS = np.dtype([("id", "u8"), ("digest", "u8", 2), ("length", "i4"), ("reason", "i1")])
_VERDICT = np.dtype([("reason", "i1"), ("original", "u8")])


def decide(work: Workspace, shards: Sequence[Shard], sources: Sequence[SourceSettings]) -> None:
    if work.has("verdicts/done.json"):
        return
    facts = np.concatenate([work.read_array(f"clean/{shard.name}-facts") for shard in shards])
    source = np.repeat([s.source for s in shards], [s.documents for s in shards])
    weight = np.array([each.weight for each in sources])[source]
    # A graph's sentences differ in one name, and yet state different facts.
    graph = np.array([each.kind == "graph" for each in sources])[source]
    verdicts = np.zeros(len(facts), _VERDICT)
    reasons = verdicts["reason"]
    reasons[:] = facts["reason"]
    # Of duplicates, the one with most weight stays, and then the longest.
    order = np.lexsort((facts["id"], facts["digest"][:, 0], -facts["length"], -weight))

    def drop(originals: NDArray[np.int64], reason: str) -> None:
        reasons[originals >= 0] = REASONS.index(reason)
        verdicts["original"][originals >= 0] = facts["id"][originals[originals >= 0]]

    if (reasons == 0).any():
        drop(
            minhash.exact_originals(facts["digest"], order[reasons[order] == 0]), "exact_duplicate"
        )
        compared = order[reasons[order] == 0]
        drop(minhash.near_originals(_signatures(work, shards), compared, graph), "near_duplicate")
    reasons[(reasons == 0) & (lot(facts) >= weight)] = REASONS.index("sampled_out")
    ends = np.cumsum([shard.documents for shard in shards])
    for shard, part in zip(shards, np.split(verdicts, ends[:-1]), strict=True):
        work.write_array(f"verdicts/{shard.name}", part)
    work.write_json("verdicts/done.json", True)


def lot(facts: NDArray[np.void]) -> NDArray[np.float64]:
    """From 0 to 1, by a document's text alone: which ones a fractional weight takes."""
    drawn: NDArray[np.float64] = (facts["digest"][:, 1] >> np.uint64(11)) / 2.0**53
    return drawn


def _signatures(work: Workspace, shards: Sequence[Shard]) -> NDArray[np.uint8]:
    """Mapped from one file, since twelve million documents have 1.5 GB of them."""
    with work.writing("signatures") as path, path.open("wb") as file:
        for shard in shards:
            file.write(work.read_array(f"clean/{shard.name}-signatures").tobytes())
    return np.memmap(work.folder / "signatures", np.uint8, "r").reshape(-1, minhash.HASHES)
