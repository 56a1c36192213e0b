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
    shifted = logits - logits.amax(-1, keepdim=True)  # A tiny temperature must not overflow.
    return (shifted / temperature).softmax(-1)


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
    draft's q is accepted with probability min(1, p/q), and the first that is rejected is drawn
    again from max(0, p - q). The tokens then follow the target's p exactly.
    """
    tokens = list(prompt)
    end = len(prompt) + count
    while len(tokens) < end:
        # 1. The draft proposes tokens, and leaves room for the one that the target always adds.
        most_proposed = min(lookahead, end - len(tokens) - 1)
        proposed: list[int] = []
        q: list[Tensor] = []
        while draft and len(proposed) < most_proposed:
            draft_logits = await draft.logits(tokens + proposed)
            q.append(distribution(draft_logits[0], temperature))
            proposed.append(draw(q[-1], generator))

        # 2. The target predicts at each proposed position, and at the next, in one pass.
        logits = await target.logits(tokens + proposed, last=len(proposed) + 1)
        p = distribution(logits, temperature)

        # 3. Accept the proposals in order, up to the first that is rejected.
        position = 0
        weights = p[-1]
        for token in proposed:
            chance = torch.rand((), generator=generator)
            accepted = chance * q[position][token] < p[position, token]
            if not accepted:
                weights = (p[position] - q[position]).clamp(min=0)
                break
            tokens.append(token)
            yield token, logits[position]
            position += 1

        # 4. The target adds a token: in place of the rejected one, or after the last proposal.
        tokens.append(draw(weights, generator))
        yield tokens[-1], logits[position]
