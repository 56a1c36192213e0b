"""Run the agent on questions from the corpus, to have traces of what will be served."""

import asyncio
import heapq
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet

from agent import Agent, Result
from configs import Recipe
from configs.schema import AgentSettings
from data_prep.corpus.stage import CORPUS
from inference.concurrency import choose_concurrency
from inference.engine import Engine, EngineError
from knowledge.base import open_tools
from knowledge.models.embedding import forget_embedder
from knowledge.models.entailment import open_entailment
from knowledge.models.extracting import open_extractor
from knowledge.models.reranking import forget_cross_encoder, reranker_of
from knowledge.store.catalog import KNOWLEDGE_BASE
from knowledge.tool import BlockingTool, Tool
from pretrain.replay import source_kinds
from tcrag_core.output.progress import Progress, say, warn
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import for_each
from tcrag_core.text.given import user_path
from tcrag_core.text.language import is_chinese

_INDEXED_CHARACTERS = 4000  # of each document
_USUAL_CONCURRENCY = 32  # The agent's default time limits suit this many questions at a time.
_SETBACK_REMEDY = (
    "For timeouts, lower draft.concurrency, or raise agent.tool_seconds and agent.max_seconds."
)


class _Document(NamedTuple):
    id: str
    text: str


def question_about(text: str) -> str:
    """The question that opens a document, or else one about its first line."""
    opening = text.strip().partition("\n")[0]
    if opening.endswith(("?", "？")) and len(opening) < 400:
        return opening
    subject = opening[:60]
    return f"{subject}是什么？" if is_chinese(subject) else f"What is known about {subject}?"


def rehearse(recipe: Recipe, fingerprint: str, engine: Callable[[], Engine]) -> list[Path]:
    """The traces, a file each. Those of an earlier run with the same inputs are kept."""
    # 1. Find the folder for these inputs.
    kb = user_path(recipe.draft.kb) if recipe.draft.kb else None
    folder = recipe.run_dir / "rehearsal" / _inputs_digest(recipe, fingerprint, kb)

    # 2. Make a question from each document of a sample. A document's id is a hash, so those with
    # the smallest ids come evenly from all sources.
    sample = heapq.nsmallest(recipe.draft.questions, _documents(recipe))
    texts = [document.text for document in sample]
    questions = [question_about(text) for text in texts]
    traces = {question: folder / "traces" / f"{digest(question)}.json" for question in questions}

    # 3. Have the agent answer those that have no trace yet.
    missing = {question: path for question, path in traces.items() if not path.exists()}
    if missing:
        tools = loaded_tools(kb or index_texts(texts, folder, recipe), recipe, next(iter(missing)))
        model = engine()
        say(f"the agent answers {len(missing):,} questions from the corpus")
        concurrency = choose_concurrency(recipe, model)
        agent = Agent(model, tools, patient_settings(recipe.agent, concurrency))
        asyncio.run(_answer(agent, missing, concurrency))
        forget_agent_models()
    return list(traces.values())


def _inputs_digest(recipe: Recipe, fingerprint: str, kb: Path | None) -> str:
    corpus = CORPUS.require(
        recipe.corpus_dir, "Run `make data DATA=PATH`, or give traces: draft.traces=PATH."
    )
    searched: object
    if kb:
        searched = KNOWLEDGE_BASE.require(kb, "Check draft.kb.").results
    else:  # The agent searches the sampled documents, and their number says which those are.
        searched = recipe.draft.questions
    return digest([corpus.inputs, fingerprint, searched, agent_inputs(recipe)])


def agent_inputs(recipe: Recipe) -> dict[str, Any]:
    """The settings that shape a trace."""
    return recipe.model_dump(
        mode="json", include={"agent", "knowledge"}, exclude={"agent": recipe.agent.newer_defaults}
    )


def patient_settings(settings: AgentSettings, concurrency: int) -> AgentSettings:
    """Questions queue for the one reranker, so the default time limits grow with their number."""
    factor = max(concurrency / _USUAL_CONCURRENCY, 1)
    defaulted = {"max_seconds", "tool_seconds"} - settings.model_fields_set
    limits = {name: factor * getattr(settings, name) for name in defaulted}
    return settings.model_copy(update=limits)


def loaded_tools(kb: Path, recipe: Recipe, question: str) -> list[Tool]:
    """Each model is used once, so that its download does not count against a search's limit."""
    tools = open_tools(kb, recipe.knowledge)
    reranker = reranker_of(tools)
    if reranker:
        reranker.relevance(question, [question])
    for tool in tools:
        if isinstance(tool, BlockingTool) and tool.name == "documents":
            tool.find(question, 1)
    return tools


def forget_agent_models() -> None:
    """Training needs the GPU that the search's and the check's models are loaded on."""
    forget_embedder()
    forget_cross_encoder()
    open_entailment.cache_clear()
    open_extractor.cache_clear()


def _documents(recipe: Recipe) -> Iterator[_Document]:
    """A chat is no document to ask about."""
    kinds = source_kinds(recipe.corpus_dir)
    columns = ["id", "source", "text"]
    for path in sorted((recipe.corpus_dir / "kept").glob("*.parquet")):
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(1024, columns=columns):
            for row in batch.to_pylist():
                if kinds[row["source"]] != "chat":
                    yield _Document(row["id"], row["text"][:_INDEXED_CHARACTERS])


def index_texts(texts: Sequence[str], folder: Path, recipe: Recipe) -> Path:
    from knowledge.documents.indexing import index_records  # Lance is slow to import.

    records = ({"text": text} for text in texts)
    return index_records(records, folder / "documents.jsonl", folder / "kb", recipe.knowledge)


async def _answer(agent: Agent, missing: dict[str, Path], concurrency: int) -> None:
    progress = Progress("questions", len(missing))
    setbacks: list[str] = []

    async def answer(question: str) -> None:
        result = await agent.ask_async(question)
        if result.error:
            raise EngineError(f"{result.error} Run the command again to go on from here.")
        write_json(missing[question], result.to_dict())
        progress.advance()
        setback = _setback(result, agent.settings)
        if setback:
            setbacks.append(setback)
            if len(setbacks) == 1:  # Warn at once, while stopping still saves hours.
                warn(f"a question met with this: {setback}. {_SETBACK_REMEDY}")

    try:
        await for_each(answer, missing, concurrency)
    finally:
        await agent.engine.aclose()
    if setbacks:
        warn(
            f"{len(setbacks):,} of {len(missing):,} questions ran out of time or lost a search, "
            f"so their prompts are less like those that will be served. {_SETBACK_REMEDY}"
        )


def _setback(result: Result, settings: AgentSettings) -> str | None:
    """What went wrong in a run, if anything: it ran out of time, or a search failed."""
    if result.limit == "seconds":
        return f"no answer in {settings.max_seconds:g} s"
    for event in result.trace:
        is_search = event.kind == "push" and event.tool
        if is_search and event.note:
            return event.note
    return None
