"""The evidence gate: the reranker checks an observation, which a small model cannot do itself."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent.monitors.relevance import Judge
from agent.moves import Search
from agent.result import Action, Citation
from agent.run import Run
from agent.searching import Retriever
from agent.stack import Entry
from knowledge.documents.chunking import windows, word_spans
from knowledge.words import terms

_WINDOW_WORDS = 160
_WINDOW_OVERLAP = 20
_WINDOWS_JUDGED = 8
_WINDOWS_KEPT = 2
_MAX_CHARACTERS = 200_000  # The rest of a passage is not looked at.


@dataclass(frozen=True)
class EvidenceGate:
    """Pops an observation with no relevant passage, and cuts down one that is partly relevant."""

    inner: Retriever
    screened: Collection[str]  # What any other tool returns is left as it is.

    async def observe(self, run: Run, search: Search) -> Entry:
        room = run.room
        held = run.stack.passages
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
    parts_of_each = [_parts(passage.text, wanted) for passage in passages]
    texts = [part for parts in parts_of_each for part in parts]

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

    # 3. Of each passage, keep the best parts that clear the bar, in their own order.
    kept = []
    for passage, parts in zip(passages, parts_of_each, strict=True):
        best = sorted(parts, key=lambda part: -merit[part])[:_WINDOWS_KEPT]
        relevant = [part for part in parts if part in best and merit[part] >= 0]
        if relevant:
            kept.append(replace(passage, text=" … ".join(dict.fromkeys(relevant))))
    return tuple(kept)


def _parts(text: str, wanted: set[str]) -> list[str]:
    """A short passage whole. Of a long one, the windows that share most terms, in their order."""
    text = text[:_MAX_CHARACTERS]
    spans = word_spans(text)
    if len(spans) <= _WINDOW_WORDS * _WINDOWS_KEPT:
        return [text]
    parts = list(windows(text, spans, _WINDOW_WORDS, _WINDOW_OVERLAP))
    best_first = sorted(range(len(parts)), key=lambda index: -len(wanted & terms(parts[index])))
    return [parts[index] for index in sorted(best_first[:_WINDOWS_JUDGED])]
