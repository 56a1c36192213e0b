"""Find exact duplicates, and similar documents by MinHash. A shingle is three neighbouring units.

datatrove's steps hash each shingle in Python, and drop whatever shares a bucket. Here a whole batch
is hashed at once, and MinHash only proposes: it cannot tell a changed dose from a changed comma.

`order` lists the documents to compare, with the one that should stay first. A document's rank is
its place in `order`.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import Indices, first_of_run, opens_run, run_starts
from data_prep.corpus.matching.units import Units, mixed

HASHES = 128  # One byte of each hash is kept, and four bytes make a band.
SIMILARITY = 0.5  # A text has this Jaccard similarity of shingles with its own first half.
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


def families(signed: Signatures, order: Indices) -> tuple[Indices, Indices]:
    """Group the documents that are similar, directly or through others.

    Returns the documents of each family in turn, by rank, and the size of each family. A document
    that resembles no other is left out.
    """
    heads = np.arange(len(order))  # for each rank, the first rank of its family
    for band in signed.view(np.uint32).T:
        # 1. Documents that agree on a whole band are candidates, unless they are related already.
        candidates = _sharing_a_value(band[order])
        later, earlier = _halves(candidates)
        candidates = candidates[heads[later] != heads[earlier]]

        # 2. Join the pairs whose whole signatures agree closely enough.
        confirmed = [_agreeing(batch, signed, order) for batch in _batches(candidates)]
        if confirmed:
            heads = _joined(heads, np.concatenate(confirmed))

    sizes = np.bincount(heads)
    ranks = np.flatnonzero(sizes[heads] > 1)
    by_family = ranks[np.argsort(heads[ranks], kind="stable")]
    return order[by_family], sizes[sizes > 1]


def _joined(heads: Indices, pairs: Pairs) -> Indices:
    """The heads once the two families of each pair are one. This is union-find on whole arrays."""
    while len(pairs):
        # 1. Put the later head of each pair under the earlier one.
        one, other = (heads[ranks] for ranks in _halves(pairs))
        np.minimum.at(heads, np.maximum(one, other), np.minimum(one, other))

        # 2. Let every rank name its head directly.
        while not np.array_equal(heads[heads], heads):
            heads = heads[heads]

        # 3. A head that was in several pairs has followed only one of them.
        later, earlier = _halves(pairs)
        pairs = pairs[heads[later] != heads[earlier]]
    return heads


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
