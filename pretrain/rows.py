"""The rows that a run uses: those of the packed corpus, and the replay's mixed in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, cast

import numpy as np
import pyarrow.compute
from datasets import Dataset, concatenate_datasets, load_from_disk

from configs import Recipe
from pretrain.mixing import Counts, SourceTally, count_rows, mixed_counts, rows_within
from pretrain.replay import has_own_chats, replay_of_run
from pretrain.replay import source_kinds as source_kinds

_COLUMNS = ("input_ids", "lengths", "sources", "loss_mask")  # Only chats bring a loss_mask.
_Row = dict[str, Any]


class SourceMix(TypedDict):
    kind: str
    documents: int
    tokens: int
    predicted_tokens: int
    share: float


@dataclass(frozen=True)
class _MixedRows:
    """The corpus's rows, and after them the replay's. The training loop shuffles them."""

    corpus: Dataset
    replay: Dataset
    replay_count: int  # Beyond the replay's own rows, these start again at its first.
    first_replay_source: int

    def __len__(self) -> int:
        return len(self.corpus) + self.replay_count

    def __getitem__(self, index: int) -> _Row:
        if not 0 <= index < len(self):
            raise IndexError(index)
        if index < len(self.corpus):
            return _for_training(self.corpus[index])
        row = _for_training(self.replay[(index - len(self.corpus)) % len(self.replay)])
        row["sources"] = [self.first_replay_source + source for source in row["sources"]]
        return row


def training_rows(recipe: Recipe) -> Sequence[_Row]:
    """The rows of one epoch, within `pretrain.max_tokens`."""
    return cast(Sequence[_Row], _mixed_rows(recipe))


def validation_rows(recipe: Recipe) -> Dataset:
    """The corpus's alone, so that runs with and without replay are measured on the same text."""
    return corpus_rows(recipe.corpus_dir, "validation", recipe.pretrain.max_validation_tokens)


def trained_sources(recipe: Recipe) -> dict[str, str]:
    """Each source's name and kind, in the order by which the training rows number them."""
    kinds = source_kinds(recipe.corpus_dir)
    replay = replay_of_run(recipe)
    if replay is None:
        return kinds
    for name, kind in source_kinds(replay.corpus).items():
        while name in kinds:  # One of the user's sources has that name.
            name += "_"
        kinds[name] = kind
    return kinds


def training_mix(recipe: Recipe) -> dict[str, SourceMix]:
    """What one epoch holds of each source. Repeats count in the tokens, not in the documents."""
    kinds = trained_sources(recipe)
    rows = _mixed_rows(recipe)
    tallies = [SourceTally() for _ in kinds]
    count_rows(rows.corpus, tallies)
    if rows.replay_count:
        replay_tallies = tallies[rows.first_replay_source :]
        rounds, further_rows = divmod(rows.replay_count, len(rows.replay))
        count_rows(rows.replay, replay_tallies, times=rounds)
        count_rows(rows.replay.select(range(further_rows)), replay_tallies)

    total = sum(tally.tokens for tally in tallies)
    mix = {}
    for (name, kind), tally in zip(kinds.items(), tallies, strict=True):
        mix[name] = SourceMix(
            kind=kind,
            documents=tally.documents,
            tokens=tally.tokens,
            predicted_tokens=tally.predicted_tokens,
            share=tally.tokens / total,
        )
    return mix


def replay_rounds(recipe: Recipe) -> float:
    """How often an epoch goes through the replay's rows. Below 1, some are not trained on."""
    rows = _mixed_rows(recipe)
    return rows.replay_count / max(len(rows.replay), 1)


def _mixed_rows(recipe: Recipe) -> _MixedRows:
    limit = recipe.pretrain.max_tokens
    kinds = source_kinds(recipe.corpus_dir)
    corpus = load_from_disk(str(recipe.corpus_dir))["train"]
    replay = replay_of_run(recipe)
    if replay is None:
        chats = corpus.select([])
        corpus_count = rows_within(_row_lengths(corpus), limit)
        replay_count = 0
    else:
        # No loss is measured on the replay, so what its packing held out is trained on too.
        chats = concatenate_datasets(list(load_from_disk(str(replay.corpus)).values()))
        corpus_count, replay_count = mixed_counts(
            _row_lengths(corpus),
            _row_lengths(chats),
            share=replay.share,
            limit=limit,
            # Beside the user's own chats, the replay holds only a few traces of real use.
            may_repeat=not has_own_chats(recipe),
        )
    return _MixedRows(
        corpus=corpus.select(range(corpus_count)),
        replay=chats,
        replay_count=replay_count,
        first_replay_source=len(kinds),
    )


def corpus_rows(corpus: Path, split: str, limit: int | None) -> Dataset:
    """The first rows, up to `limit` tokens but at least one row.

    Held-out rows are taken from each source in turn, so that a small limit still covers them all.
    """
    dataset = load_from_disk(str(corpus))[split]
    dataset = dataset.select_columns([name for name in _COLUMNS if name in dataset.column_names])
    if limit is None:
        return dataset
    order = np.arange(len(dataset))
    if split == "validation":
        first_sources = [sources[0] for sources in dataset["sources"]]
        order = np.argsort(_turns(first_sources), kind="stable")
    return dataset.select(order[: rows_within(_row_lengths(dataset)[order], limit)])


def sources_left_out(recipe: Recipe) -> list[str]:
    """The corpus's sources that have training rows, but none within `pretrain.max_tokens`."""
    held = _sources_in(corpus_rows(recipe.corpus_dir, "train", limit=None))
    used = _sources_in(_mixed_rows(recipe).corpus)
    names = list(source_kinds(recipe.corpus_dir))
    return [names[number] for number in sorted(held - used)]


def _for_training(row: _Row) -> _Row:
    return {name: row[name] for name in _COLUMNS if name in row}


def _row_lengths(rows: Dataset) -> Counts:
    lengths = pyarrow.compute.list_value_length(rows.data.column("input_ids"))
    return np.asarray(lengths, dtype=np.int64)


def _sources_in(rows: Dataset) -> set[int]:
    of_each_row = rows.select_columns("sources").with_format("arrow")[:]["sources"]
    numbers = pyarrow.compute.list_flatten(of_each_row)
    return set(numbers.unique().to_pylist())


def _turns(sources: list[int]) -> list[int]:
    """For each row, how many rows of the same source came before it."""
    seen: Counter[int] = Counter()
    turns = []
    for source in sources:
        turns.append(seen[source])
        seen[source] += 1
    return turns
