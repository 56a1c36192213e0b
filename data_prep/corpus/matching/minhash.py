"""Find exact duplicates, and near duplicates by MinHash. A shingle is three neighbouring units.

datatrove's steps hash each shingle in Python, and trust a shared bucket. Here a whole batch is
hashed at once, and a document is dropped only after the two signatures are compared.

`order` lists the documents to compare, with the one that should stay first. A document's rank is
its place in `order`.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import Indices, first_of_run, opens_run, run_starts
from data_prep.corpus.matching.units import Units, mixed

HASHES = 128  # One byte of each hash is kept, and four bytes make a band.
SIMILARITY = 0.7  # This Jaccard similarity of shingles means about one unit in twenty changed.
_SHINGLE = 3
_PAIRS_AT_ONCE = 200_000

Signatures = NDArray[np.uint8]  # [documents, HASHES]
Pairs = NDArray[np.uint64]  # Each holds two 32-bit numbers, so that one sort orders by both.


def signatures(units: Units) -> Signatures:
    """For each hash function, the low byte of a text's least hash. An empty text gets zeros."""
    # 1. Hash each shingle to 32 bits, and find where each text's shingles start.
    shingles = (units.grams(_SHINGLE) >> np.uint64(32)).astype(np.uint32)
    filled = np.flatnonzero(units.counts)
    starts = run_starts(units.counts)[filled]

    # 2. Each hash function multiplies by its own odd number. Keep each text's minimum.
    multipliers = mixed(np.arange(1, HASHES + 1, dtype=np.uint64)).astype(np.uint32) | 1
    minima = np.zeros((HASHES, len(units.counts)), np.uint8)
    if len(filled):
        for row, multiplier in zip(minima, multipliers, strict=True):
            row[filled] = np.minimum.reduceat(shingles * multiplier, starts).astype(np.uint8)
    return np.ascontiguousarray(minima.T)


def exact_originals(digests: NDArray[np.uint64], order: Indices) -> Indices:
    """For each document, the first one in `order` with the same digest, or -1 if that is itself.

    `digests` is [documents, 2].
    """
    # 1. Bring equal digests together. The sort is stable, so `order` holds among them.
    documents = order[np.lexsort(digests[order].T)]

    # 2. The first of each run of equal digests is the original of the others.
    is_first = opens_run(digests[documents, 0]) | opens_run(digests[documents, 1])
    originals = np.full(len(digests), -1)
    originals[documents] = np.where(is_first, -1, first_of_run(documents, is_first))
    return originals


def near_originals(signed: Signatures, order: Indices, distinct: NDArray[np.bool_]) -> Indices:
    """For each document, an earlier one of `order` that is similar and is itself kept, or -1.

    So a chain of small edits cannot drop a document that resembles nothing that is kept. Two
    documents that are both marked `distinct` are never duplicates of each other.
    """
    similar = np.zeros(0, np.uint64)  # pairs of (later rank, earlier rank)
    for band in signed.view(np.uint32).T:
        # 1. Documents that agree on a whole band are candidates.
        candidates = _sharing_a_value(band[order])

        # 2. Leave out the pairs that are exempt, and those that an earlier band has found.
        later, earlier = _documents(candidates, order)
        exempt = distinct[later] & distinct[earlier]
        known = np.isin(candidates, similar, assume_unique=True)
        candidates = candidates[~exempt & ~known]

        # 3. Keep the pairs whose whole signatures agree closely enough.
        confirmed = [_agreeing(batch, signed, order) for batch in _batches(candidates)]
        similar = np.concatenate([similar, *confirmed])

    # 4. Go through the pairs by rank, so that the earlier document's fate is always settled.
    similar.sort()
    originals = np.full(len(signed), -1)
    for batch in _batches(similar):
        later, earlier = _documents(batch, order)
        for copy, original in zip(later.tolist(), earlier.tolist(), strict=True):
            both_kept = originals[copy] < 0 and originals[original] < 0
            if both_kept:
                originals[copy] = original
    return originals


def _sharing_a_value(values: NDArray[np.uint32]) -> Pairs:
    """Pair each rank with the first rank that has the same value, unless it is that one."""
    by_value = np.sort(_paired(values.astype(np.uint64), np.arange(len(values), dtype=np.uint64)))
    sorted_values, ranks = _halves(by_value)
    is_first = opens_run(sorted_values)
    pairs: Pairs = _paired(ranks, first_of_run(ranks, is_first))[~is_first]
    return pairs


def _agreeing(pairs: Pairs, signed: Signatures, order: Indices) -> Pairs:
    later, earlier = _documents(pairs, order)
    equal_hashes = (signed[later] == signed[earlier]).sum(axis=1)
    agreeing: Pairs = pairs[equal_hashes >= SIMILARITY * HASHES]
    return agreeing


def _documents(pairs: Pairs, order: Indices) -> tuple[Indices, Indices]:
    later_ranks, earlier_ranks = _halves(pairs)
    return order[later_ranks], order[earlier_ranks]


def _paired(high: NDArray[np.uint64], low: NDArray[np.uint64]) -> Pairs:
    return (high << np.uint64(32)) | low


def _halves(pairs: Pairs) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    return pairs >> np.uint64(32), pairs & np.uint64(0xFFFFFFFF)


def _batches(pairs: Pairs) -> Iterator[Pairs]:
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        yield pairs[start : start + _PAIRS_AT_ONCE]
