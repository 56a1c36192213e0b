"""One baseline at work on one question: the model, the tools, the limits and the bill."""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from agent.prompt import MAX_PASSAGE_TOKENS
from agent.prompt.forms import guide
from agent.prompt.templating import Templates
from agent.result import Form
from configs.schema import AgentSettings
from inference.chat import one_line
from inference.engine import Engine, Generation, Sampling
from inference.tokenizer import Message
from knowledge.models.reranking import Reranker, best_first
from knowledge.tool import MAX_QUERY_CHARACTERS, Passage, Tool
from tcrag_core.errors import first_line
from tcrag_core.system.threads import in_thread

THOUGHT, ANSWER = "Thought:", "Answer:"
_ALTERNATIVES = 20  # vLLM reports no more


class Attempt:
    def __init__(
        self,
        engine: Engine,
        tools: Sequence[Tool],
        reranker: Reranker,
        settings: AgentSettings,
        question: str,
        form: Form,
    ) -> None:
        self.engine, self.tools, self.reranker, self.settings = engine, tools, reranker, settings
        self.question, self.form, self.tokenizer = question, form, engine.tokenizer
        self.text = Templates(Path(__file__).parent / "prompts", question)
        self.guide = guide(form, self.text.language)
        self.spent: Counter[str] = Counter()
        self.log: list[str] = []

    @property
    def rounds(self) -> range:
        """The steps that a method's loop may take. The last step is left for the answer."""
        return range(self.settings.max_steps - 1)

    def turn(self, passages: Sequence[Passage] = ()) -> str:
        return self.text("turn", question=self.question, passages=[p.text for p in passages])

    def messages(self, passages: Sequence[Passage] = (), *, thinks: bool = False) -> list[Message]:
        """The agent's own worked examples, and then the question under its passages."""
        shown = bool(passages)
        messages = [
            ("system", self.text("system", with_passages=shown, instruction=self.guide.instruction))
        ]
        for example in self.guide.examples:
            asked = self.text("turn", question=example.question, passages=example.passages * shown)
            thought = f"{THOUGHT} {example.thought}\n" if thinks else ""
            messages += [("user", asked), ("assistant", f"{thought}{ANSWER} {example.answer}")]
        return [*messages, ("user", self.turn(passages))]

    def prompt(self, messages: Sequence[Message], start: str = "") -> list[int]:
        return self.tokenizer.chat(messages) + self.tokenizer.encode(start)

    async def write(self, prompt: Sequence[int], label: str, sampling: Sampling) -> Generation:
        self.spent["interactions"] += 1
        if self.settings.seed is not None:
            sampling = replace(
                sampling, seed=self.settings.seed * 1000 + self.spent["interactions"]
            )
        left = max(self.settings.max_tokens - self.spent["tokens"], 1)
        reply = await self.engine.generate(
            prompt, replace(sampling, max_tokens=min(sampling.max_tokens, left))
        )
        self.spent["tokens"] += len(reply.tokens)
        self.log.append(f"{label} {reply.text.strip()}")
        return reply

    def line(self) -> Sampling:
        """An action that ends with its line."""
        return Sampling(self.settings.max_action_tokens, self.settings.temperature, stop=("\n",))

    def whole_answer(self) -> Sampling:
        """As for the agent, an answer may take several lines."""
        stops = ("\nQuestion:", "\n问题：", f"\n{THOUGHT}", "\nObservation:")
        return replace(self.line(), stop=stops)

    async def think(
        self, passages: Sequence[Passage], so_far: str, sampling: Sampling | None = None
    ) -> Generation:
        """The reasoning that follows `so_far`."""
        prompt = self.prompt(self.messages(passages, thinks=True), THOUGHT + so_far)
        return await self.write(prompt, THOUGHT, sampling or self.line())

    async def answer(self, passages: Sequence[Passage] = (), reasoning: str | None = None) -> str:
        start = ANSWER if reasoning is None else f"{THOUGHT}{reasoning.rstrip()}\n{ANSWER}"
        prompt = self.prompt(self.messages(passages, thinks=reasoning is not None), start)
        return (await self.write(prompt, ANSWER, self.whole_answer())).text.strip()

    async def odds(self, prompt: Sequence[int], labels: Sequence[str], why: str) -> list[float]:
        """How likely the next token is each of `labels`, among them. Equal if it is none."""
        self.spent.update(interactions=1, tokens=1)
        top = await self._next_tokens(prompt)
        mass = [sum(p for text, p in top if text == label.casefold()) + 1e-9 for label in labels]
        odds = [each / sum(mass) for each in mass]
        shown = ", ".join(f"{label} {p:.2f}" for label, p in zip(labels, odds, strict=True))
        self.log.append(f"{why}: {shown}")
        return odds

    async def _next_tokens(self, prompt: Sequence[int]) -> list[tuple[str, float]]:
        reply = await self.engine.generate(prompt, Sampling(1, 0, top_k=_ALTERNATIVES))
        # A reply that ends at once has no token to report on. Scoring has, but skips vLLM's cache.
        [token] = reply.tokens or await self.engine.score(prompt, prompt[-1:], _ALTERNATIVES)
        decode = self.tokenizer.decode
        return [(decode([id_]).strip().casefold(), math.exp(logprob)) for id_, logprob in token.top]

    async def search(
        self, query: str, tools: Sequence[Tool] | None = None, count: int | None = None
    ) -> list[Passage]:
        """The best passages of all the tools together, as many as the agent would get."""
        query = query.strip()[-MAX_QUERY_CHARACTERS:] or self.question[-MAX_QUERY_CHARACTERS:]
        tools, count = tools or self.tools, count or self.settings.passages
        self.spent["retrievals"] += 1
        self.log.append(f"Search: {query}")
        replies = await asyncio.gather(*(self._call(tool, query, count) for tool in tools))
        found = [passage for reply in replies for passage in reply]
        if len(tools) > 1:  # their own scores are not comparable
            unscored = [replace(passage, score=0) for passage in found]
            found = await in_thread(partial(self.reranker.select, query, unscored, count))
        self.log += (f"    {passage.text}" for passage in found)
        return found

    async def best_for(self, queries: Sequence[str], passages: Sequence[Passage]) -> list[Passage]:
        """The passages that are most relevant to any one of `queries`."""
        texts = [passage.text for passage in passages]
        logits = [await in_thread(partial(self.reranker.relevance, q, texts)) for q in queries]
        scored = [replace(p, score=max(x)) for p, *x in zip(passages, *logits, strict=True)]
        return best_first(scored)[: self.settings.passages]

    async def _call(self, tool: Tool, query: str, count: int) -> list[Passage]:
        try:
            async with asyncio.timeout(self.settings.tool_seconds):
                found = (await tool.search(query, count))[:count]
        except Exception as error:  # as for the agent, a tool that fails has found nothing
            self.log.append(f"{tool.name} failed: {first_line(error)}")
            self.spent["failed_searches"] += 1
            return []
        cut = partial(one_line, self.tokenizer, limit=MAX_PASSAGE_TOKENS)
        return [replace(passage, text=cut(passage.text)[0]) for passage in found]
