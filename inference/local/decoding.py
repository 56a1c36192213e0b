"""Draw tokens from a model, with or without a draft."""

from collections.abc import AsyncIterator, Sequence
from typing import Protocol

import torch
from torch import Tensor


class Predictor(Protocol):
    async def logits(self, tokens: Sequence[int], last: int = 1) -> Tensor: ...


def distribution(logits: Tensor, temperature: float) -> Tensor:
    if temperature == 0:
        return torch.zeros_like(logits).scatter(-1, logits.argmax(-1, keepdim=True), 1.0)
    return ((logits - logits.amax(-1, keepdim=True)) / temperature).softmax(-1)


def draw(weights: Tensor, generator: torch.Generator) -> int:
    return int(torch.multinomial(weights, 1, generator=generator))


async def sample(
    target: Predictor,
    draft: Predictor | None,
    prompt: Sequence[int],
    *,
    count: int,
    lookahead: int,
    temperature: float,
    generator: torch.Generator,
) -> AsyncIterator[tuple[int, Tensor]]:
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
            q.append(distribution((await draft.logits(tokens + proposed))[0], temperature))
            proposed.append(draw(q[-1], generator))
        logits = await target.logits(tokens + proposed, last=len(proposed) + 1)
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
