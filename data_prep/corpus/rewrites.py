"""A rewrite is trained on only if its original may be, or a held-out fact would leak.

A rewrite stays if its original was only sampled out, or repeats a document that is trained on.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.reasons import KEPT, REASONS
from data_prep.corpus.workspace import Shard, Workspace
from data_prep.readers.document import stable_id

Ids = NDArray[np.uint64]

NO_ORIGINAL = 0
_ID = re.compile("[0-9a-fA-F]{1,16}")
_DUPLICATES = [REASONS.index("exact_duplicate"), REASONS.index("near_duplicate")]
_SOUND = [KEPT, REASONS.index("sampled_out")]


def original_id(given: str) -> int:
    """The id that a rewrite's `of` names. What is no id gets one that no document has."""
    if not given:
        return NO_ORIGINAL
    return int(given if _ID.fullmatch(given) else stable_id(given), 16)


def reasons_by_original(
    work: Workspace, shards: Sequence[Shard], originals: Ids, held_out: Ids
) -> NDArray[np.int8]:
    """For the rewrite of each of `originals`, the reason to drop it, or KEPT.

    `shards` are those of the sources that are no rewrites.
    """
    ids = np.concatenate([work.read_array(f"clean/{shard.name}-facts")["id"] for shard in shards])
    verdicts = np.concatenate([work.read_array(f"verdicts/{shard.name}") for shard in shards])

    # 1. A duplicate shares the fate of the document that it repeats. An exact duplicate may
    # repeat a near one, so that takes two rounds.
    is_duplicate = np.isin(verdicts["reason"], _DUPLICATES)
    is_sound = np.isin(verdicts["reason"], _SOUND)
    is_held_out = np.isin(ids, held_out)
    for _ in range(2):
        is_sound |= is_duplicate & np.isin(verdicts["original"], ids[is_sound])
        is_held_out |= is_duplicate & np.isin(verdicts["original"], ids[is_held_out])

    # 2. Each line overrules those before it.
    reasons = np.full(len(originals), REASONS.index("original_missing"), np.int8)
    reasons[np.isin(originals, ids)] = REASONS.index("original_dropped")
    reasons[np.isin(originals, ids[is_sound])] = KEPT
    reasons[np.isin(originals, ids[is_held_out])] = REASONS.index("original_held_out")
    reasons[originals == NO_ORIGINAL] = KEPT
    return reasons
