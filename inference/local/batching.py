"""One forward pass for many requests, each continuing its own KV cache.

The requests' new tokens stand in one row, with no padding. Every layer but attention works on
tokens singly, and `attention.py` does that one request by request.
"""

import asyncio
import queue
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import torch
from torch import Tensor
from transformers import AttentionInterface, PreTrainedModel

from inference.engine import EngineError
from inference.local.attention import Continuation, attend_by_request
from inference.local.kv_cache import KeyValues, PrefixCache, storage_for
from tcrag_core.errors import first_line

_MAX_BATCH = 32
_STRAGGLER_SECONDS = 0.02
_DECODING_TOKENS = 16  # A request with more new tokens than this is a prefill.


class Cursor:
    """One caller's place in a model. Dropping its last tokens, as a pop does, costs nothing."""

    def __init__(self, model: "BatchedModel", *, shared: bool = True) -> None:
        self.model = model
        self.shared = shared  # whether other cursors may start from its tokens
        self.state: KeyValues | None = None
        self.cached_tokens = 0  # of its first request

    async def logits(self, tokens: Sequence[int], last: int = 1) -> Tensor:
        """[last, vocabulary]: the predictions after each of the last tokens."""
        request = _Request(cursor=self, tokens=tuple(tokens), last=last)
        return await asyncio.wrap_future(self.model.submit(request))

    async def attention(self, tokens: Sequence[int], last: int) -> Tensor:
        """[last, tokens]: the last layer's weights for the last tokens, averaged over heads."""
        request = _Request(cursor=self, tokens=tuple(tokens), last=last, shows_attention=True)
        await asyncio.wrap_future(self.model.submit(request))
        return request.attention

    def keep(self) -> None:
        """Leave the tokens seen so far for later requests to start from."""
        if self.state and self.shared:
            self.model.cache.add(self.state)


@dataclass(kw_only=True)
class _Request(Continuation):
    cursor: Cursor
    result: Future[Tensor] = field(default_factory=Future)


class BatchedModel:
    """Requests come from any thread. One worker thread runs the passes."""

    def __init__(self, model: PreTrainedModel) -> None:
        AttentionInterface.register("tcrag_batched", attend_by_request)
        model.set_attn_implementation("tcrag_batched")
        self.model = model
        self.cache = PrefixCache()
        self._arrivals: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._deferred: list[_Request] = []  # those that the last pass had no place for
        self._expected = 0  # how many requests were waiting before the last pass
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="tcrag-model")

    def submit(self, request: _Request) -> Future[Tensor]:
        self._arrivals.put(request)
        # Each request schedules a pass, so none is left waiting. A pass may find nothing to do.
        self._worker.submit(self._run_one_pass)
        return request.result

    def _run_one_pass(self) -> None:
        # 1. Gather the requests that are waiting.
        waiting = self._gather()
        # 2. Choose those of this pass, and leave out any whose caller has given up.
        chosen = self._choose(waiting)
        batch = [request for request in chosen if request.result.set_running_or_notify_cancel()]
        if not batch:
            return
        try:
            # 3. Run the model once over all their new tokens.
            all_logits = self._forward(batch)
            # 4. Hand each request its logits.
            for request, logits in zip(batch, all_logits, strict=True):
                request.result.set_result(logits)
        except Exception as error:  # The callers must hear of it, whatever it is.
            for request in batch:
                request.result.set_exception(EngineError(f"The model failed: {first_line(error)}"))

    def _gather(self) -> list[_Request]:
        waiting = self._deferred
        self._deferred = []
        while True:
            # The callers of the last pass are about to ask for their next token. Once one of
            # them has, wait a moment for the others, so that they stay in one batch.
            expects_more = 0 < len(waiting) < self._expected
            try:
                waiting.append(self._arrivals.get(block=expects_more, timeout=_STRAGGLER_SECONDS))
            except queue.Empty:
                break
        if waiting:
            self._expected = len(waiting)
        return waiting

    def _choose(self, waiting: list[_Request]) -> list[_Request]:
        """Take the requests in their order, and defer those that are better off in a later pass.

        Once the batch has a prefill, a new cursor waits, since it may share that prefill's prefix.
        """
        batch: list[_Request] = []
        has_prefill = False
        for request in waiting:
            is_full = len(batch) == _MAX_BATCH
            is_new = request.cursor.state is None
            if is_full or (has_prefill and is_new):
                self._deferred.append(request)
                continue
            self._find_past(request)
            if request.new_token_count > _DECODING_TOKENS:
                has_prefill = True
            batch.append(request)
        return batch

    def _find_past(self, request: _Request) -> None:
        """A cursor goes on from its own KV cache. A new one starts from the best shared prefix."""
        reusable = request.tokens[: -request.last]  # A token must be run to give its logits.
        request.past = request.cursor.state or self.cache.longest_prefix(reusable)
        if request.past:
            request.start = request.past.shared_with(reusable)

    @torch.inference_mode()
    def _forward(self, batch: list[_Request]) -> list[Tensor]:
        # 1. Give each request room for its keys and values.
        for request in batch:
            request.storage = storage_for(request.past, request.start, len(request.tokens))

        # 2. Lay the new tokens in one row. Each keeps the position that it has in its own request.
        row: list[int] = []
        positions: list[int] = []
        wanted: list[int] = []  # the places in the row that need logits
        for request in batch:
            row += request.tokens[request.start :]
            positions += range(request.start, len(request.tokens))
            wanted += range(len(row) - request.last, len(row))

        # 3. Run the model, which passes `requests` on to `attend_by_request`.
        output = self.model(
            torch.tensor([row], device=self.model.device),
            position_ids=torch.tensor([positions], device=self.model.device),
            logits_to_keep=wanted,  # a list, since the last layer may be on another GPU
            use_cache=False,
            requests=batch,
        )

        # 4. Move each cursor past its tokens, and cut the logits into each request's part.
        for request in batch:
            _advance_cursor(request)
        logits = output.logits[0].float().cpu()
        return list(logits.split([request.last for request in batch]))


def _advance_cursor(request: _Request) -> None:
    cursor = request.cursor
    is_first_request = cursor.state is None
    cursor.state = KeyValues(request.tokens, request.storage)
    request.past = None  # Its memory can be freed.
    if is_first_request:
        cursor.cached_tokens = request.start
        cursor.keep()  # The deferred requests can start from this prompt in the next pass.
