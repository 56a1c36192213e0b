"""What distillation and the replay both need to run the agent on many questions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from configs import Recipe
from configs.schema import AgentSettings
from knowledge.base import open_tools
from knowledge.models.embedding import forget_embedder
from knowledge.models.entailment import open_entailment
from knowledge.models.extracting import open_extractor
from knowledge.models.reranking import forget_cross_encoder, reranker_of
from knowledge.tool import BlockingTool, Tool
from tcrag_core.text.language import is_chinese

_USUAL_CONCURRENCY = 32  # The agent's default time limits suit this many questions at a time.


def question_about(text: str) -> str:
    """The question that opens a document, or else one about its first line."""
    opening = text.strip().partition("\n")[0]
    if opening.endswith(("?", "？")) and len(opening) < 400:
        return opening
    subject = opening[:60]
    return f"{subject}是什么？" if is_chinese(subject) else f"What is known about {subject}?"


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


def index_texts(texts: Sequence[str], folder: Path, recipe: Recipe) -> Path:
    from knowledge.documents.indexing import index_records  # Lance is slow to import.

    records = ({"text": text} for text in texts)
    return index_records(records, folder / "documents.jsonl", folder / "kb", recipe.knowledge)
