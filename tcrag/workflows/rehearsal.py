"""Run the agent on questions from the corpus, to have traces of what will be served."""

import asyncio
import heapq
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow.parquet

from agent import Agent, Result
from configs import Recipe
from configs.schema import AgentSettings
from data_prep.corpus.stage import CORPUS
from inference.concurrency import choose_concurrency
from inference.engine import Engine, EngineError
from knowledge.base import open_tools
from knowledge.models.embedding import forget_embedder
from knowledge.models.reranking import forget_cross_encoder, reranker_of
from knowledge.store.catalog import KNOWLEDGE_BASE
from knowledge.tool import Tool
from tcrag_core.output.progress import Progress, say, warn
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import for_each
from tcrag_core.text.given import user_path
from tcrag_core.text.language import is_chinese

_INDEXED_CHARACTERS = 4000  # of each document
_USUAL_CONCURRENCY = 32  # the agent's default time limits are for this many questions at a time
_SETBACK_REMEDY = (
    "For timeouts, lower draft.concurrency, or raise agent.tool_seconds and agent.max_seconds."
)


def question_about(text: str) -> str:
    """The question that opens a document, or else one about its first line."""
    opening = text.strip().partition("\n")[0]
    if opening.endswith(("?", "？")) and len(opening) < 400:
        return opening
    subject = opening[:60]
    return f"{subject}是什么？" if is_chinese(subject) else f"What is known about {subject}?"


def rehearse(recipe: Recipe, fingerprint: str, engine: Callable[[], Engine]) -> list[Path]:
    """The traces, a file each. Those of an earlier run with the same inputs are kept."""
    corpus = CORPUS.require(
        recipe.corpus_dir, "Run `make data DATA=PATH`, or give traces: draft.traces=PATH."
    )
    kb = user_path(recipe.draft.kb) if recipe.draft.kb else None
    held = KNOWLEDGE_BASE.require(kb, "Check draft.kb.").results if kb else recipe.draft.questions
    settings = recipe.model_dump(mode="json", include={"agent", "knowledge"})
    folder = recipe.run_dir / "rehearsal" / digest([corpus.inputs, fingerprint, held, settings])
    # A document's id is a hash, so the smallest are a sample of all sources.
    texts = [text for _, text in heapq.nsmallest(recipe.draft.questions, _documents(recipe))]
    traces = {q: folder / "traces" / f"{digest(q)}.json" for q in map(question_about, texts)}
    if missing := {question: path for question, path in traces.items() if not path.exists()}:
        tools = open_tools(kb or _index(texts, folder, recipe), recipe.knowledge)
        _load_search_models(tools, next(iter(missing)))
        model = engine()
        say(f"the agent answers {len(missing):,} questions from the corpus")
        concurrency = choose_concurrency(recipe, model)
        agent = Agent(model, tools, patient_settings(recipe.agent, concurrency))
        asyncio.run(_answer(agent, missing, concurrency))
        # Training the draft needs the GPU that these two lie on.
        forget_embedder()
        forget_cross_encoder()
    return list(traces.values())


def patient_settings(settings: AgentSettings, concurrency: int) -> AgentSettings:
    """Questions queue for the one reranker, so the default time limits grow with their number."""
    factor = max(concurrency / _USUAL_CONCURRENCY, 1)
    defaulted = {"max_seconds", "tool_seconds"} - settings.model_fields_set
    limits = {name: factor * getattr(settings, name) for name in defaulted}
    return settings.model_copy(update=limits)


def _load_search_models(tools: Sequence[Tool], question: str) -> None:
    """They load at their first use, and a download must not count against a search's time limit."""
    from knowledge.documents.search import DocumentSearch  # LanceDB takes seconds to import

    reranker = reranker_of(tools)
    if reranker:
        reranker.relevance(question, [question])
    for tool in tools:
        if isinstance(tool, DocumentSearch):
            tool.find(question, 1)


def _documents(recipe: Recipe) -> Iterator[tuple[str, str]]:
    for path in sorted((recipe.corpus_dir / "kept").glob("*.parquet")):
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(1024, columns=["id", "text"]):
            yield from ((row["id"], row["text"][:_INDEXED_CHARACTERS]) for row in batch.to_pylist())


def _index(texts: list[str], folder: Path, recipe: Recipe) -> Path:
    from knowledge.documents.indexing import index_records  # LanceDB takes seconds to import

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
            if len(setbacks) == 1:  # now, while stopping still saves hours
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
    """A time limit, or the failure of a search."""
    if result.limit == "seconds":
        return f"no answer in {settings.max_seconds:g} s"
    searches = (event for event in result.trace if event.kind == "push" and event.tool)
    return next((event.note for event in searches if event.note), None)
