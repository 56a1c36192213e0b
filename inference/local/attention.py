"""Attention for a pass that holds many requests, each of which sees only its own KV cache."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from inference.engine import EngineError
from inference.local.kv_cache import KeyValues, Storage


@dataclass(kw_only=True)
class Continuation:
    """A sequence whose first tokens may be in a KV cache, and whose others are new to the pass."""

    tokens: tuple[int, ...]
    last: int  # how many of the last tokens need logits
    shows_attention: bool = False
    past: KeyValues | None = None
    start: int = 0  # how many of `tokens` are in `past`
    layer: int = 0  # the next that the pass reaches
    storage: Storage = field(init=False)
    attention: Tensor = field(init=False)

    @property
    def new_token_count(self) -> int:
        return len(self.tokens) - self.start

    def extend(self, new_keys: Tensor, new_values: Tensor) -> tuple[Tensor, Tensor]:
        """Store the next layer's new keys and values, and return all of that layer's."""
        if self.layer == len(self.storage.layers):
            self._add_layer(like=new_keys)
        stored = self.storage.layers[self.layer]
        self.layer += 1
        end = len(self.tokens)
        keys = stored[:1, :, :end]
        values = stored[1:, :, :end]
        keys[:, :, self.start :] = new_keys
        values[:, :, self.start :] = new_values
        return keys, values

    def _add_layer(self, like: Tensor) -> None:
        """A new storage gets each layer as the pass reaches it, with a copy of the past."""
        _, heads, _, head_size = like.shape
        stored = like.new_empty(2, heads, self.storage.capacity, head_size)
        if self.past:
            stored[:, :, : self.start] = self.past.storage.layers[self.layer][:, :, : self.start]
        self.storage.layers.append(stored)


def attend_by_request(
    module: nn.Module,
    query: Tensor,  # [1, heads, new tokens of all requests, head size]; likewise the next two
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    requests: list[Continuation],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **others: object,
) -> tuple[Tensor, None]:
    """transformers calls this once for each layer, in place of its own attention."""
    caps_scores = bool(others.get("softcap"))
    has_sinks = others.get("s_aux") is not None
    if caps_scores or has_sinks:
        raise EngineError("its kind of attention does not run in process. Serve it with vLLM.")

    # 1. Cut the row of tokens into each request's part.
    sizes = [request.new_token_count for request in requests]
    parts = [tensor.split(sizes, dim=2) for tensor in (query, key, value)]

    outputs = []
    for request, queries, new_keys, new_values in zip(requests, *parts, strict=True):
        # 2. Add the request's new keys and values to its cache.
        keys, values = request.extend(new_keys, new_values)
        # 3. Let its queries attend to that cache alone.
        outputs.append(_attend(queries, keys, values, scaling, sliding_window))
        if request.shows_attention:  # Each layer overwrites this, so the last layer's remains.
            last_queries = queries[0, :, -request.last :]
            request.attention = _weights(last_queries, keys[0], scaling, sliding_window)

    # 4. Join the parts into one row again: [1, new tokens of all requests, heads, head size].
    return torch.cat(outputs, dim=2).transpose(1, 2), None


def _attend(
    queries: Tensor, keys: Tensor, values: Tensor, scaling: float | None, window: int | None
) -> Tensor:
    """Each tensor is [1, heads, tokens, head size]. The queries are those of the last tokens."""
    _, _, new_tokens, head_size = queries.shape
    if new_tokens == 1 and not window:
        # A single new token sees every key, so it needs no mask. The query heads that share a key
        # head are then passed as that head's tokens, which spares a copy of the keys for each.
        key_heads = keys.shape[1]
        grouped = queries.reshape(1, key_heads, -1, head_size)
        output = scaled_dot_product_attention(grouped, keys, values, scale=scaling)
        return output.reshape(queries.shape)
    mask = _visible(queries, keys, window)
    return scaled_dot_product_attention(queries, keys, values, mask, scale=scaling, enable_gqa=True)


def _weights(queries: Tensor, keys: Tensor, scaling: float | None, window: int | None) -> Tensor:
    """[queries, keys], averaged over the heads. Both inputs are [heads, tokens, head size]."""
    keys = keys.repeat_interleave(len(queries) // len(keys), dim=0)
    scale = scaling or queries.shape[-1] ** -0.5
    scores = (queries @ keys.mT).float() * scale
    scores = scores.masked_fill(~_visible(queries, keys, window), -torch.inf)
    return scores.softmax(-1).mean(0).cpu()


def _visible(queries: Tensor, keys: Tensor, window: int | None) -> Tensor:
    """[queries, keys]: a token sees itself and those before it, as far back as the window goes."""
    query_count = queries.shape[-2]
    key_count = keys.shape[-2]
    start = key_count - query_count  # the position of the first query
    mask = queries.new_ones(query_count, key_count, dtype=torch.bool).tril(start)
    if window:
        mask = mask.triu(start - window + 1)
    return mask
