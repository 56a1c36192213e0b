"""From packed sequences to tensors, in an order that depends on the seed alone.

A row has `input_ids` and the `lengths` of its pieces. For each piece it may also have its place in
`sources`, the piece that it continues in `parents`, and whether it is `trained` on. `top_ids` and
`top_logprobs` hold k values for each prediction that is trained on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pretrain.trainer.network.attention import Pieces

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
        fields = vars(self).items()
        tensors = {name: value for name, value in fields if isinstance(value, Tensor)}
        moved = {name: value.to(device, non_blocking=True) for name, value in tensors.items()}
        bounds = self.pieces.bounds.to(device, non_blocking=True)
        return replace(self, pieces=replace(self.pieces, bounds=bounds), **moved)


def step_rows(count: int, batch_size: int, epochs: int, seed: int) -> list[NDArray[np.int64]]:
    """The rows of each optimizer step. The last may have fewer: no sequence is left out."""
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(count) for _ in range(epochs)])
    return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]


def longest_row(length: int, vocabulary: int) -> TokenRow:
    """One document that fills a sequence, which takes the most memory and time."""
    return {"input_ids": [n % vocabulary for n in range(length)], "lengths": [length]}


def collate(rows: Sequence[TokenRow], device: torch.device | str = "cpu") -> Batch:
    """The last token of a piece predicts nothing, so no loss crosses a boundary."""
    rows = rows or [_FILLER]

    def joined(column: str, default: int = 0) -> list[Any]:
        return [value for r in rows for value in r.get(column, [default] * len(r["lengths"]))]

    def tensor(values: Any, dtype: torch.dtype = torch.long) -> Tensor:
        return torch.as_tensor(np.asarray(values), dtype=dtype).to(device)

    ids, lengths = np.array(joined("input_ids")), joined("lengths")
    parents: list[int] = []
    for row in rows:
        own = row.get("parents", [-1] * len(row["lengths"]))
        parents += [parent + len(parents) if parent >= 0 else -1 for parent in own]
    firsts: list[int] = []  # the position of each piece's first token
    for parent in parents:
        firsts.append(firsts[parent] + lengths[parent] if parent >= 0 else 0)
    positions = [np.arange(first, first + n) for first, n in zip(firsts, lengths, strict=True)]
    bounds = list(accumulate(lengths, initial=0))
    trained = np.repeat(np.array(joined("trained", 1), dtype=bool), lengths)
    trained[np.array(bounds[1:]) - 1] = False
    [predicting] = trained.nonzero()

    def top(column: str) -> NDArray[Any]:
        values = np.array([value for row in rows for value in row.get(column, ())])
        return values.reshape(len(predicting), len(values) // max(len(predicting), 1))

    return Batch(
        input_ids=tensor(ids)[None],
        position_ids=tensor(np.concatenate(positions))[None],
        pieces=Pieces(lengths, parents, tensor(bounds, torch.int32)),
        predicting=tensor(predicting),
        labels=tensor(ids[predicting + 1]),
        sources=tensor(np.repeat(joined("sources"), lengths)[predicting]),
        top_ids=tensor(top("top_ids")),
        top_logprobs=tensor(top("top_logprobs"), torch.float32),
    )
