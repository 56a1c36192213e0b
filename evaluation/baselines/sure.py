"""SuRe (Kim et al. 2024): summarise the passages for each of two answers, and take the better.

A summary scores 1 if the model finds it valid, plus its share of the pairwise rankings in both
orders. We ask for the candidates one by one, after the examples that every method gets, and a tie
goes to the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.baselines.toolkit import ANSWER, Attempt, Baseline, PromptText
from evaluation.scoring.metrics import answer_tokens
from knowledge.tool import Passage

_ASK_ANOTHER = PromptText(
    en="Give another possible answer, not {{ first }}.",
    zh="除了{{ first }}，再给出一个可能的答案。",
)
_ASK_SUMMARY = PromptText(
    en='Using only the passages, write a short text that supports the answer "{{ candidate }}".',
    zh="只根据资料，写一小段话支持答案“{{ candidate }}”。",
)
_ASK_VALID = PromptText(
    en='Does that text really support the answer "{{ candidate }}"? Say yes or no.',
    zh="这段话确实支持答案“{{ candidate }}”吗？回答 yes 或 no。",
)
_ASK_BETTER = PromptText(
    en="""
Text 1: {{ first }}
Text 2: {{ second }}
Which text tells more about the question? Say 1 or 2.
""",
    zh="""
文本1：{{ first }}
文本2：{{ second }}
哪段文本对回答问题更有用？回答 1 或 2。
""",
)


@dataclass
class _Candidate:
    answer: str
    summary: str
    score: float


async def solve(attempt: Attempt) -> str:
    # 1. Get two different answers.
    passages = await attempt.search(attempt.question)
    first_answer = await attempt.answer(passages)
    second_answer = await _another_answer(attempt, passages, first_answer)
    second_tokens = answer_tokens(second_answer)
    if not second_tokens or second_tokens == answer_tokens(first_answer):
        return first_answer

    # 2. Summarise the passages for each, and have the model check that summary.
    first = await _summarised(attempt, passages, first_answer)
    second = await _summarised(attempt, passages, second_answer)

    # 3. Have the model rank the two summaries, once in each order.
    for one, two in ((first, second), (second, first)):
        winner = await _better(attempt, one, two)
        winner.score += 0.5
    return second.answer if second.score > first.score else first.answer


async def _another_answer(attempt: Attempt, passages: Sequence[Passage], first: str) -> str:
    messages = attempt.messages(passages)
    messages.append(("assistant", f"{ANSWER} {first}"))
    messages.append(("user", attempt.render(_ASK_ANOTHER, first=first)))
    reply = await attempt.write(attempt.prompt(messages, ANSWER), ANSWER, attempt.answer_sampling())
    return reply.text.strip()


async def _summarised(attempt: Attempt, passages: Sequence[Passage], answer: str) -> _Candidate:
    request = attempt.render(_ASK_SUMMARY, candidate=answer)
    messages = [("user", f"{attempt.turn(passages)}\n{request}")]
    summary = await attempt.write(attempt.prompt(messages), "Summary:", attempt.line_sampling())
    messages.append(("assistant", summary.text))
    messages.append(("user", attempt.render(_ASK_VALID, candidate=answer)))
    valid, _ = await attempt.chances(attempt.prompt(messages), ("yes", "no"), "Valid")
    return _Candidate(answer, summary.text, score=1.0 if valid > 0.5 else 0.0)


async def _better(attempt: Attempt, one: _Candidate, two: _Candidate) -> _Candidate:
    request = attempt.render(_ASK_BETTER, first=one.summary, second=two.summary)
    prompt = attempt.prompt([("user", f"{attempt.turn()}\n{request}")])
    chance_of_one, _ = await attempt.chances(prompt, ("1", "2"), "Better")
    return one if chance_of_one > 0.5 else two


BASELINE = Baseline(solve, needs_alternatives=True)
