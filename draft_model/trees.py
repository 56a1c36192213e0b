"""Pack continuations into rows in which a prefix that prompts share stands once.

All prompts start with the same instructions, a later step repeats the one before, and a prompt
has several samples. As a tree they take several times fewer tokens, and give the same gradient.

The prompt `a b c` with the samples `x` and `y`, and the prompt `a d e` with the sample `z`, become
these pieces. Only those with a sample are trained on.

    a ─┬─ b ─┬─ c x
       │     └─ c y
       └─ d ─── e z
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from draft_model.continuations import Continuation, read_shard
from tcrag_core.output.progress import track
from tcrag_core.storage.atomic import new_file

# pretrain.trainer.batches describes the columns. For each trained piece, `places` says which of
# the continuations that were given it is.
TreeRow = dict[str, list[Any]]
_SCHEMA = pa.schema(
    [
        ("input_ids", pa.list_(pa.int32())),
        ("lengths", pa.list_(pa.int32())),
        ("parents", pa.list_(pa.int32())),
        ("top_ids", pa.list_(pa.int32())),
        ("trained", pa.list_(pa.bool_())),
        ("top_logprobs", pa.list_(pa.float32())),
        ("places", pa.list_(pa.int32())),
    ]
)


class _Branch(NamedTuple):
    """Continuations whose stems begin alike, and which still have to be put into the row."""

    continuations: list[Continuation]  # sorted by their stems
    placed: int  # how many tokens of their stems are in the row already
    parent: int  # the piece that ends with those tokens, or -1 if there are none


def write_rows(shards: Sequence[Path], path: Path, row_tokens: int, limit: int | None) -> None:
    """Write an Arrow file of rows, up to `limit` tokens in all but at least one row."""
    tokens = 0
    with new_file(path) as partial, pa.ipc.new_stream(str(partial), _SCHEMA) as writer:
        for row in _rows_of(shards, row_tokens):
            is_first = tokens == 0
            tokens += len(row["input_ids"])
            if limit and tokens > limit and not is_first:
                break
            writer.write_table(pa.Table.from_pylist([row], _SCHEMA))


def tree_rows(continuations: Iterable[Continuation], row_tokens: int) -> Iterator[TreeRow]:
    """A prompt stays with its samples, even where they are more than `row_tokens` together."""
    # 1. Sort by stem. Of all earlier stems, the one just before a stem then shares most with it.
    written: list[Continuation] = []
    for place, continuation in enumerate(continuations):
        if continuation["ids"]:
            written.append(continuation | {"place": place})
    ordered = sorted(written, key=_stem)

    group: list[Continuation] = []
    group_tokens = 0
    for stem, with_this_stem in groupby(ordered, _stem):
        # 2. Count the tokens that this prompt and its samples would add to the open row.
        samples = list(with_this_stem)
        own_tokens = len(stem) + sum(1 + len(sample["ids"]) for sample in samples)
        shared_tokens = _shared_length(stem, _stem(group[-1])) if group else 0
        added_tokens = own_tokens - shared_tokens

        # 3. If they do not fit, close that row. In the next one they have nothing to share.
        if group and group_tokens + added_tokens > row_tokens:
            yield _tree(group)
            group = samples
            group_tokens = own_tokens
        else:
            group += samples
            group_tokens += added_tokens
    if group:
        yield _tree(group)


def _rows_of(shards: Sequence[Path], row_tokens: int) -> Iterator[TreeRow]:
    for shard in track(shards, "shards packed into rows", len(shards)):
        yield from tree_rows(read_shard(shard), row_tokens)


def _tree(ordered: list[Continuation]) -> TreeRow:
    """Make one row of continuations that are sorted by their stems."""
    row: TreeRow = {name: [] for name in _SCHEMA.names}
    waiting = [_Branch(ordered, placed=0, parent=-1)]
    while waiting:
        branch = waiting.pop()

        # 1. Find what all its stems share. They are sorted, so the first and the last tell.
        first_stem = _stem(branch.continuations[0])
        last_stem = _stem(branch.continuations[-1])
        shared = _shared_length(first_stem, last_stem)

        # 2. Add the part of that which is not in the row yet, as one piece.
        parent = branch.parent
        if shared > branch.placed:
            parent = _add_piece(row, first_stem[branch.placed : shared], parent, trained=False)

        # 3. Where a stem ends here, its sample follows. The others divide by their next token.
        by_next_token: dict[int, list[Continuation]] = {}
        for continuation in branch.continuations:
            stem = _stem(continuation)
            if len(stem) == shared:
                _add_sample(row, continuation, parent)
            else:
                by_next_token.setdefault(stem[shared], []).append(continuation)

        # 4. Each of those groups is a branch that continues the shared piece.
        for continuations in by_next_token.values():
            waiting.append(_Branch(continuations, placed=shared, parent=parent))
    return row


def _add_piece(row: TreeRow, ids: list[int], parent: int, *, trained: bool) -> int:
    """Returns the new piece's number."""
    row["input_ids"] += ids
    row["lengths"].append(len(ids))
    row["parents"].append(parent)
    row["trained"].append(trained)
    return len(row["lengths"]) - 1


def _add_sample(row: TreeRow, sample: Continuation, parent: int) -> None:
    _add_piece(row, [sample["prompt"][-1], *sample["ids"]], parent, trained=True)
    row["top_ids"] += sample["top_ids"]
    row["top_logprobs"] += sample["top_logprobs"]
    row["places"].append(sample["place"])


def _stem(continuation: Continuation) -> list[int]:
    """The prompt without its last token, which is the part that can be shared.

    The last token predicts the first of a sample, so each sample's piece opens with a copy of it.
    """
    return list(continuation["prompt"][:-1])


def _shared_length(first: list[int], second: list[int]) -> int:
    """The length of the prefix that both begin with."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))
