"""The engine that runs a model in this process, with transformers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.engine import (
    EngineError,
    Generation,
    Sampling,
    Selection,
    Token,
    finish,
    walk_options,
)
from inference.local.batching import BatchedModel, Cursor
from inference.local.cpu_linear import pack_linear_layers
from inference.local.decoding import distribution, draw, sample
from inference.speculation.draft import require_fitting
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.weights import load_model
from tcrag_core import models

_SCORED_AT_ONCE = 512  # positions whose logits are held together


class LocalEngine:
    def __init__(self, model: Path, draft: Path | None = None, lookahead: int = 4) -> None:
        self.tokenizer = ChatTokenizer(TokenizerFiles.read(model))
        self.fingerprint = models.weights_fingerprint(model)
        if draft:
            require_fitting(draft, model)
        self._target = _load(model)
        self._draft = _load(draft) if draft else None
        self._lookahead = lookahead
        self.context_length = int(self._target.model.config.max_position_embeddings)

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        self._check_length(len(prompt) + sampling.max_tokens)
        target, draft = Cursor(self._target), Cursor(self._draft) if self._draft else None
        tokens: list[Token] = []
        async for token, logits in sample(
            target,
            draft,
            prompt,
            count=sampling.max_tokens,
            lookahead=self._lookahead,
            temperature=sampling.temperature,
            generator=_generator(sampling.seed),
        ):
            tokens += _tokens([token], logits[None], sampling.top_k)
            text = self.tokenizer.decode([t.id for t in tokens]) if sampling.stop else ""
            if token in self.tokenizer.end_ids or any(stop in text for stop in sampling.stop):
                break
        for cursor in filter(None, (target, draft)):
            cursor.keep()
        return finish(self.tokenizer, tokens, sampling, target.cached_tokens)

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        self._check_length(len(prompt) + max(map(len, options)))
        generator = _generator(sampling.seed)

        async def pick(start: list[int], allowed: list[int]) -> tuple[int, int]:
            cursor, tokens = Cursor(self._target), [*prompt, *start]
            weights = distribution((await cursor.logits(tokens))[0, allowed], sampling.temperature)
            return allowed[draw(weights, generator)], len(tokens) - cursor.cached_tokens

        return await walk_options(options, pick)

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        assert context, "the first token needs something before it"
        self._check_length(len(context) + len(text))
        cursor = Cursor(self._target, shared=False)  # scoring must not evict a stack
        tokens: list[Token] = []
        for start in range(0, len(text), _SCORED_AT_ONCE):
            part = text[start : start + _SCORED_AT_ONCE]
            logits = await cursor.logits([*context, *text[: start + len(part) - 1]], len(part))
            tokens += _tokens(part, logits, top_k)
        return tuple(tokens)

    async def attention(self, context: Sequence[int], text: Sequence[int]) -> NDArray[np.float32]:
        self._check_length(len(context) + len(text))
        weights = await Cursor(self._target, shared=False).attention([*context, *text], len(text))
        return weights.numpy()

    async def aclose(self) -> None:
        """Nothing here belongs to an event loop."""

    def _check_length(self, tokens: int) -> None:
        if tokens > self.context_length:
            raise EngineError(f"{tokens} tokens exceed the context of {self.context_length}.")


def _load(folder: Path) -> BatchedModel:
    gpu = torch.cuda.is_available()
    model = load_model(folder, half=gpu, device_map="auto" if gpu else None)
    if not gpu:
        pack_linear_layers(model)
    return BatchedModel(model)


def _generator(seed: int | None) -> torch.Generator:
    generator = torch.Generator()
    return generator.manual_seed(generator.seed() if seed is None else seed)


def _tokens(ids: Sequence[int], logits: Tensor, top_k: int) -> list[Token]:
    logprobs = logits.log_softmax(-1)  # [len(ids), vocabulary]
    own = logprobs[range(len(ids)), list(ids)].tolist()
    values, indices = (found.tolist() for found in logprobs.topk(top_k))
    return [
        Token(id_, own[i], tuple(zip(indices[i], values[i], strict=True)))
        for i, id_ in enumerate(ids)
    ]
