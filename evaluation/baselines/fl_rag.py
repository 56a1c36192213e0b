"""Fixed-length RAG (Ram et al. 2023): every few tokens, search for the last few and read on.

Their stride is 4 tokens. Ours spreads one action's length over the steps allowed, but is at least
16, and the question is the first query.
"""

from dataclasses import replace

from evaluation.baselines.toolkit import Attempt, Baseline
from knowledge.tool import Passage

_SHORTEST_STRIDE = 16


async def solve(attempt: Attempt) -> str:
    sampling = replace(attempt.line_sampling(), max_tokens=_stride(attempt))
    query = attempt.question
    reasoning = ""
    passages: list[Passage] = []
    for _ in attempt.rounds:
        passages = await attempt.search(query)
        window = await attempt.think(passages, reasoning, sampling)
        reasoning += window.text
        query = window.text
        if not window.truncated:
            break
    return await attempt.answer(passages, reasoning)


def _stride(attempt: Attempt) -> int:
    """How many tokens are written between two searches."""
    action_tokens = attempt.settings.max_action_tokens
    even_share = action_tokens // max(len(attempt.rounds), 1)
    return min(max(_SHORTEST_STRIDE, even_share), action_tokens)


BASELINE = Baseline(solve, needs_continuing=True)
