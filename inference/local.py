"""The engine that runs a model in this process, with transformers."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor

from inference.decoding import CachedModel, distribution, draw, sample
from inference.engine import (
    EngineError,
    Generation,
    Sampling,
    Selection,
    Token,
    finish,
    walk_options,
)
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.weights import load_model
from tcrag_core import models
from tcrag_core.errors import TcragError

T = TypeVar("T")
_SCORED_AT_ONCE = 512  # positions whose logits are held together


class LocalEngine:
    def __init__(self, model: Path, draft: Path | None = None, lookahead: int = 4) -> None:
        self.tokenizer = ChatTokenizer(TokenizerFiles.read(model))
        self.fingerprint = models.weights_fingerprint(model)
        self._target = _load(model)
        self._draft = _load(draft) if draft else None
        self._lookahead = lookahead
        self._worker = ThreadPoolExecutor(1, "tcrag-engine")  # requests take turns at the cache
        config = self._target.model.config
        self.context_length = int(config.max_position_embeddings)
        if self._draft and self._draft.model.config.vocab_size != config.vocab_size:
            raise TcragError(f"{draft} has another vocabulary than {model}. Run `tcrag distill`.")

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        self._check_length(len(prompt) + sampling.max_tokens)
        abandoned = threading.Event()
        try:
            return await self._run(lambda: self._generate(prompt, sampling, abandoned))
        finally:
            abandoned.set()

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        self._check_length(len(prompt) + max(map(len, options)))
        generator = _generator(sampling.seed)

        def pick(start: list[int], allowed: list[int]) -> tuple[int, int]:
            tokens = [*prompt, *start]
            cached = self._target.shared_prefix(tokens[:-1])
            weights = distribution(self._target.logits(tokens)[0, allowed], sampling.temperature)
            return allowed[draw(weights, generator)], len(tokens) - cached

        return await walk_options(options, lambda *where: self._run(lambda: pick(*where)))

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        assert context, "the first token needs something before it"
        self._check_length(len(context) + len(text))
        return await self._run(lambda: self._score(context, text, top_k))

    async def aclose(self) -> None:
        """Nothing here belongs to an event loop."""

    async def _run(self, work: Callable[[], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._worker, torch.inference_mode()(work))

    def _check_length(self, tokens: int) -> None:
        if tokens > self.context_length:
            raise EngineError(f"{tokens} tokens exceed the context of {self.context_length}.")

    def _generate(
        self, prompt: Sequence[int], sampling: Sampling, abandoned: threading.Event
    ) -> Generation:
        cached = self._target.shared_prefix(prompt[:-1])
        tokens: list[Token] = []
        for token, logits in sample(
            self._target,
            self._draft,
            prompt,
            count=sampling.max_tokens,
            lookahead=self._lookahead,
            temperature=sampling.temperature,
            generator=_generator(sampling.seed),
        ):
            tokens += _tokens([token], logits[None], sampling.top_k)
            text = self.tokenizer.decode([t.id for t in tokens]) if sampling.stop else ""
            stopped = token in self.tokenizer.end_ids or any(s in text for s in sampling.stop)
            if stopped or abandoned.is_set():
                break
        return finish(self.tokenizer, tokens, sampling, cached)

    def _score(self, context: Sequence[int], text: Sequence[int], top_k: int) -> tuple[Token, ...]:
        scorer = CachedModel(self._target.model)  # its own cache: the stack's stays as it is
        tokens: list[Token] = []
        for start in range(0, len(text), _SCORED_AT_ONCE):
            part = text[start : start + _SCORED_AT_ONCE]
            logits = scorer.logits([*context, *text[: start + len(part) - 1]], last=len(part))
            tokens += _tokens(part, logits, top_k)
        return tuple(tokens)


def _load(folder: Path) -> CachedModel:
    gpu = torch.cuda.is_available()
    return CachedModel(load_model(folder, gpu=gpu, device_map="auto" if gpu else None))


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
