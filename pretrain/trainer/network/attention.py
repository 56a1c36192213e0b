"""Attention over a row of packed pieces, in which a piece sees only itself and what it continues.

Nothing here builds a mask over the whole row, so the work is that of the pieces one by one.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention.bias import causal_lower_right
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import scaled_dot_product_attention

from tcrag_core.errors import TcragError

_CAUSAL = (-1, 0)  # the window of all earlier keys and no later one


@dataclass(frozen=True)
class Contexts:
    """The tokens that each piece attends to, end to end: those it continues, and then its own."""

    tokens: Tensor | None  # their places in the row; None if no piece continues another
    bounds: Tensor  # int32 [pieces + 1]: where each context starts, and where the last ends
    longest: int


@dataclass(frozen=True)
class Pieces:
    """What follows from the fields is worked out once for a batch, and every layer reads it."""

    lengths: list[int]
    parents: list[int]  # the earlier piece that each continues, or -1
    bounds: Tensor  # int32 [pieces + 1]: where each starts, and where the last ends

    def lineage(self, piece: int) -> list[int]:
        """The pieces that `piece` continues, from the first, and then itself."""
        line = [piece]
        while self.parents[line[-1]] >= 0:
            line.append(self.parents[line[-1]])
        return line[::-1]

    @cached_property
    def longest(self) -> int:
        return max(self.lengths)

    @cached_property
    def contexts(self) -> Contexts:
        if max(self.parents) < 0:
            return Contexts(tokens=None, bounds=self.bounds, longest=self.longest)
        places = torch.arange(sum(self.lengths)).split(self.lengths)
        contexts = []
        for piece in range(len(self.lengths)):
            contexts.append(torch.cat([places[each] for each in self.lineage(piece)]))
        lengths = [len(context) for context in contexts]
        bounds = torch.tensor(list(accumulate(lengths, initial=0)), dtype=torch.int32)
        return Contexts(
            tokens=torch.cat(contexts).to(self.bounds.device, non_blocking=True),
            bounds=bounds.to(self.bounds.device, non_blocking=True),
            longest=max(lengths),
        )


@cache
def has_flash_attention(device: torch.device, dtype: torch.dtype) -> bool:
    """torch ships the kernel, for half precision on Ampere and later."""
    on_gpu = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return on_gpu and dtype == torch.bfloat16


def packed_attention(
    module: nn.Module,
    query: Tensor,  # [1, heads, tokens, head size]; likewise the next two, with fewer heads
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    pieces: Pieces,
    scaling: float,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    """For transformers' AttentionInterface. Returns [1, tokens, heads, head size]."""
    if sliding_window and sliding_window < query.shape[2]:
        raise TcragError(
            f"This model attends in a window of {sliding_window} tokens, which training does "
            "not support. Set data.sequence_length to that or less."
        )
    if has_flash_attention(query.device, query.dtype):
        return _all_at_once(query, key, value, pieces, scaling), None
    return _piece_by_piece(query, key, value, pieces, scaling), None


def _all_at_once(
    query: Tensor, key: Tensor, value: Tensor, pieces: Pieces, scaling: float
) -> Tensor:
    """One call of flash attention, which lines a piece's last query up with its last key."""
    contexts = pieces.contexts
    output = varlen_attn(
        _by_token(query, None),
        _by_token(key, contexts.tokens),
        _by_token(value, contexts.tokens),
        pieces.bounds,
        contexts.bounds,
        pieces.longest,
        contexts.longest,
        scale=scaling,
        window_size=_CAUSAL,
        **_shared_heads_option(varlen_attn),
    )
    assert isinstance(output, Tensor)
    return output.unsqueeze(0)


def _by_token(states: Tensor, tokens: Tensor | None) -> Tensor:
    """From [1, heads, tokens, head size] to [tokens, heads, head size], of `tokens` or of all."""
    # Indexing with [0] would fill and copy a whole tensor in the backward pass.
    states = states.squeeze(0).transpose(0, 1)
    if tokens is None:
        return states.contiguous()
    return states.index_select(0, tokens)


@cache
def _shared_heads_option(attend: Callable[..., object]) -> dict[str, Any]:
    """The kernel takes fewer key heads than query heads. From torch 2.12 one must say so."""
    if "enable_gqa" in inspect.signature(attend).parameters:
        return {"enable_gqa": True}
    return {}


def _piece_by_piece(
    query: Tensor, key: Tensor, value: Tensor, pieces: Pieces, scaling: float
) -> Tensor:
    dtype = query.dtype if query.is_cuda else torch.float32  # the CPU's kernel emulates bf16
    queries = query.to(dtype).split(pieces.lengths, dim=2)
    keys = key.to(dtype).split(pieces.lengths, dim=2)
    values = value.to(dtype).split(pieces.lengths, dim=2)
    outputs = []
    for piece, q in enumerate(queries):
        line = pieces.lineage(piece)
        k = torch.cat([keys[each] for each in line], dim=2)
        v = torch.cat([values[each] for each in line], dim=2)
        causal = causal_lower_right(q.shape[2], k.shape[2])
        outputs.append(
            scaled_dot_product_attention(q, k, v, causal, scale=scaling, enable_gqa=True)
        )
    return torch.cat(outputs, dim=2).transpose(1, 2).to(query.dtype)
