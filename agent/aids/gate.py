"""The evidence gate: the reranker checks an observation, which a small model cannot do itself.

A passage is relevant if its logit is above the reranker's threshold, and within a margin of the
best passage, whether that is new or on the stack. `knowledge/models/scale.py` has both figures.

A passage of over 320 words is judged in parts of about 160, and its best two are kept. The parts
are whole sentences, rows or items under the passage's first line, which is taken as its heading.
What was found of a relevant document's later edition always stays.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent.monitors.relevance import Judge
from agent.moves import Search
from agent.result import Action, Citation
from agent.run import Run
from agent.searching import Retriever
from agent.stack import Entry
from knowledge.documents.chunking import word_spans
from knowledge.documents.later_editions import is_the_later_edition
from knowledge.words import terms
from tcrag_core.text.trimming import MAX_CHARACTERS, Outline, runs

_PART_WORDS = 160
_PARTS_JUDGED = 8
_PARTS_KEPT = 2


@dataclass(frozen=True)
class EvidenceGate:
    """Pops an observation with no relevant passage, and cuts down one that is partly relevant."""

    inner: Retriever
    screened: Collection[str]  # What any other tool returns is left as it is.

    async def observe(self, run: Run, search: Search) -> Entry:
        room = run.room
        held = run.stack.found
        found = await self.inner.observe(run, search)
        tool_failed = bool(found.note)
        if tool_failed or search.tool not in self.screened or not run.judge.has_model:
            return found
        kept = await screen(run.judge, found.text, found.passages, held)
        if not run.judge.has_model:  # The reranker has just failed.
            return found
        if not kept and Action.BACKTRACK in run.prompt.actions:
            reason = "not relevant" if found.passages else "nothing new"
            run.discarded.append(run.pop(Action.BACKTRACK, reason=reason, by="gate"))
        elif kept and kept != found.passages and Action.SUMMARY in run.prompt.actions:
            run.pop(Action.SUMMARY, reason="partly relevant", by="gate")
            relevant = run.prompt.fit(replace(found, passages=kept), room)
            run.push(relevant, cause=Action.SUMMARY, by="gate")
        return found


async def screen(
    judge: Judge, search: str, passages: Sequence[Citation], held: Sequence[Citation] = ()
) -> tuple[Citation, ...]:
    """The passages that bear on the question or on the search, long ones cut to their best parts.

    The search counts too, because a second hop need not resemble the question. The passages
    `held` on the stack raise the bar as the new ones do.
    """
    # 1. Split each passage into the parts that are judged.
    wanted = terms(f"{judge.question} {search}")
    parts_of_each = [_Parts(passage.text, wanted) for passage in passages]
    texts = [part for parts in parts_of_each for part in parts.texts]

    # 2. A part's merit is by how much it clears the bar, for the question or else for the search.
    # The bar follows the best part, since a small model takes its facts from any that it sees.
    scale = await judge.scale()
    merit = dict.fromkeys(texts, -math.inf)
    for query in (judge.question, search):
        if all(value >= 0 for value in merit.values()):
            break
        logits = await judge.relevance([*texts, *(passage.text for passage in held)], query)
        bar = max(scale.threshold, max(logits) - scale.margin)
        for text, logit in zip(texts, logits, strict=False):
            merit[text] = max(merit[text], logit - bar)

    # 3. Of each passage, keep the best parts that clear the bar.
    kept: dict[Citation, Citation] = {}
    for passage, parts in zip(passages, parts_of_each, strict=True):
        best = sorted(parts.texts, key=lambda part: -merit[part])[:_PARTS_KEPT]
        relevant = [part for part in best if merit[part] >= 0]
        if relevant:
            kept[passage] = replace(passage, text=parts.joined(relevant))

    # 4. An old edition may match the question better than the one that has replaced its rule.
    notices = "\n".join(passage.notice for passage in (*kept, *held))
    for passage in passages:
        if is_the_later_edition(passage.source, notice=notices):
            kept.setdefault(passage, passage)
    return tuple(kept[passage] for passage in passages if passage in kept)


class _Parts:
    """A short passage whole. Of a long one, the runs of whole units that share most terms."""

    def __init__(self, text: str, wanted: set[str]) -> None:
        self.texts = [text]
        self._units_of: dict[str, list[int]] = {}
        if len(text) <= MAX_CHARACTERS and _words(text) <= _PART_WORDS * _PARTS_KEPT:
            return
        self._outline = Outline(text)
        for run in runs(self._outline.units.values(), _PART_WORDS, _words):
            self._units_of.setdefault(self._outline.text(run), run)
        best_first = sorted(self._units_of, key=lambda part: -len(wanted & terms(part)))
        self.texts = [part for part in self._units_of if part in best_first[:_PARTS_JUDGED]]

    def joined(self, texts: list[str]) -> str:
        """These parts under one heading, with a mark for what is left out."""
        if not self._units_of:
            return texts[0]
        return self._outline.text(number for text in texts for number in self._units_of[text])


def _words(text: str) -> int:
    return len(word_spans(text))
