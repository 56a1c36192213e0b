"""The model alone: the control that shows whether retrieval helps at all."""

from evaluation.baselines.toolkit import Attempt, Baseline


async def solve(attempt: Attempt) -> str:
    return await attempt.answer()


BASELINE = Baseline(solve, needs_tools=False)
