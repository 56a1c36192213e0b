"""Exact and near duplicates, by MinHash over every three neighbouring units.

datatrove's steps hash each shingle in Python, and trust a shared bucket. Here a whole batch is
hashed at once, and a pair is dropped only after its signatures are compared.
"""

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.units import Units, mixed

HASHES = 128  # one byte of each is kept; four make a band
SIMILARITY = 0.7  # of shingles, by Jaccard: about one unit in twenty changed
_SHINGLE = 3
_PAIRS_AT_ONCE = 200_000
Indices = NDArray[np.int64]


def signatures(units: Units) -> NDArray[np.uint8]:
    """[texts, HASHES]. A text with no units gets zeros."""
    shingles = (units.grams(_SHINGLE) >> np.uint64(32)).astype(np.uint32)
    filled = np.flatnonzero(units.counts)
    starts = (units.counts.cumsum() - units.counts)[filled]
    multipliers = mixed(np.arange(1, HASHES + 1, dtype=np.uint64)).astype(np.uint32) | 1
    found = np.zeros((HASHES, len(units.counts)), np.uint8)
    for row, multiplier in zip(found, multipliers if len(filled) else (), strict=False):
        row[filled] = np.minimum.reduceat(shingles * multiplier, starts).astype(np.uint8)
    return np.ascontiguousarray(found.T)


def exact_originals(digests: NDArray[np.uint64], order: Indices) -> Indices:
    """For each document, the first in `order` with its digest [n, 2]; -1 if that is itself."""
    ranked = order[np.lexsort(digests[order].T)]  # stable, so `order` holds among equals
    new = np.concatenate([[True], (digests[ranked[1:]] != digests[ranked[:-1]]).any(1)])
    originals = np.full(len(digests), -1)
    originals[ranked] = np.where(new, -1, ranked[new][new.cumsum() - 1])
    return originals


def near_originals(
    signed: NDArray[np.uint8], order: Indices, distinct: NDArray[np.bool_]
) -> Indices:
    """For each document of `order`, an earlier one that is similar and is kept itself, or -1.

    So a chain of small edits cannot drop a document that resembles nothing kept. Two that
    are both marked `distinct` are never a pair.
    """
    ranks, pairs = np.arange(len(order), dtype=np.uint64), np.zeros(0, np.uint64)
    shift, low = np.uint64(32), np.uint64(0xFFFFFFFF)
    for band in signed.view(np.uint32).T if len(order) else ():
        keys = np.sort(band[order].astype(np.uint64) << shift | ranks)
        new = np.concatenate([[True], np.diff(keys >> shift) != 0])
        members = keys & low
        candidates = (members << shift | members[new][new.cumsum() - 1])[~new]
        both = distinct[order[candidates >> shift]] & distinct[order[candidates & low]]
        candidates = candidates[~both & ~np.isin(candidates, pairs, assume_unique=True)]
        similar = [pairs]
        for start in range(0, len(candidates), _PAIRS_AT_ONCE):
            some = candidates[start : start + _PAIRS_AT_ONCE]
            agree = (signed[order[some >> shift]] == signed[order[some & low]]).sum(1)
            similar.append(some[agree >= SIMILARITY * HASHES])
        pairs = np.concatenate(similar)
    pairs.sort()
    originals = np.full(len(signed), -1)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        for later, earlier in zip(
            order[some >> shift].tolist(), order[some & low].tolist(), strict=True
        ):
            if originals[later] < 0 and originals[earlier] < 0:
                originals[later] = earlier
    return originals
