"""Self-RAG (Asai et al. 2024): decide whether to retrieve, answer from each passage, and critique.

A model that was trained with reflection tokens is read by their probabilities. Any other is asked
the same four things in words, and the report marks it as prompted. The whole answer is one
segment, as in their short-form tasks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evaluation.baselines.toolkit import ANSWER, Attempt, Baseline, PromptText
from inference.engine import Engine, Generation, Tokenizer
from knowledge.tool import Passage, Tool

_RETRIEVE_ABOVE = 0.2
_UTILITY_WEIGHT = 0.5  # Relevance and support each have a weight of 1.

# The reflection tokens, for a model that was trained with them.
_RETRIEVAL = "[Retrieval]"
_NO_RETRIEVAL = "[No Retrieval]"
_RELEVANT = ("[Relevant]", "[Irrelevant]")
_SUPPORTED = ("[Fully supported]", "[Partially supported]", "[No support / Contradictory]")
_USEFUL = tuple(f"[Utility:{rating}]" for rating in range(1, 6))
_OPEN_PASSAGE = "<paragraph>"
_CLOSE_PASSAGE = "</paragraph>"

# The same four questions in words, for any other model.
_YES_NO = ("yes", "no")
_RATINGS = ("1", "2", "3", "4", "5")
_ASK_RETRIEVE = PromptText(
    en="Would looking something up help to answer this? Say yes or no.",
    zh="查资料有助于回答吗？回答 yes 或 no。",
)
_ASK_RELEVANT = PromptText(
    en="Is the passage relevant to the question? Say yes or no.",
    zh="资料与问题相关吗？回答 yes 或 no。",
)
_ASK_SUPPORTED = PromptText(
    en="Does the passage support that answer? Say yes or no.",
    zh="资料支持这个回答吗？回答 yes 或 no。",
)
_ASK_USEFUL = PromptText(
    en="How useful is that answer, from 1 to 5? Give just the number.",
    zh="这个回答的有用程度是 1 到 5 中的几？只写数字。",
)


@dataclass(frozen=True)
class _Critique:
    """An answer from one passage, and what the model thinks of it."""

    reply: Generation
    relevant: float
    supported: float
    ratings: Sequence[float]  # the chance of each rating of its usefulness, from 1 to 5

    @property
    def score(self) -> float:
        logprobs = [token.logprob for token in self.reply.tokens]
        fluency = math.exp(sum(logprobs) / len(logprobs)) if logprobs else 0
        worths = (-1, -0.5, 0, 0.5, 1)
        utility = sum(chance * worth for chance, worth in zip(self.ratings, worths, strict=True))
        return fluency + self.relevant + self.supported + _UTILITY_WEIGHT * utility


async def solve(attempt: Attempt) -> str:
    trained = _has_reflection_tokens(attempt.tokenizer)
    critic = _TrainedCritic(attempt) if trained else _PromptedCritic(attempt)
    passages = []
    if await critic.chance_to_retrieve() > _RETRIEVE_ABOVE:
        passages = await attempt.search(attempt.question)
    if not passages:
        return await critic.answer_alone()
    critiques = [await critic.answer_from(passage) for passage in passages]
    best = max(critiques, key=lambda critique: critique.score)
    return best.reply.text.strip()


class _TrainedCritic:
    """Reads the probabilities of the reflection tokens."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._ids = attempt.tokenizer.control
        instruction = f"### Instruction:\n{attempt.question}\n\n### Response:\n"
        self._opening = self._ids("<s>") + attempt.tokenizer.encode(instruction)

    async def chance_to_retrieve(self) -> float:
        choices = (_RETRIEVAL, _NO_RETRIEVAL)
        retrieve, _ = await self._attempt.chances(self._opening, choices, "Retrieve")
        return retrieve

    async def answer_alone(self) -> str:
        reply = await self._write_segment(self._opening + self._ids(_NO_RETRIEVAL))
        return reply.text.strip()

    async def answer_from(self, passage: Passage) -> _Critique:
        attempt = self._attempt
        prompt = self._opening + self._ids(_RETRIEVAL) + self._ids(_OPEN_PASSAGE)
        prompt += attempt.tokenizer.encode(passage.text) + self._ids(_CLOSE_PASSAGE)
        relevance = await attempt.chances(prompt, _RELEVANT, "Relevant")
        prompt += self._likeliest(_RELEVANT, relevance)
        reply = await self._write_segment(prompt)
        prompt += [token.id for token in reply.tokens]
        support = await attempt.chances(prompt, _SUPPORTED, "Supported")
        prompt += self._likeliest(_SUPPORTED, support)
        ratings = await attempt.chances(prompt, _USEFUL, "Useful")
        relevant, _ = relevance
        fully, partially, _ = support
        return _Critique(reply, relevant, supported=fully + partially / 2, ratings=ratings)

    async def _write_segment(self, prompt: list[int]) -> Generation:
        """The answer, up to the reflection token that follows it."""
        stops = ("[Fully", "[Partially", "[No ", "[Utility")
        sampling = replace(self._attempt.line_sampling(), stop=stops)
        return await self._attempt.write(prompt, ANSWER, sampling)

    def _likeliest(self, choices: Sequence[str], chances: list[float]) -> list[int]:
        return self._ids(choices[chances.index(max(chances))])


class _PromptedCritic:
    """Asks in words, and reads the probabilities of the replies."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    async def chance_to_retrieve(self) -> float:
        attempt = self._attempt
        request = f"{attempt.turn()}\n{attempt.render(_ASK_RETRIEVE)}"
        yes, _ = await attempt.chances(attempt.prompt([("user", request)]), _YES_NO, "Retrieve")
        return yes

    async def answer_alone(self) -> str:
        return await self._attempt.answer()

    async def answer_from(self, passage: Passage) -> _Critique:
        attempt = self._attempt
        messages = attempt.messages([passage])
        prompt = attempt.prompt(messages, ANSWER)
        reply = await attempt.write(prompt, ANSWER, attempt.answer_sampling())
        messages.append(("assistant", ANSWER + reply.text))

        async def ask(question: PromptText, choices: Sequence[str], label: str) -> list[float]:
            asked = [*messages, ("user", attempt.render(question))]
            return await attempt.chances(attempt.prompt(asked), choices, label)

        relevant, _ = await ask(_ASK_RELEVANT, _YES_NO, "Relevant")
        supported, _ = await ask(_ASK_SUPPORTED, _YES_NO, "Supported")
        ratings = await ask(_ASK_USEFUL, _RATINGS, "Useful")
        return _Critique(reply, relevant, supported, ratings)


def _has_reflection_tokens(tokenizer: Tokenizer) -> bool:
    critiques = (*_RELEVANT, *_SUPPORTED, *_USEFUL)
    names = (_RETRIEVAL, _NO_RETRIEVAL, *critiques, _OPEN_PASSAGE, _CLOSE_PASSAGE)
    return all(tokenizer.control(name) for name in names)


def _remark(engine: Engine, tools: Sequence[Tool]) -> str:
    return "reflection tokens" if _has_reflection_tokens(engine.tokenizer) else "prompted"


BASELINE = Baseline(solve, needs_alternatives=True, remark=_remark)
