"""Repeat or sample the sources that have a share, until each has that share of the tokens.

A source is sampled in whole documents. If every source has a share, the corpus keeps its size, and
shares that add up to less than 1 are raised in proportion, with a warning. Shares that add up to
over 1, or to 1 while another source has none, are refused. Validation data is never repeated.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.units import mixed
from data_prep.corpus.packing.pieces import Pieces, trained_tokens
from data_prep.corpus.sources import Source
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn

_MOST_REPEATS = 100
_ROUNDING = 1e-6


def check_shares(sources: Sequence[Source]) -> None:
    """Refuse the shares that no corpus can have, before any file is read."""
    shares = {source.name: source.settings.share for source in sources if source.settings.share}
    others = [source.name for source in sources if source.name not in shares]
    total = sum(shares.values())
    listed = ", ".join(f"{name} {share:g}" for name, share in shares.items())
    if total > 1 + _ROUNDING:
        raise TcragError(
            f"The shares in data.sources add up to {total:g} ({listed}). "
            "Lower them to 1 or less in all."
        )
    if others and total > 1 - _ROUNDING:
        raise TcragError(
            f"The shares in data.sources add up to 1 ({listed}), which leaves nothing for "
            f"{', '.join(others)}. Lower them, or leave those files out."
        )


def apply_shares(pieces: Pieces, sources: Sequence[Source]) -> None:
    """Set the copies of the training pieces. One with none gets none, as do those sampled out."""
    # 1. Find the sources that have a share, and anything to fill it with.
    tokens = trained_tokens(pieces, len(sources))
    shares = {}
    for number, source in enumerate(sources):
        if source.settings.share and tokens[number]:
            shares[number] = source.settings.share
        elif source.settings.share:
            warn(f"source {source.name} has nothing left to train on, so it gets no share")
    if not shares:
        return

    # 2. The other sources keep their tokens, which sets the total. With no others, it stays.
    shared = sum(shares.values())
    others = sum(count for number, count in enumerate(tokens) if number not in shares)
    if others:
        whole = others / (1 - shared)
    else:
        whole = sum(tokens) / shared
        if shared < 1 - _ROUNDING:
            warn(f"the shares add up to {shared:g}, and no source has the rest, so all are raised")

    # 3. Bring each source to its tokens.
    for number, share in shares.items():
        repeats = share * whole / tokens[number]
        if repeats > _MOST_REPEATS:
            name = sources[number].name
            raise TcragError(
                f"For a share of {share:g}, the {tokens[number]:,} tokens of the source {name} "
                f"would be repeated {repeats:,.0f} times, and {_MOST_REPEATS} is the most. "
                f"Lower data.sources.{name}.share, or give that source more text."
            )
        own = np.flatnonzero((pieces["source"] == number) & (pieces["copies"] > 0))
        pieces["copies"][own] = int(repeats) + _drawn(pieces[own], repeats)


def _drawn(pieces: Pieces, repeats: float) -> NDArray[np.bool_]:
    """Mark whole documents, as many as come nearest to the fraction of `repeats`.

    The draw depends on their text alone. If they get no other copy, at least one is drawn.
    """
    _, documents = np.unique(mixed(pieces["key"]), return_inverse=True)
    lengths = np.bincount(documents, weights=pieces["length"])
    midpoints = lengths.cumsum() - lengths / 2
    count = int(np.searchsorted(midpoints, repeats % 1 * lengths.sum()))
    if repeats < 1:
        count = max(count, 1)
    return documents < count
