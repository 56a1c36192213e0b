"""Pack continuations into rows in which a prefix that prompts share stands once.

All prompts start with the same instructions, a later step repeats the one before, and a prompt
has several samples. As a tree they take several times fewer tokens, and give the same gradient.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from draft_model.continuations import Continuation, read_shard
from tcrag_core.storage.atomic import new_file

TreeRow = dict[
    str, list[Any]
]  # see pretrain.trainer.batches; `questions` names each trained piece's
_SCHEMA = pa.schema(
    [
        *((name, pa.list_(pa.int32())) for name in ("input_ids", "lengths", "parents", "top_ids")),
        ("trained", pa.list_(pa.bool_())),
        ("top_logprobs", pa.list_(pa.float32())),
        ("questions", pa.list_(pa.string())),
    ]
)


def write_rows(shards: Sequence[Path], path: Path, row_tokens: int, limit: int | None) -> None:
    """An Arrow file of rows that hold at most `limit` tokens together, and at least one row."""
    tokens = 0
    with new_file(path) as partial, pa.ipc.new_stream(str(partial), _SCHEMA) as writer:
        for row in (row for shard in shards for row in tree_rows(read_shard(shard), row_tokens)):
            if limit and tokens and tokens + len(row["input_ids"]) > limit:
                break
            writer.write_table(pa.Table.from_pylist([row], _SCHEMA))
            tokens += len(row["input_ids"])


def tree_rows(continuations: Iterable[Continuation], row_tokens: int) -> Iterator[TreeRow]:
    """A prompt stays with its samples, even where they are more than `row_tokens` together."""
    group: list[Continuation] = []
    size = 0
    ordered = sorted((each for each in continuations if each["ids"]), key=_stem)
    for stem, same in groupby(ordered, _stem):
        samples = list(same)
        own = len(stem) + sum(len(sample["ids"]) + 1 for sample in samples)
        added = own - (_shared(stem, _stem(group[-1])) if group else 0)
        if group and size + added > row_tokens:
            yield _tree(group)
            group, size, added = [], 0, own
        group, size = group + samples, size + added
    if group:
        yield _tree(group)


def _stem(continuation: Continuation) -> list[int]:
    """The prompt's last token opens each sample's own piece, to predict its first token."""
    return list(continuation["prompt"][:-1])


def _shared(first: list[int], second: list[int]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _tree(ordered: list[Continuation]) -> TreeRow:
    row: TreeRow = {name: [] for name in _SCHEMA.names}

    def piece(ids: list[int], parent: int, trained: bool) -> int:
        row["input_ids"] += ids
        for column, value in (("lengths", len(ids)), ("parents", parent), ("trained", trained)):
            row[column].append(value)
        return len(row["lengths"]) - 1

    waiting = [(ordered, 0, -1)]  # (continuations, the tokens that they share so far, the parent)
    while waiting:
        group, depth, parent = waiting.pop()
        stem = _stem(group[0])
        shared = _shared(stem, _stem(group[-1]))  # sorted, so all between share it too
        if shared > depth:
            parent = piece(stem[depth:shared], parent, trained=False)
        branches: dict[tuple[int, ...], list[Continuation]] = {}
        for each in group:
            branches.setdefault(tuple(_stem(each)[shared : shared + 1]), []).append(each)
        for following, branch in branches.items():
            if following:
                waiting.append((branch, shared, parent))
                continue
            for sample in branch:
                piece([sample["prompt"][-1], *sample["ids"]], parent, trained=True)
                row["top_ids"] += sample["top_ids"]
                row["top_logprobs"] += sample["top_logprobs"]
                row["questions"].append(sample["question"])
    return row
