"""The noise attacks of section 8.8.2, and what the agent's trace says it did about them.

The authors wrote their noise. Ours is real text from the same tools. Irrelevant noise is what
they find for an unrelated question. Relevant noise is what they find for this one, leaving out
its evidence and whatever states its answer.
"""

import asyncio
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent import Event, Result
from agent.result import Action
from evaluation.datasets.questions import Question
from evaluation.scoring.metrics import contains
from knowledge.models.reranking import reranker_of
from knowledge.tool import MAX_QUERY_CHARACTERS, Passage, Tool
from knowledge.words import terms

_MARK = "noise:"
_STRANGERS = 8  # other questions drawn, of which the least similar supplies irrelevant noise
_DEPTH = 20


@dataclass
class Attack:
    """On one question: its first search, of whichever tool, is poisoned."""

    name: str  # such as structural-irrelevant
    question: Question
    others: Sequence[Question]
    count: int  # real passages a search
    _pending: bool = True

    @property
    def places(self) -> int:
        """A partial attack adds its noise to the real passages, so there must be room for both."""
        return self.count * (2 if self.name.startswith("partial") else 1)

    async def search(self, tool: Tool, query: str, k: int) -> list[Passage]:
        pending = self._pending
        await asyncio.sleep(0)  # a baseline's one search calls all the tools at once
        self._pending = False
        real = max(k - (self.places - self.count), 1)
        if not pending:
            return list(await tool.search(query, real))
        found = await tool.search(query, real) if self.name.startswith("partial") else []
        noise = [replace(p, id=_MARK + p.id) for p in await self._noise(tool, found)]
        return [*found, *noise]

    async def _noise(self, tool: Tool, found: Sequence[Passage]) -> list[Passage]:
        kind, question = self.name.partition("-")[2], self.question
        relevant = {"irrelevant": 0, "relevant": self.count, "mixed": self.count // 2}[kind]
        draw = random.Random(question.id).sample(self.others, min(_STRANGERS, len(self.others)))
        stranger = min(draw, key=lambda other: len(terms(other.text) & terms(question.text)))
        noise: list[Passage] = []
        for asked, wanted in ((question, relevant), (stranger, self.count - relevant)):
            offered = (
                await tool.search(asked.text[-MAX_QUERY_CHARACTERS:], _DEPTH) if wanted else ()
            )
            taken = {passage.id for passage in (*found, *noise)}
            noise += [p for p in offered if p.id not in taken and not helps(p.text, question)][
                :wanted
            ]
        return noise


class Poisoned:
    def __init__(self, tool: Tool, attack: Attack) -> None:
        self.name, self.description, self.reranker = (
            tool.name,
            tool.description,
            reranker_of([tool]),
        )
        self._tool, self._attack = tool, attack

    async def search(self, query: str, k: int) -> list[Passage]:
        return await self._attack.search(self._tool, query, k)


def helps(text: str, question: Question) -> bool:
    """Whether a passage is part of the marked evidence, or states the answer."""
    options = dict(question.options)
    golds = [options.get(gold, gold) for gold in question.answers if gold not in ("yes", "no")]
    return _is_evidence(text, question) or contains(text, golds)


def handling(result: Result, question: Question) -> dict[str, int]:
    """Counts for one run: what became of the poisoned observation, and of the relevant ones.

    Noise is removed if the model saw none of it at any conclusion. A relevant observation is
    dropped if, by whatever action, none of its relevant passages is left on the stack.
    """
    counts: Counter[str] = Counter()
    stack: list[Event] = []
    observed, seen = [], False
    for event in result.trace:
        if event.kind == "push":
            stack.append(event)
            observed += [event] * (event.cause is Action.OBSERVATION)
            seen |= event.cause is Action.CONCLUSION and any(map(_noisy, stack))
        elif _noisy(stack.pop()):
            counts["summary" if event.cause is Action.SUMMARY else "backtrack"] = 1
    counts["poisoned"] = int(any(map(_noisy, observed)))
    counts["removed"] = int(counts["poisoned"] and not seen and not any(map(_noisy, stack)))
    held = {passage.id for event in stack for passage in event.passages}
    judge = _is_evidence if question.evidence else helps  # `1999` stands in many a passage
    for event in observed:
        real = (p for p in event.passages if not p.id.startswith(_MARK))
        if relevant := {passage.id for passage in real if judge(passage.text, question)}:
            kind = "relevant_leads" if event.by == "gate" else "relevant"
            counts.update({kind: 1, f"{kind}_dropped": int(not relevant & held)})
    return dict(counts)


def _noisy(entry: Event) -> bool:
    """The model's own Summary keeps its sources, but no longer shows them."""
    shown = entry.passages if entry.action is Action.OBSERVATION else ()
    return any(passage.id.startswith(_MARK) for passage in shown)


def _is_evidence(text: str, question: Question) -> bool:
    """A chunk may have gained a title and lost its ends, but its middle is as it was."""
    line = " ".join(text.split())
    middle = line[max(len(line) // 2 - 30, 0) :][:60]
    return bool(middle) and any(middle in " ".join(e.text.split()) for e in question.evidence)
