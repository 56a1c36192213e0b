"""From packed sequences to tensors, in an order that depends on the seed alone.

A row has `input_ids` and the `lengths` of its pieces. For each piece it may also have its place in
`sources`, the piece that it continues in `parents`, and whether it is `trained` on. `loss_mask` may
say of each token whether it is predicted. `top_ids` and `top_logprobs` hold k values for each
prediction that is trained on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pretrain.trainer.network.attention import NO_PARENT, Pieces

TokenRow = Mapping[str, Any]
# ZeRO runs in lockstep, so a rank with no row left still has to make a pass.
_FILLER: TokenRow = {"input_ids": [0, 0], "lengths": [2], "trained": [False]}


@dataclass(frozen=True)
class Batch:
    """Rows end to end, with no padding."""

    input_ids: Tensor  # [1, tokens]
    position_ids: Tensor  # [1, tokens]
    pieces: Pieces
    predicting: Tensor  # [predictions]: the tokens whose next token is trained on
    labels: Tensor  # [predictions]
    sources: Tensor  # [predictions]
    top_ids: Tensor  # [predictions, k]
    top_logprobs: Tensor  # [predictions, k]

    def to(self, device: torch.device) -> "Batch":
        """The host does not wait for the copies."""
        moved = {}
        for name, value in vars(self).items():
            if isinstance(value, Tensor):
                moved[name] = value.to(device, non_blocking=True)
        bounds = self.pieces.bounds.to(device, non_blocking=True)
        return replace(self, pieces=replace(self.pieces, bounds=bounds), **moved)


def step_rows(count: int, batch_size: int, epochs: int, seed: int) -> list[NDArray[np.int64]]:
    """The rows of each optimizer step. The last may have fewer: no sequence is left out."""
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(count) for _ in range(epochs)])
    return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]


def longest_row(length: int, vocabulary: int) -> TokenRow:
    """One document that fills a sequence, which takes the most memory and time."""
    return {"input_ids": [place % vocabulary for place in range(length)], "lengths": [length]}


def collate(rows: Sequence[TokenRow], device: torch.device | str = "cpu") -> Batch:
    """Join rows into one micro-batch."""
    rows = rows or [_FILLER]

    # 1. Lay the pieces of all rows end to end.
    ids = np.array(_joined(rows, "input_ids"))
    lengths = _joined(rows, "lengths")
    bounds = list(accumulate(lengths, initial=0))
    parents = _parents(rows)

    # 2. Find the tokens that predict. A piece's last does not, so no loss crosses a boundary.
    trained_pieces = np.array(_of_each_piece(rows, "trained", default=True), dtype=bool)
    predicts = np.repeat(trained_pieces, lengths)
    last_tokens = np.array(bounds[1:]) - 1
    predicts[last_tokens] = False
    predicts[:-1] &= _loss_mask(rows)[1:]
    [predicting] = predicts.nonzero()

    # 3. Look up what belongs to each prediction.
    labels = ids[predicting + 1]
    sources = np.repeat(_of_each_piece(rows, "sources", default=0), lengths)[predicting]
    top_ids = _top_k(rows, "top_ids", len(predicting))
    top_logprobs = _top_k(rows, "top_logprobs", len(predicting))

    def tensor(values: Any, dtype: torch.dtype = torch.long) -> Tensor:
        return torch.as_tensor(np.asarray(values), dtype=dtype).to(device)

    return Batch(
        input_ids=tensor(ids)[None],
        position_ids=tensor(_positions(lengths, parents))[None],
        pieces=Pieces(lengths, parents, tensor(bounds, torch.int32)),
        predicting=tensor(predicting),
        labels=tensor(labels),
        sources=tensor(sources),
        top_ids=tensor(top_ids),
        top_logprobs=tensor(top_logprobs, torch.float32),
    )


def _joined(rows: Sequence[TokenRow], column: str) -> list[Any]:
    values: list[Any] = []
    for row in rows:
        values.extend(row.get(column, ()))
    return values


def _of_each_piece(rows: Sequence[TokenRow], column: str, default: int) -> list[int]:
    """A row that lacks the column has `default` for each of its pieces."""
    values: list[int] = []
    for row in rows:
        values.extend(row.get(column, [default] * len(row["lengths"])))
    return values


def _loss_mask(rows: Sequence[TokenRow]) -> NDArray[np.bool_]:
    """In a row that has no mask, every token may be predicted."""
    masks = []
    for row in rows:
        mask = row.get("loss_mask")
        masks.append(np.ones(len(row["input_ids"]), bool) if mask is None else np.array(mask, bool))
    return np.concatenate(masks)


def _parents(rows: Sequence[TokenRow]) -> list[int]:
    """A row numbers its own pieces from 0. Here they are numbered through the whole batch."""
    parents: list[int] = []
    for row in rows:
        earlier_pieces = len(parents)
        for parent in row.get("parents", [NO_PARENT] * len(row["lengths"])):
            parents.append(NO_PARENT if parent == NO_PARENT else earlier_pieces + parent)
    return parents


def _positions(lengths: list[int], parents: list[int]) -> NDArray[Any]:
    """A piece's positions go on from the end of its parent, or start at 0 if it has none."""
    ends: list[int] = []
    positions = []
    for length, parent in zip(lengths, parents, strict=True):
        start = 0 if parent == NO_PARENT else ends[parent]
        ends.append(start + length)
        positions.append(np.arange(start, start + length))
    return np.concatenate(positions)


def _top_k(rows: Sequence[TokenRow], column: str, predictions: int) -> NDArray[Any]:
    """The column in the shape [predictions, k]. If the rows lack it, k is 0."""
    values = np.array(_joined(rows, column))
    k = len(values) // max(predictions, 1)
    return values.reshape(predictions, k)
