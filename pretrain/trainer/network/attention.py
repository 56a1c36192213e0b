"""Attention over a row of packed pieces, in which a piece sees only itself and what it continues.

Nothing here builds a mask over the whole row, so the work is that of the pieces one by one.

Take a prompt P with two samples A and B, packed as the row P A B. The queries are P, A and B. Their
contexts, which give the keys and values, are P, P A and P B.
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

NO_PARENT = -1  # the parent of a piece that continues no other
_CAUSAL = (-1, 0)  # the window of all earlier keys and no later one


@dataclass(frozen=True)
class Contexts:
    """The tokens that each piece attends to, end to end: those it continues, and then its own."""

    tokens: Tensor | None  # their places in the row; None if no piece continues another
    bounds: Tensor  # int32 [pieces + 1]: where each context starts, and where the last ends
    longest: int


@dataclass(frozen=True)
class Pieces:
    """How a batch divides into pieces. Its properties are worked out once, for all the layers."""

    lengths: list[int]
    parents: list[int]  # the earlier piece that each continues, or NO_PARENT
    bounds: Tensor  # int32 [pieces + 1]: where each starts, and where the last ends

    def lineage(self, piece: int) -> list[int]:
        """The pieces that `piece` continues, from the first, and then itself."""
        line = [piece]
        while self.parents[line[-1]] != NO_PARENT:
            line.append(self.parents[line[-1]])
        return line[::-1]

    @cached_property
    def longest(self) -> int:
        return max(self.lengths)

    @cached_property
    def contexts(self) -> Contexts:
        # 1. If no piece continues another, each is its own context.
        if max(self.parents) == NO_PARENT:
            return Contexts(tokens=None, bounds=self.bounds, longest=self.longest)

        # 2. Otherwise a piece's context is the tokens of its whole lineage.
        places = torch.arange(sum(self.lengths)).split(self.lengths)
        contexts = []
        for piece in range(len(self.lengths)):
            contexts.append(torch.cat([places[each] for each in self.lineage(piece)]))

        # 3. The contexts are laid end to end, as the kernel takes them.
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
    ampere_or_later = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return ampere_or_later and dtype == torch.bfloat16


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
    """Attend with one call of flash attention."""
    # 1. The queries stay as they are. Keys and values are copied into each context that has them.
    contexts = pieces.contexts
    queries = _by_token(query, None)
    keys = _by_token(key, contexts.tokens)
    values = _by_token(value, contexts.tokens)

    # 2. The kernel pairs the nth piece with the nth context. It lines the last query up with the
    #    last key, so a token sees the pieces that it continues and its own piece up to itself.
    output = varlen_attn(
        queries,
        keys,
        values,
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
    """Attend with one call for each piece, where there is no flash attention."""
    # 1. Cut the row into its pieces. On a CPU they take fp32, since its kernel emulates bf16.
    dtype = query.dtype if query.is_cuda else torch.float32
    queries = query.to(dtype).split(pieces.lengths, dim=2)
    keys = key.to(dtype).split(pieces.lengths, dim=2)
    values = value.to(dtype).split(pieces.lengths, dim=2)

    # 2. Each piece attends to its lineage. The mask lines the last query up with the last key.
    outputs = []
    for piece, own_queries in enumerate(queries):
        line = pieces.lineage(piece)
        context_keys = torch.cat([keys[each] for each in line], dim=2)
        context_values = torch.cat([values[each] for each in line], dim=2)
        causal = causal_lower_right(own_queries.shape[2], context_keys.shape[2])
        output = scaled_dot_product_attention(
            own_queries, context_keys, context_values, causal, scale=scaling, enable_gqa=True
        )
        outputs.append(output)

    # 3. Join the outputs into one row again.
    return torch.cat(outputs, dim=2).transpose(1, 2).to(query.dtype)
