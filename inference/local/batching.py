"""One forward pass for many requests, each continuing its own KV cache.

The requests' new tokens stand in one row, with no padding. Every layer but attention works on
tokens singly, and attention is done request by request.
"""

import asyncio
import queue
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel

from inference.engine import EngineError
from inference.local.kv_cache import KeyValues, PrefixCache, Storage, storage_for
from tcrag_core.errors import first_line

_MAX_BATCH = 32
_STRAGGLER_SECONDS = 0.02
_DECODING_TOKENS = 16  # a request with more new tokens than this is a prefill


class Cursor:
    """One request's place in a model. Dropping its last tokens, as a pop does, costs nothing."""

    def __init__(self, model: "BatchedModel", *, shared: bool = True) -> None:
        self.model, self.shared = model, shared
        self.state: KeyValues | None = None
        self.cached_tokens = 0  # of its first request

    async def logits(self, tokens: Sequence[int], last: int = 1) -> Tensor:
        """[last, vocabulary]: the predictions after each of the last tokens."""
        return await asyncio.wrap_future(self.model.submit(_Request(self, tuple(tokens), last)))

    async def attention(self, tokens: Sequence[int], last: int) -> Tensor:
        """[last, tokens]: the last layer's weights for the last tokens, averaged over heads."""
        request = _Request(self, tuple(tokens), last, shows_attention=True)
        await asyncio.wrap_future(self.model.submit(request))
        return request.attention

    def keep(self) -> None:
        """Leave the tokens seen so far for later requests to start from."""
        if self.state and self.shared:
            self.model.cache.add(self.state)


@dataclass
class _Request:
    cursor: Cursor
    tokens: tuple[int, ...]
    last: int
    result: Future[Tensor] = field(default_factory=Future)
    past: KeyValues | None = None
    start: int = 0  # how many of `tokens` are in `past`
    storage: Storage = field(init=False)
    layer: int = 0
    shows_attention: bool = False
    attention: Tensor = field(init=False)

    def extend(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """Store the next layer's new keys and values, and return all of that layer's."""
        layers, start, end = self.storage.layers, self.start, len(self.tokens)
        if self.layer == len(layers):
            layers.append(key.new_empty(2, key.shape[1], self.storage.capacity, key.shape[3]))
            if self.past:
                layers[-1][:, :, :start] = self.past.storage.layers[self.layer][:, :, :start]
        both = layers[self.layer]
        both[:1, :, start:end], both[1:, :, start:end] = key, value
        self.layer += 1
        return both[:1, :, :end], both[1:, :, :end]


class BatchedModel:
    def __init__(self, model: PreTrainedModel) -> None:
        AttentionInterface.register("tcrag_batched", _attention)
        model.set_attn_implementation("tcrag_batched")
        self.model, self.cache = model, PrefixCache()
        self._arrivals: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._deferred: list[_Request] = []
        self._expected = 0
        self._worker = ThreadPoolExecutor(1, "tcrag-model")

    def submit(self, request: _Request) -> Future[Tensor]:
        self._arrivals.put(request)
        self._worker.submit(self._run_one_pass)  # one for each request, so none is left waiting
        return request.result

    def _run_one_pass(self) -> None:
        batch = [r for r in self._next_batch() if r.result.set_running_or_notify_cancel()]
        try:
            for request, logits in zip(batch, self._forward(batch) if batch else (), strict=True):
                request.result.set_result(logits)
        except Exception as error:  # the requests must hear of it, whatever it is
            for request in batch:
                request.result.set_exception(EngineError(f"The model failed: {first_line(error)}"))

    def _next_batch(self) -> list[_Request]:
        """All that are decoding, and one prefill: the next may share the prefix that it leaves."""
        waiting, self._deferred = self._deferred, []
        with suppress(queue.Empty):
            while True:  # those of the last pass are about to ask for their next token
                patient = 0 < len(waiting) < self._expected
                waiting.append(self._arrivals.get(patient, _STRAGGLER_SECONDS))
        batch: list[_Request] = []
        prefilling = False
        for request in waiting:
            cursor, reusable = request.cursor, request.tokens[: -request.last]
            if len(batch) == _MAX_BATCH or (prefilling and cursor.state is None):
                self._deferred.append(request)
                continue
            request.past = cursor.state or self.cache.longest_prefix(reusable)
            request.start = request.past.shared_with(reusable) if request.past else 0
            prefilling |= len(request.tokens) - request.start > _DECODING_TOKENS
            batch.append(request)
        self._expected = len(waiting) or self._expected
        return batch

    @torch.inference_mode()
    def _forward(self, batch: list[_Request]) -> list[Tensor]:
        def row(values: list[int]) -> Tensor:
            return torch.tensor([values], device=self.model.device)

        for request in batch:
            request.storage = storage_for(request.past, request.start, len(request.tokens))
        ends = accumulate(len(r.tokens) - r.start for r in batch)
        wanted = [i for r, end in zip(batch, ends, strict=True) for i in range(end - r.last, end)]
        output = self.model(
            row([token for r in batch for token in r.tokens[r.start :]]),
            position_ids=row([i for r in batch for i in range(r.start, len(r.tokens))]),
            logits_to_keep=wanted,  # a list, since the last layer may be on another GPU
            use_cache=False,
            requests=batch,
        )
        for request in batch:
            cursor, first = request.cursor, request.cursor.state is None
            cursor.state, request.past = KeyValues(request.tokens, request.storage), None
            if first:
                cursor.cached_tokens = request.start
                cursor.keep()
        return list(output.logits[0].float().cpu().split([request.last for request in batch]))


def _attention(
    module: nn.Module,
    query: Tensor,  # [1, heads, new tokens of all requests, head size]; likewise the next two
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    requests: list[_Request],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **others: object,
) -> tuple[Tensor, None]:
    if others.get("softcap") or others.get("s_aux") is not None:
        raise EngineError("its kind of attention does not run in process. Serve it with vLLM.")
    sizes = [len(request.tokens) - request.start for request in requests]
    outputs = []
    parts = (tensor.split(sizes, dim=2) for tensor in (query, key, value))
    attend = partial(nn.functional.scaled_dot_product_attention, scale=scaling)
    for request, q, *new in zip(requests, *parts, strict=True):
        k, v = request.extend(*new)
        if request.shows_attention:  # each layer's replaces that of the one before
            request.attention = _weights(q[0, :, -request.last :], k[0], scaling, sliding_window)
        if q.shape[2] == 1 and not sliding_window:
            # One token sees everything, so the heads that share a key can pose as its queries.
            outputs.append(attend(q.reshape(1, k.shape[1], -1, q.shape[3]), k, v).reshape(q.shape))
        else:
            mask = q.new_ones(q.shape[2], k.shape[2], dtype=torch.bool).tril(request.start)
            mask = mask.triu(request.start - sliding_window + 1) if sliding_window else mask
            outputs.append(attend(q, k, v, mask, enable_gqa=True))
    return torch.cat(outputs, dim=2).transpose(1, 2), None


def _weights(query: Tensor, key: Tensor, scaling: float | None, window: int | None) -> Tensor:
    """The queries are those of the last tokens. Both tensors are [heads, tokens, head size]."""
    key = key.repeat_interleave(len(query) // len(key), dim=0)
    scores = (query @ key.mT).float() * (scaling or query.shape[-1] ** -0.5)
    start = key.shape[1] - query.shape[1]
    seen = torch.ones_like(scores[0], dtype=torch.bool).tril(start)
    seen = seen.triu(start - window + 1) if window else seen
    return scores.masked_fill(~seen, -torch.inf).softmax(-1).mean(0).cpu()
