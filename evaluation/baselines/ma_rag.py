"""MA-RAG (NJU-RL/MA-RAG): sample several answers, and search for what they disagree about.

The first round has no passages. The rounds end when all the samples agree, and otherwise the
majority answers. We leave out its ranking of earlier rounds' answers and its trained verifier, and
the samples give their answers with no reasoning.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from agent.checking.agreement import says_the_same
from evaluation.baselines.toolkit import ANSWER, Attempt, Baseline, PromptText
from knowledge.tool import Passage

_SAMPLES = 4
_SEARCHES = 3
_TEMPERATURE = 0.7
_ASK_QUERY = PromptText(
    en="""
These answers disagree: {{ answers | join('; ') }}
Write one search query that would settle which is right.
""",
    zh="""
这些答案不一致：{{ answers | join('；') }}
写一条能判断哪个答案正确的检索语句。
""",
)


async def solve(attempt: Attempt) -> str:
    passages: list[Passage] = []
    answers = await _samples(attempt, passages)
    for _ in attempt.rounds[:_SEARCHES]:
        if all(says_the_same(answers[0], answer) for answer in answers):
            break
        request = attempt.render(_ASK_QUERY, answers=list(dict.fromkeys(answers)))
        prompt = attempt.prompt([("user", f"{attempt.turn()}\n{request}")], "Query:")
        query = await attempt.write(prompt, "Query:", attempt.line_sampling())
        passages = await attempt.search(query.text)
        answers = await _samples(attempt, passages)
    return max(answers, key=lambda one: sum(says_the_same(one, other) for other in answers))


async def _samples(attempt: Attempt, passages: Sequence[Passage]) -> list[str]:
    """Greedy samples could not disagree, so these always have a temperature."""
    prompt = attempt.prompt(attempt.messages(passages), ANSWER)
    sampling = attempt.answer_sampling()
    sampling = replace(sampling, temperature=sampling.temperature or _TEMPERATURE)
    writing = [attempt.write(prompt, ANSWER, sampling) for _ in range(_SAMPLES)]
    return [reply.text.strip() for reply in await asyncio.gather(*writing)]


BASELINE = Baseline(solve)
