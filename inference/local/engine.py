"""The engine that runs a model in this process, with transformers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.drawing import THINKING_TOKENS, Drawn, reply_past_thinking
from inference.engine import (
    EngineError,
    Generation,
    Sampling,
    Selection,
    Token,
    walk_options,
)
from inference.local.batching import BatchedModel, Cursor
from inference.local.cpu_linear import pack_linear_layers
from inference.local.decoding import distribution, draw, sample
from inference.speculation.draft import require_fitting
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.weights import load_model
from tcrag_core import models
from tcrag_core.telemetry import model_span

_SCORED_AT_ONCE = 512  # positions whose logits are held together


class LocalEngine:
    def __init__(
        self,
        model: Path,
        draft: Path | None = None,
        lookahead: int = 4,
        thinking_tokens: int = THINKING_TOKENS,
        half: bool | None = None,
    ) -> None:
        """`half` runs the models in bfloat16. By default a GPU does, and a CPU does not."""
        self.tokenizer = ChatTokenizer(TokenizerFiles.read(model))
        self.fingerprint = models.weights_fingerprint(model)
        self.parameters = models.rough_parameters(model)
        if draft:
            require_fitting(draft, model)
        self._target = _load(model, half)
        self._draft = _load(draft, half) if draft else None
        self._lookahead = lookahead
        self._thinking_tokens = thinking_tokens
        self.context_length = int(self._target.model.config.max_position_embeddings)

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        self._check_length(len(prompt) + sampling.max_tokens)
        room = self.context_length - len(prompt)
        with model_span(
            "text_completion",
            provider="transformers",
            model=self.fingerprint,
            max_tokens=sampling.max_tokens,
            temperature=sampling.temperature,
        ) as span:
            draw_reply = partial(self._draw, prompt)
            reply = await reply_past_thinking(
                draw_reply,
                self.tokenizer,
                sampling,
                room=room,
                thinking_tokens=self._thinking_tokens,
            )
            span.tokens(prompt=len(prompt), generated=len(reply.tokens), cached=reply.cached_tokens)
            span.finished(truncated=reply.truncated)
        return reply

    async def _draw(self, prompt: Sequence[int], sampling: Sampling) -> Drawn:
        target = Cursor(self._target)
        draft = Cursor(self._draft) if self._draft else None
        drawn = sample(
            target,
            draft,
            prompt,
            count=sampling.max_tokens,
            lookahead=self._lookahead,
            temperature=sampling.temperature,
            generator=_generator(sampling.seed),
        )
        tokens: list[Token] = []
        async for token_id, logits in drawn:
            tokens += _tokens([token_id], logits[None], sampling.top_k)
            if self._has_ended(tokens, sampling.stop):
                break
            if sampling.until and sampling.until(tokens):
                break
        target.keep()
        if draft:
            draft.keep()
        return Drawn(tokens, target.cached_tokens)

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        self._check_length(len(prompt) + max(map(len, options)))
        generator = _generator(sampling.seed)

        async def pick(start: list[int], allowed: list[int]) -> tuple[int, int]:
            cursor = Cursor(self._target)
            tokens = [*prompt, *start]
            logits = await cursor.logits(tokens)
            weights = distribution(logits[0, allowed], sampling.temperature)
            return allowed[draw(weights, generator)], len(tokens) - cursor.cached_tokens

        return await walk_options(options, pick)

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        assert context, "the first token needs something before it"
        self._check_length(len(context) + len(text))
        cursor = Cursor(self._target, shared=False)  # It must not evict the agent's prompts.
        tokens: list[Token] = []
        for start in range(0, len(text), _SCORED_AT_ONCE):
            part = text[start : start + _SCORED_AT_ONCE]
            # Each token is predicted from those before it, so the part's last one is not fed in.
            fed = [*context, *text[:start], *part[:-1]]
            logits = await cursor.logits(fed, last=len(part))
            tokens += _tokens(part, logits, top_k)
        return tuple(tokens)

    async def attention(self, context: Sequence[int], text: Sequence[int]) -> NDArray[np.float32]:
        self._check_length(len(context) + len(text))
        cursor = Cursor(self._target, shared=False)
        weights = await cursor.attention([*context, *text], last=len(text))
        return weights.numpy()

    async def aclose(self) -> None:
        """Nothing here belongs to an event loop."""

    def _has_ended(self, tokens: Sequence[Token], stops: Sequence[str]) -> bool:
        if tokens[-1].id in self.tokenizer.end_ids:
            return True
        if not stops:
            return False
        text = self.tokenizer.decode([token.id for token in tokens])
        return any(stop in text for stop in stops)

    def _check_length(self, tokens: int) -> None:
        if tokens > self.context_length:
            raise EngineError(f"{tokens} tokens exceed the context of {self.context_length}.")


def _load(folder: Path, half: bool | None) -> BatchedModel:
    gpu = torch.cuda.is_available()
    if half is None:
        half = gpu
    model = load_model(folder, half=half, device_map="auto" if gpu else None)
    if not gpu:
        pack_linear_layers(model)
    return BatchedModel(model)


def _generator(seed: int | None) -> torch.Generator:
    generator = torch.Generator()
    if seed is None:
        seed = generator.seed()
    return generator.manual_seed(seed)


def _tokens(ids: Sequence[int], logits: Tensor, top_k: int) -> list[Token]:
    logprobs = logits.log_softmax(-1)  # [len(ids), vocabulary]
    own_logprobs = logprobs[range(len(ids)), list(ids)].tolist()
    likeliest = logprobs.topk(top_k)
    top_ids = likeliest.indices.tolist()
    top_logprobs = likeliest.values.tolist()
    tokens = []
    for position, id_ in enumerate(ids):
        top = tuple(zip(top_ids[position], top_logprobs[position], strict=True))
        tokens.append(Token(id_, own_logprobs[position], top))
    return tokens
