"""Chain of thought (Wei et al. 2022): examples that reason before they answer, and no retrieval."""

from evaluation.baselines.toolkit import Attempt, Baseline


async def solve(attempt: Attempt) -> str:
    thought = await attempt.think(passages=[], so_far="")
    return await attempt.answer(reasoning=thought.text)


BASELINE = Baseline(solve, needs_tools=False)
