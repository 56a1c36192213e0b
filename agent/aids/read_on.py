"""An observation leaves out the passages that are on the stack, so a repeated search reads on."""

from dataclasses import dataclass, replace

from agent.moves import Search
from agent.run import Run
from agent.searching import Retriever
from agent.stack import Entry


@dataclass(frozen=True)
class ReadOn:
    inner: Retriever

    async def observe(self, run: Run, search: Search) -> Entry:
        held = frozenset(passage.number for passage in run.stack.found)
        return await self.inner.observe(run, replace(search, leave_out=held))
