"""The second hop: search for what the best passage names, with what it leaves unanswered.

A small model that is asked where X's inventor was born stops at the inventor, and writes no useful
search.

If the best passage of the first useful observation leaves words of the question unanswered, one
more search is made: for the names in that passage, with those words. A new passage that covers
more of the words, or is about one of the names, replaces a weaker one. This takes a step and a
search, but no tokens. It is skipped for a question of over 200 tokens.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from agent.actions import Choice
from agent.aids.gate import screen
from agent.monitors.grounded import sentences
from agent.moves import Move, Search
from agent.policy import Policy
from agent.result import Action, Citation
from agent.run import Run
from agent.searching import Retriever
from agent.stack import Entry
from knowledge.words import STOP_WORDS, Word, is_han, terms, words

# A name is a run of capitalised words that does not start a sentence.
_NAME = re.compile(r"(?<![.!?] )(?<!^)\b[A-Z][\w'’-]+(?: (?:of |de |the )?[A-Z][\w'’-]+)*")
_MAX_NAMES = 8
_MAX_CHARACTERS = 300
_OPENING_WORDS = 8  # A passage is about a name if that stands among so many of its first words.
_NAME_GAIN = 2  # A passage about a name is worth as much as two missing terms.


class Lead:
    """Where the best passage points. `search` is empty if that passage covers the question."""

    def __init__(self, question: str, best: str) -> None:
        asked = terms(question)
        self._missing = asked - terms(best)
        new_names = [name for name in _NAME.findall(best) if terms(name) - asked]
        self._names = list(dict.fromkeys(new_names))
        clue = ", ".join(self._names[:_MAX_NAMES])
        if not clue:  # Chinese and drug names have no capitals.
            nearest = max(sentences(best), key=lambda each: len(asked & terms(each)), default="")
            clue = _without(nearest, asked)
        unanswered = _without(question, terms(best))
        self.search = f"{clue[:_MAX_CHARACTERS]} {unanswered}".strip() if unanswered else ""

    def best(self, passages: Sequence[Citation], count: int) -> list[Citation]:
        """Those that add most to the best passage. Of equals, the earlier."""
        return sorted(passages, key=lambda passage: -self.gain(passage))[:count]

    def gain(self, passage: Citation) -> int:
        gain = len(self._missing & terms(passage.text))
        opening = terms(" ".join(passage.text.split()[:_OPENING_WORDS]))
        if any(terms(name) <= opening for name in self._names):
            gain += _NAME_GAIN
        return gain


@dataclass(frozen=True)
class _LeadSearch(Search):
    lead: Lead


@dataclass
class FollowLead:
    """Once a question, after its first useful observation, it searches in the model's place."""

    inner: Policy
    screened: Collection[str]  # Only these tools are searches, which can follow a lead.
    _has_looked: bool = field(default=False, init=False)

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        top = run.stack.top
        may_look = not self._has_looked and run.judge.has_model
        is_useful = top.tool in self.screened and top.passages
        if may_look and top.tool and is_useful and not run.is_last_step:
            self._has_looked = True
            lead = Lead(run.judge.question, top.passages[0].text)
            if lead.search and run.prompt.short_question:
                return _LeadSearch(top.tool, lead.search, lead=lead, by="gate")
        return await self.inner.next(run, choices)


@dataclass(frozen=True)
class JoinLead:
    """What a lead finds joins the first observation, and displaces only weaker passages."""

    inner: Retriever
    unscreened: Retriever  # A lead's search goes to this one, since it is screened here.

    async def observe(self, run: Run, search: Search) -> Entry:
        if not isinstance(search, _LeadSearch):
            return await self.inner.observe(run, search)
        first = run.stack.top
        found = await self.unscreened.observe(run, search)
        chosen = await _best_of_both(run, search.lead, first, found)
        adds_something = not set(chosen) <= set(first.passages)
        if adds_something and Action.SUMMARY in run.prompt.actions:
            run.pop(Action.SUMMARY, reason="joined with its lead", by="gate")
            run.pop(Action.SUMMARY, reason="joined with its lead", by="gate")
            joined = run.prompt.fit(replace(first, passages=chosen), run.room)
            run.push(joined, cause=Action.SUMMARY, by="gate")
        elif not adds_something and Action.BACKTRACK in run.prompt.actions:
            run.pop(Action.BACKTRACK, reason=found.note or "adds nothing", by="gate")
        return found


async def _best_of_both(run: Run, lead: Lead, first: Entry, found: Entry) -> tuple[Citation, ...]:
    """The better half of the first observation stays. The other places are contested."""
    places = max(run.settings.passages, 2)
    safe_places = places - places // 2
    safe = first.passages[:safe_places]
    rivals = list(first.passages[safe_places:])
    for passage in await screen(run.judge, lead.search, found.passages):
        if lead.gain(passage):
            rivals.append(passage)
    chosen = lead.best(rivals, places - len(safe))

    # A passage stays all the same if it bears more on the question than what would displace it.
    newcomers = [passage for passage in chosen if passage not in first.passages]
    displaced = [passage for passage in first.passages[safe_places:] if passage not in chosen]
    if not newcomers or not displaced:
        return (*safe, *chosen)
    bar = min(await run.judge.relevance([passage.text for passage in newcomers]))
    logits = await run.judge.relevance([passage.text for passage in displaced])
    better = [passage for passage, logit in zip(displaced, logits, strict=True) if logit > bar]
    return (*safe, *better, *chosen)


def _without(text: str, known: set[str]) -> str:
    """The words of `text` that are not among the terms. Neighbouring Han characters stay joined."""
    kept: list[Word] = []
    for word in words(text):
        if word.key in STOP_WORDS or word.key[:5] in known:  # A term is a word's first 5 letters.
            continue
        if kept and kept[-1].end == word.start and is_han(word.key):
            word = word._replace(start=kept.pop().start)
        kept.append(word)
    return " ".join(text[word.start : word.end] for word in kept)
