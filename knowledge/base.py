"""Open a knowledge base, and the online services that are turned on, as tools."""

import shlex
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from configs.schema import KnowledgeSettings
from knowledge.combined import CandidateSource, CombinedSearch
from knowledge.encyclopedia import LocalEncyclopedia
from knowledge.entities.linker import Recogniser
from knowledge.graph.search import GraphSearch
from knowledge.models.embedding import Embedder, open_embedder
from knowledge.models.reranking import Reranker, open_reranker
from knowledge.online.mediawiki import MediaWiki
from knowledge.online.pubmed import PubMed
from knowledge.online.searxng import SearXNG
from knowledge.records.search import RecordSearch
from knowledge.store.catalog import (
    KNOWLEDGE_BASE,
    opening,
    published_folder,
    readings_of,
    recorded_settings,
    require_same,
)
from knowledge.store.following import following
from knowledge.tool import OUTDATED, BlockingTool, Tool, any_outdated
from tcrag_core.errors import explained, require_extra
from tcrag_core.output.progress import warn
from tcrag_core.storage.manifest import Manifest
from tcrag_core.text.given import user_path


def open_tools(
    kb: str | Path | None = None, settings: KnowledgeSettings | None = None
) -> list[Tool]:
    """Open the searches of a knowledge base, and of the online services, for `Agent`.

    Args:
        kb: A folder that `tcrag index` wrote. Without one, there are only online searches.
        settings: The models and the online services. A setting that you do not give keeps the value
            that the knowledge base was built with.

    Returns:
        A search for each collection or service that there is. Their names are `documents`, `graph`,
        `encyclopedia`, `records` and `web`.

    Raises:
        TcragError: The folder is not a knowledge base, or the settings do not fit it.
    """
    folder = user_path(kb or ".")
    given = {}
    if settings:
        given = {name: getattr(settings, name) for name in settings.model_fields_set}
    with explained(f"These settings do not fit those of {folder}", "Leave them out.", ValueError):
        recorded = recorded_settings(folder) if kb else {}
        settings = KnowledgeSettings(**(recorded | given))
    if not kb:
        return _tools(folder, _open_parts(settings), collections={}, has_vectors=False)

    with opening(folder):
        manifest = _manifest_for(folder, settings)
        parts = _open_parts(settings)
        has_embedder = bool(manifest.inputs["embedder"]) and parts.embedder is not None
    tools = following(folder, partial(_open_published, folder, settings, parts))
    if "documents" in manifest.results and not has_embedder:
        warn("searching documents by full text alone, with no embedder")
    if any_outdated(tools):
        warn(OUTDATED.replace("DIR", shlex.quote(str(folder))))
    return tools


@dataclass(frozen=True)
class _Parts:
    """What outlives a version of the knowledge base: the models, and each service's pace."""

    embedder: Embedder | None
    reranker: Reranker
    recogniser: Recogniser | None
    wikis: list[CandidateSource]
    web: list[CandidateSource]


def _open_parts(settings: KnowledgeSettings) -> _Parts:
    embedder = open_embedder(settings)
    web: list[CandidateSource] = []
    if settings.pubmed_url:
        web.append(PubMed(settings.pubmed_url, settings.contact_email))
    if settings.searxng_url:
        web.append(SearXNG(settings.searxng_url, settings.contact_email))
    return _Parts(
        embedder=embedder,
        reranker=open_reranker(settings, embedder),
        recogniser=_recogniser(settings),
        wikis=[MediaWiki(url, settings.contact_email) for url in settings.mediawiki_urls],
        web=web,
    )


def _manifest_for(folder: Path, settings: KnowledgeSettings) -> Manifest:
    manifest = KNOWLEDGE_BASE.require(folder, f"Build one: tcrag index PATH --kb {folder}")
    if manifest.inputs["embedder"] and settings.embedder:
        require_same(folder, manifest, settings, {"embedder"})
    return manifest


def _open_published(folder: Path, settings: KnowledgeSettings, parts: _Parts) -> list[Tool]:
    """The tools on the version that is published now."""
    with opening(folder):
        manifest = _manifest_for(folder, settings)
        has_vectors = bool(manifest.inputs["embedder"])
        tools = _tools(folder, parts, collections=manifest.results, has_vectors=has_vectors)
        outdated = {name for name, reading in readings_of(manifest).items() if reading.is_older}
    for tool in tools:
        if isinstance(tool, BlockingTool):
            tool.is_outdated = tool.name in outdated  # A tool is named after its collection.
    return tools


def _tools(
    folder: Path, parts: _Parts, *, collections: dict[str, Any], has_vectors: bool
) -> list[Tool]:
    """`collections` holds the published state of each collection in `folder`."""

    def folder_of(collection: str) -> Path:
        return published_folder(folder, collection, collections[collection])

    tools: list[Tool] = []
    graph = None
    if "graph" in collections:
        graph = GraphSearch(folder_of("graph"), parts.reranker, parts.recogniser)

    if "documents" in collections:
        from knowledge.documents.chunk_table import ChunkTable  # Lance is slow to import.
        from knowledge.documents.search import DocumentSearch

        table = ChunkTable(folder_of("documents"), collections["documents"]["version"])
        embedder = parts.embedder if has_vectors else None
        other_names = graph.other_names if graph else None  # So a brand name finds its generic.
        tools.append(DocumentSearch(table, embedder, parts.reranker, other_names=other_names))

    if graph:
        tools.append(graph)

    encyclopedias = list(parts.wikis)
    if "encyclopedia" in collections:
        encyclopedias.append(LocalEncyclopedia(folder_of("encyclopedia"), parts.recogniser))
    if encyclopedias:
        description = "name a disease, drug or test, to read its encyclopedia entry."
        tools.append(CombinedSearch("encyclopedia", description, encyclopedias, parts.reranker))

    if parts.web:
        description = "give a few keywords, to search online for recent sources."
        tools.append(CombinedSearch("web", description, parts.web, parts.reranker))

    if "records" in collections:
        tools.append(RecordSearch(folder_of("records")))
    return tools


def _recogniser(settings: KnowledgeSettings) -> Recogniser | None:
    if not settings.ner_model:
        return None
    require_extra("local", "knowledge.ner_model", "torch", "transformers")
    from knowledge.entities.tagger import Tagger

    return Tagger.load(user_path(settings.ner_model)).mentions
