"""Turn a search into an observation: call the tool, pass the gate, fit the context."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from agent.gate import Judge, screen
from agent.leads import Lead
from agent.prompt.prompt import Prompt
from agent.result import Action, Citation
from agent.stack import Entry
from agent.trace.journal import Journal
from configs.schema import AgentSettings
from knowledge.tool import Tool
from knowledge.words import words
from tcrag_core.errors import first_line
from tcrag_core.text.given import well_formed


class Searcher:
    def __init__(
        self,
        tools: Sequence[Tool],
        settings: AgentSettings,
        judge: Judge,
        prompt: Prompt,
        journal: Journal,
    ) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._settings, self._judge, self._prompt, self._journal = settings, judge, prompt, journal
        self._numbers: dict[tuple[str, str], int] = {}  # (id, text) -> citation number
        self._repeats: Counter[str | None] = Counter()
        self._followed = not settings.follows_leads
        self.discarded: list[Entry] = []  # outside the stack, or the model would repeat them

    @property
    def tool_names(self) -> list[str]:
        """A tool is withdrawn once the model has twice repeated a discarded search of it."""
        return [name for name in self._tools if self._repeats[name] < 2]

    def discard(self, popped: Entry) -> None:
        if popped.tool and not self._settings.paper:
            self.discarded.append(popped)

    async def search(self, entry: Entry) -> None:
        journal = self._journal
        if _key(entry) in map(_key, self.discarded):
            self._repeats[entry.tool] += 1
            journal.push(entry)
            journal.pop(Action.BACKTRACK, "discarded before", by="gate")
            return
        found = await self._call(entry)
        room, held = self._prompt.room(journal.stack), journal.stack.passages
        journal.push(self._prompt.fit(found, room))
        if found.note or not (self._settings.uses_gate and self._judge.has_model):
            return
        kept = await screen(self._judge, found.text, found.passages, held)
        if not self._judge.has_model:  # it has just failed
            return
        if not kept and self._settings.backtrack:
            reason = "not relevant" if found.passages else "nothing new"
            self.discard(journal.pop(Action.BACKTRACK, reason, by="gate"))
        elif kept and kept != found.passages and self._settings.summary:
            journal.pop(Action.SUMMARY, "partly relevant", by="gate")
            journal.push(
                self._prompt.fit(replace(found, passages=kept), room),
                by="gate",
                cause=Action.SUMMARY,
            )

    def lead(self) -> Lead | None:
        """Once a question, what its first useful observation points to."""
        top = self._journal.stack.top
        if self._followed or not (top.tool and top.passages and self._judge.has_model):
            return None
        self._followed = True
        lead = Lead(self._judge.question, top.passages[0].text)
        return lead if lead.search and self._prompt.short_question else None

    async def follow(self, lead: Lead, body: tuple[int, ...]) -> None:
        """What it finds displaces weaker passages, so the model reads no more than before."""
        journal, settings, first = self._journal, self._settings, self._journal.stack.top
        found = await self._call(Entry(Action.OBSERVATION, lead.search, body, tool=first.tool))
        journal.push(self._prompt.fit(found, self._prompt.room(journal.stack)), by="gate")
        places = max(settings.passages, 2)
        sure, rivals = (
            first.passages[: places - places // 2],
            first.passages[places - places // 2 :],
        )
        useful = filter(lead.gain, await screen(self._judge, lead.search, found.passages))
        chosen = (*sure, *lead.best([*rivals, *useful], places - len(sure)))
        if set(chosen) <= set(first.passages):
            if settings.backtrack:
                journal.pop(Action.BACKTRACK, found.note or "adds nothing", by="gate")
        elif settings.summary:
            for _ in range(2):
                journal.pop(Action.SUMMARY, "joined with its lead", by="gate")
            joined = replace(first, passages=chosen)
            room = self._prompt.room(journal.stack)
            journal.push(self._prompt.fit(joined, room), by="gate", cause=Action.SUMMARY)

    async def _call(self, entry: Entry) -> Entry:
        assert entry.tool
        self._journal.spent["retrievals"] += 1
        count, numbers = self._settings.passages, self._numbers
        # What is on the stack is left out, so a search that is repeated reads further on.
        held = set() if self._settings.paper else {p.number for p in self._journal.stack.passages}
        try:
            async with asyncio.timeout(self._settings.tool_seconds):
                offered = await self._tools[entry.tool].search(entry.text, count + len(held))
            found = [p for p in offered if numbers.get((p.id, p.text)) not in held][:count]
            passages = tuple(
                Citation(
                    numbers.setdefault((passage.id, passage.text), len(numbers) + 1),
                    passage.id,
                    " ".join(well_formed(passage.text).split()),
                    passage.source,
                )
                for passage in found
            )
        except TimeoutError:
            return replace(entry, note=f"no reply in {self._settings.tool_seconds:g} s")
        except Exception as error:  # any tool, a user's own too, may fail in any way
            return replace(entry, note=first_line(error))
        return replace(entry, passages=passages)


def _key(search: Entry) -> tuple[str | None, ...]:
    """Equal for searches that differ only in case, punctuation or the order of their words."""
    return (search.tool, *sorted(word.key for word in words(search.text)))
