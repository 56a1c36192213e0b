"""Sampling from a transformers model, with a KV cache that outlives a request."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel


class CachedModel:
    """A model and the keys and values of the last sequence that it saw."""

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self._cache = DynamicCache()
        self._seen: list[int] = []

    def shared_prefix(self, tokens: Sequence[int]) -> int:
        differing = (i for i, (a, b) in enumerate(zip(self._seen, tokens, strict=False)) if a != b)
        return next(differing, min(len(self._seen), len(tokens)))

    def logits(self, tokens: Sequence[int], last: int = 1) -> Tensor:
        """[last, vocabulary]: the predictions after each of the last tokens.

        The cache is cropped to what `tokens` shares with it, which is all that a pop takes.
        """
        kept = min(self.shared_prefix(tokens), len(tokens) - last)
        # A failed pass leaves some layers longer than others, so own the cache until it is done.
        cache, seen = self._cache, len(self._seen)
        self._cache, self._seen = DynamicCache(), []
        if not kept:
            cache = DynamicCache()
        elif kept < seen:
            cache.crop(kept - seen)
        new = torch.tensor([tokens[kept:]], device=self.model.device)
        output = self.model(new, past_key_values=cache, use_cache=True, logits_to_keep=last)
        self._cache, self._seen = cache, list(tokens)
        logits: Tensor = output.logits[0].float().cpu()
        return logits


def distribution(logits: Tensor, temperature: float) -> Tensor:
    if temperature == 0:
        return torch.zeros_like(logits).scatter(-1, logits.argmax(-1, keepdim=True), 1.0)
    return ((logits - logits.amax(-1, keepdim=True)) / temperature).softmax(-1)


def draw(weights: Tensor, generator: torch.Generator) -> int:
    return int(torch.multinomial(weights, 1, generator=generator))


def sample(
    target: CachedModel,
    draft: CachedModel | None,
    prompt: Sequence[int],
    *,
    count: int,
    lookahead: int,
    temperature: float,
    generator: torch.Generator,
) -> Iterator[tuple[int, Tensor]]:
    """Yield up to `count` tokens, each with the target's logits for its position.

    With a draft this is speculative sampling (Leviathan et al. 2023): a token drawn from the
    draft's q stands with probability min(1, p/q), and the first that falls is drawn again from
    max(0, p - q). The tokens then follow the target's p exactly.
    """
    tokens = list(prompt)
    while (left := len(prompt) + count - len(tokens)) > 0:
        proposed: list[int] = []
        q: list[Tensor] = []
        while draft and len(proposed) < min(lookahead, left - 1):
            q.append(distribution(draft.logits(tokens + proposed)[0], temperature))
            proposed.append(draw(q[-1], generator))
        logits = target.logits(tokens + proposed, last=len(proposed) + 1)
        p = distribution(logits, temperature)
        for i, token in enumerate(proposed):
            stands = torch.rand((), generator=generator) * q[i][token] < p[i, token]
            tokens.append(token if stands else draw((p[i] - q[i]).clamp(min=0), generator))
            yield tokens[-1], logits[i]
            if not stands:
                break
        else:
            tokens.append(draw(p[-1], generator))
            yield tokens[-1], logits[-1]
