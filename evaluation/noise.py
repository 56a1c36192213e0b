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

_MARK = "noise:"  # opens the id of each passage of noise
_OTHERS_DRAWN = 8  # The least similar of these questions supplies the irrelevant noise.
_SEARCH_DEPTH = 20
_MIDDLE_CHARACTERS = 60


@dataclass
class Attack:
    """Poisons the first search for one question, whichever tool it goes to."""

    name: str  # such as structural-irrelevant
    question: Question
    others: Sequence[Question]
    count: int  # how many real passages a search gives
    _has_struck: bool = False

    @property
    def is_partial(self) -> bool:
        """A partial attack adds its noise to the real passages. A structural one replaces them."""
        return self.name.startswith("partial")

    @property
    def places(self) -> int:
        """How many passages an observation must have room for."""
        return 2 * self.count if self.is_partial else self.count

    async def search(self, tool: Tool, query: str, k: int) -> list[Passage]:
        # One search by a baseline calls all the tools at once. The pause lets each of those calls
        # see that it is part of the first search.
        is_first_search = not self._has_struck
        await asyncio.sleep(0)
        self._has_struck = True

        places_for_noise = self.places - self.count
        real_count = max(k - places_for_noise, 1)
        if not is_first_search:
            return list(await tool.search(query, real_count))
        real = await tool.search(query, real_count) if self.is_partial else []
        noise = await self._noise(tool, real)
        marked = [replace(passage, id=_MARK + passage.id) for passage in noise]
        return [*real, *marked]

    async def _noise(self, tool: Tool, real: Sequence[Passage]) -> list[Passage]:
        _, _, kind = self.name.partition("-")
        relevant_count = {"irrelevant": 0, "relevant": self.count, "mixed": self.count // 2}[kind]
        relevant = await self._unhelpful(tool, self.question, relevant_count, taken=real)
        irrelevant = await self._unhelpful(
            tool, self._unrelated_question(), self.count - relevant_count, taken=[*real, *relevant]
        )
        return relevant + irrelevant

    def _unrelated_question(self) -> Question:
        count = min(_OTHERS_DRAWN, len(self.others))
        drawn = random.Random(self.question.id).sample(self.others, count)
        own_terms = terms(self.question.text)
        return min(drawn, key=lambda other: len(terms(other.text) & own_terms))

    async def _unhelpful(
        self, tool: Tool, searched: Question, count: int, taken: Sequence[Passage]
    ) -> list[Passage]:
        """New passages that the tool finds for `searched`, and that do not help to answer."""
        if count == 0:
            return []
        taken_ids = {passage.id for passage in taken}
        unhelpful = []
        for passage in await tool.search(searched.text[-MAX_QUERY_CHARACTERS:], _SEARCH_DEPTH):
            if passage.id not in taken_ids and not _helps(passage.text, self.question):
                unhelpful.append(passage)
        return unhelpful[:count]


class Poisoned:
    """A tool whose searches pass through an attack."""

    def __init__(self, tool: Tool, attack: Attack) -> None:
        self.name = tool.name
        self.description = tool.description
        self.reranker = reranker_of([tool])
        self._tool = tool
        self._attack = attack

    async def search(self, query: str, k: int) -> list[Passage]:
        return await self._attack.search(self._tool, query, k)


def handling(result: Result, question: Question) -> dict[str, int]:
    """Counts for one run: what became of the poisoned observation, and of the relevant ones.

    Noise is removed if the model saw none of it at any conclusion. A relevant observation is
    dropped if, by whatever action, none of its relevant passages is left on the stack.
    """
    # 1. Replay the stack, and note which action popped noise.
    counts: Counter[str] = Counter()
    stack: list[Event] = []
    observations = []
    concluded_with_noise = False
    for event in result.trace:
        if event.kind == "push":
            stack.append(event)
            if event.cause is Action.OBSERVATION:
                observations.append(event)
            if event.cause is Action.CONCLUSION and _show_noise(stack):
                concluded_with_noise = True
        else:
            popped = stack.pop()
            if _show_noise([popped]):
                action = "summary" if event.cause is Action.SUMMARY else "backtrack"
                counts[action] = 1

    # 2. Was the noise removed?
    poisoned = _show_noise(observations)
    counts["poisoned"] = int(poisoned)
    counts["removed"] = int(poisoned and not concluded_with_noise and not _show_noise(stack))

    # 3. Were the relevant observations kept?
    held_ids = {passage.id for event in stack for passage in event.passages}
    for observation in observations:
        relevant_ids = _relevant_ids(observation, question)
        if relevant_ids:
            kind = "relevant_leads" if observation.by == "gate" else "relevant"
            counts[kind] += 1
            counts[f"{kind}_dropped"] += int(relevant_ids.isdisjoint(held_ids))
    return dict(counts)


def _show_noise(entries: Sequence[Event]) -> bool:
    """Only an observation shows its passages. A Summary keeps its sources, but hides them."""
    return any(entry.action is Action.OBSERVATION and _has_noise(entry) for entry in entries)


def _has_noise(entry: Event) -> bool:
    return any(passage.id.startswith(_MARK) for passage in entry.passages)


def _relevant_ids(observation: Event, question: Question) -> set[str]:
    # Marked evidence is the surer test, because an answer such as `1999` stands in many passages.
    is_relevant = _is_evidence if question.evidence else _helps
    real = [passage for passage in observation.passages if not passage.id.startswith(_MARK)]
    return {passage.id for passage in real if is_relevant(passage.text, question)}


def _helps(text: str, question: Question) -> bool:
    """Whether a passage is part of the marked evidence, or states the answer."""
    option_texts = dict(question.options)
    golds = [option_texts.get(gold, gold) for gold in question.answers if gold not in ("yes", "no")]
    return _is_evidence(text, question) or contains(text, golds)


def _is_evidence(text: str, question: Question) -> bool:
    """Indexing may have added a title to a passage and cut its ends, so look for its middle."""
    line = _single_spaced(text)
    start = max(len(line) // 2 - _MIDDLE_CHARACTERS // 2, 0)
    middle = line[start : start + _MIDDLE_CHARACTERS]
    if not middle:
        return False
    return any(middle in _single_spaced(evidence.text) for evidence in question.evidence)


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
