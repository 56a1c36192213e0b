"""How many rows of the corpus and of the replay make up the share, and what they hold."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow
import pyarrow.compute
from datasets import Dataset
from numpy.typing import NDArray

Counts = NDArray[np.int64]
_ROWS_AT_ONCE = 1024


def rows_within(lengths: Counts, limit: int | None) -> int:
    """How many of the first rows fit into `limit` tokens. It is at least one."""
    if limit is None:
        return len(lengths)
    return max(1, int(np.searchsorted(lengths.cumsum(), limit, side="right")))


def replay_tokens_wanted(corpus_tokens: int, share: float, limit: int | None) -> int:
    """The replay is added to the whole corpus, unless the two would then exceed `limit`."""
    total = corpus_tokens / (1 - share)
    if limit is not None:
        total = min(total, limit)
    return round(share * total)


def mixed_counts(
    corpus: Counts, replay: Counts, *, share: float, limit: int | None, may_repeat: bool
) -> tuple[int, int]:
    """From the lengths of their rows, how many rows of the corpus and of the replay to take.

    A count beyond the replay's rows starts again at its first row.
    """
    # 1. Take whole rounds of the replay, and then the rows that come nearest to the share.
    wanted = replay_tokens_wanted(int(corpus.sum()), share, limit)
    tokens_before = np.concatenate([[0], replay.cumsum()])
    round_tokens = int(tokens_before[-1])
    if not may_repeat:
        wanted = min(wanted, round_tokens)
    rounds, rest = divmod(wanted, round_tokens)
    nearest = int(np.abs(tokens_before - rest).argmin())
    replay_rows = max(1, rounds * len(replay) + nearest)
    if limit is None:
        return len(corpus), replay_rows

    # 2. The corpus gets the rest of the limit. Its first row is trained on in any case.
    while True:
        rounds, further_rows = divmod(replay_rows, len(replay))
        room = limit - rounds * round_tokens - int(tokens_before[further_rows])
        if room >= corpus[0] or replay_rows == 0:
            return rows_within(corpus, room), replay_rows
        replay_rows -= 1


@dataclass
class SourceTally:
    """What the rows that were added hold of one source."""

    tokens: int = 0
    predicted_tokens: int = 0
    _document_ids: list[NDArray[np.uint64]] = field(default_factory=list)

    def add(self, lengths: Counts, predicted: Counts, ids: NDArray[np.uint64], times: int) -> None:
        self.tokens += times * int(lengths.sum())
        self.predicted_tokens += times * int(predicted.sum())
        self._document_ids.append(ids)

    @property
    def documents(self) -> int:
        """A document that is repeated, or cut into several pieces, counts once."""
        if not self._document_ids:
            return 0
        return len(np.unique(np.concatenate(self._document_ids)))


def count_rows(rows: Dataset, tallies: list[SourceTally], times: int = 1) -> None:
    """Add the rows to the tallies, which are in the order by which the rows number the sources."""
    if times == 0 or len(rows) == 0:
        return
    without_tokens = rows.remove_columns("input_ids").with_format("arrow")
    for table in without_tokens.iter(_ROWS_AT_ONCE):
        lengths = _flat(table, "lengths").astype(np.int64)
        sources = _flat(table, "sources")
        ids = _flat(table, "document_ids")
        predicted = lengths - 1  # Nothing predicts a piece's first token.
        if "loss_mask" in table.column_names:
            starts = lengths.cumsum() - lengths
            predicted = np.add.reduceat(_flat(table, "loss_mask"), starts, dtype=np.int64)
        for source in np.unique(sources):
            own = sources == source
            tallies[source].add(lengths[own], predicted[own], ids[own], times)


def _flat(table: pyarrow.Table, column: str) -> NDArray[np.generic]:
    return np.asarray(pyarrow.compute.list_flatten(table[column]))
