"""Open a knowledge base as the tools that it offers."""

from pathlib import Path

from configs.schema import KnowledgeSettings
from knowledge.catalog import KNOWLEDGE_BASE, require_same
from knowledge.chunk_table import ChunkTable
from knowledge.documents import DocumentSearch
from knowledge.embedding import open_embedder
from knowledge.tool import Tool
from tcrag_core.progress import warn


def open_tools(kb: str | Path, settings: KnowledgeSettings | None = None) -> list[Tool]:
    """A tool for each collection in the folder `kb`. By default it keeps its own settings."""
    folder = Path(kb).expanduser()
    manifest = KNOWLEDGE_BASE.require(folder, f"Build one: tcrag index PATH --kb {folder}")
    settings = settings or KnowledgeSettings(**manifest.inputs)
    embedder = None
    if manifest.inputs["embedder"] and settings.embedder:
        require_same(folder, settings, {"embedder"})
        embedder = open_embedder(settings)
    if embedder is None:
        warn("searching by full text alone, with no embedder")
    table = ChunkTable(folder / "documents", manifest.results["documents"]["version"])
    return [DocumentSearch(table, embedder)]
