"""Real questions in both languages, and a trace for each that holds the agent's two prompts."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agent import Agent
from agent.actions import Choice
from agent.moves import Conclusion, Move, Search
from agent.run import Run
from configs import Recipe
from data_prep.readers.reading import read_documents
from inference.engine import Generation, Token
from inference.hosting import Host
from knowledge.base import open_tools
from knowledge.documents.indexing import index_records
from knowledge.documents.naming import TOOL_NAME
from tcrag_core.output.progress import Progress
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import for_each

# How many questions each part has. The arms are compared on `tuning`, and never on `report`.
PARTS = {"tuning": 32, "train": 192, "report": 100}
_MEDQUAD = ["2_GARD_QA", "3_GHR_QA", "4_MPlus_Health_Topics_QA", "6_NINDS_QA", "8_NHLBI_QA_XML"]
_ONE_IN_CHINESE = 4  # One question in so many is in Chinese.
_INDEXED_CHARACTERS = 1200
_AT_A_TIME = 16
# A conclusion that came with no tokens would be scored by the target.
_UNUSED = Generation("Unused.", (Token(0, 0.0),), truncated=False, cached_tokens=0)


class Case(NamedTuple):
    question: str
    title: str
    answer: str  # It goes into the knowledge base.


class SearchOnce:
    """Search for the question, and conclude. The target writes both steps later, from the prompts.

    Having it write them here as well would double the benchmark's time.
    """

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        if run.spent.retrievals:
            return Conclusion(_UNUSED.text, _UNUSED)
        return Search(TOOL_NAME, run.judge.question)


def cases_by_part(data: Path) -> dict[str, list[Case]]:
    """No two questions come from one document."""
    english = _shuffled(_medquad(data))
    chinese = _shuffled(_consultations(data))
    parts = {}
    for part, count in PARTS.items():
        cases = []
        for number in range(count):
            source = english if number % _ONE_IN_CHINESE else chinese
            cases.append(next(source))
        parts[part] = cases
    return parts


def traces_of(part: str, data: Path, target: Host, recipe: Recipe) -> list[Path]:
    """The traces that an earlier call has stored are kept."""
    parts = cases_by_part(data)
    folder = recipe.run_dir / "traces" / part
    paths = {case.question: folder / f"{digest(case.question)}.json" for case in parts[part]}
    missing = {question: path for question, path in paths.items() if not path.exists()}
    if missing:
        kb = _knowledge_base(list(parts.values()), recipe)
        tools = open_tools(kb, recipe.knowledge)
        agent = Agent(target.engine(), tools, recipe.agent, policy=SearchOnce())
        asyncio.run(_answer(agent, missing))
    return list(paths.values())


def _medquad(data: Path) -> Iterator[Case]:
    """One question of each file."""
    for subset in _MEDQUAD:
        for file in sorted((data / "medquad" / subset).glob("*.xml")):
            pairs = list(read_documents(file))
            pair = min(pairs, key=lambda each: digest(each.text))
            question, _, answer = pair.text.partition("\n")
            yield Case(question, pair.title, answer)


def _consultations(data: Path) -> Iterator[Case]:
    """A consultation's title is its question. The patient's account comes before the answer."""
    [file] = (data / "zh_medical_dialogue").glob("*.csv")
    for consultation in read_documents(file):
        _, _, answer = consultation.text.partition("\n")
        yield Case(consultation.title, consultation.title, answer)


def _shuffled(cases: Iterator[Case]) -> Iterator[Case]:
    """In an order that depends on the titles alone, and with one case for each title."""
    by_title = {digest(case.title.lower()): case for case in cases}
    return iter([by_title[key] for key in sorted(by_title)])


def _knowledge_base(parts: Sequence[list[Case]], recipe: Recipe) -> Path:
    records = []
    for cases in parts:
        for case in cases:
            records.append({"title": case.title, "text": case.answer[:_INDEXED_CHARACTERS]})
    folder = recipe.run_dir
    return index_records(records, folder / "answers.jsonl", folder / "kb", recipe.knowledge)


async def _answer(agent: Agent, missing: dict[str, Path]) -> None:
    progress = Progress("questions", len(missing))

    async def answer(question: str) -> None:
        result = await agent.ask_async(question)
        assert not result.error, result.error
        write_json(missing[question], result.to_dict())
        progress.advance()

    await for_each(answer, missing, _AT_A_TIME)
