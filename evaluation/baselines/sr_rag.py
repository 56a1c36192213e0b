"""Single-round RAG: one search of every tool for the question, and then the answer."""

from evaluation.baselines.toolkit import Attempt, Baseline


async def solve(attempt: Attempt) -> str:
    passages = await attempt.search(attempt.question)
    return await attempt.answer(passages)


BASELINE = Baseline(solve)
