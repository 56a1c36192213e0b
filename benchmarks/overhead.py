"""The loop's own time for a step, with a model and a tool that answer at once."""

import asyncio
import time
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from agent import Agent
from benchmarks.monitors import Evidence
from configs import load_recipe
from configs.schema import AgentSettings
from data_prep.readers.reading import read_documents
from inference.engine import Generation, Sampling, Selection, Token
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from knowledge.models.reranking import Reranker
from knowledge.tool import Passage
from tcrag.workflows.demo import SAMPLE_NOTES
from tcrag_core.models import model_folder

STEPS = ("Thought:", "Backtrack:", "Plan:", "Search documents:", "Summary:", "Thought:")


class InstantEngine:
    """The real tokenizer, since rendering prompts is the loop's work."""

    context_length = 8192
    fingerprint = "instant"

    def __init__(self) -> None:
        folder = model_folder(load_recipe("laptop").model, weights=False)
        self.tokenizer = ChatTokenizer(TokenizerFiles.read(folder))
        self._labels = cycle([self.tokenizer.encode(label) for label in STEPS])
        text = " The dose is halved when the kidneys fail, and the drug is stopped later [1]." * 3
        tokens = tuple(Token(id_, -0.5) for id_ in self.tokenizer.encode(text))
        self._body = Generation(text, tokens, False, 0)

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        return self._body

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        return Selection(options.index(next(self._labels)), 0)

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        return self._body.tokens

    async def aclose(self) -> None:
        pass


class InstantCrossEncoder:
    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        return [5.0] * len(texts)


async def main() -> None:
    sections = [text for d in read_documents(SAMPLE_NOTES / "heart.md") for _, text in d.sections()]
    tool = Evidence([Passage(str(n), text, "heart.md") for n, text in enumerate(sections[1:])])
    settings = AgentSettings(monitor="grounded", profile="small")  # No judge's time is counted.
    agent = Agent(InstantEngine(), [tool], settings, reranker=Reranker(InstantCrossEncoder()))
    per_step = []
    for number in range(300):
        started = time.perf_counter()
        result = await agent.ask_async(f"How is heart failure treated in patient {number}?")
        per_step.append(1000 * (time.perf_counter() - started) / result.usage.steps)
        assert result.usage.steps == len(STEPS) + 2
    median, tail = np.quantile(per_step, [0.5, 0.95])
    print(f"{median:.2f} ms a step at the median of 300 questions, {tail:.2f} ms at p95")


if __name__ == "__main__":
    asyncio.run(main())
