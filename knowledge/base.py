"""Open a knowledge base, and the online services that are turned on, as tools."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from configs.schema import KnowledgeSettings
from knowledge.combined import CandidateSource, CombinedSearch
from knowledge.encyclopedia import LocalEncyclopedia
from knowledge.entities.linker import Recogniser
from knowledge.graph.search import GraphSearch
from knowledge.models.embedding import Embedder, open_embedder
from knowledge.models.reranking import Reranker, open_cross_encoder
from knowledge.online.mediawiki import MediaWiki
from knowledge.online.pubmed import PubMed
from knowledge.online.searxng import SearXNG
from knowledge.records.search import RecordSearch
from knowledge.store.catalog import KNOWLEDGE_BASE, opening, recorded_settings, require_same
from knowledge.tool import Tool
from tcrag_core.errors import explained, require_extra
from tcrag_core.output.progress import warn
from tcrag_core.text.given import user_path


def open_tools(
    kb: str | Path | None = None, settings: KnowledgeSettings | None = None
) -> list[Tool]:
    """A tool for each collection in the folder `kb`, and for the online services in `settings`.

    A setting that is not given keeps the value that the knowledge base was built with.
    """
    folder = user_path(kb or ".")
    given = settings.model_dump(exclude_unset=True) if settings else {}
    with explained(f"These settings do not fit those of {folder}", "Leave them out.", ValueError):
        settings = KnowledgeSettings(**(recorded_settings(folder) if kb else {}) | given)
    with opening(folder) if kb else nullcontext():
        return _tools(folder if kb else None, settings)


def _tools(kb: Path | None, settings: KnowledgeSettings) -> list[Tool]:
    folder = kb or Path()
    held: dict[str, Any] = {}
    has_vectors = False
    if kb:
        manifest = KNOWLEDGE_BASE.require(folder, f"Build one: tcrag index PATH --kb {folder}")
        held, has_vectors = manifest.results, bool(manifest.inputs["embedder"])
        if has_vectors and settings.embedder:
            require_same(folder, manifest, settings, {"embedder"})
    embedder = open_embedder(settings)
    reranker = Reranker(open_cross_encoder(settings), embedder, settings.reranker_english_only)
    recogniser = _recogniser(settings)
    tools: list[Tool] = []
    if "documents" in held:
        tools.append(_documents(folder, held, embedder if has_vectors else None, reranker))
    if "graph" in held:
        tools.append(GraphSearch(folder / "graph" / held["graph"]["build"], reranker, recogniser))
    contact = settings.contact_email
    entries: list[CandidateSource] = [MediaWiki(url, contact) for url in settings.mediawiki_urls]
    if "encyclopedia" in held:
        build = folder / "encyclopedia" / held["encyclopedia"]["build"]
        entries.append(LocalEncyclopedia(build, recogniser))
    if entries:
        description = "name a disease, drug or test, to read its encyclopedia entry."
        tools.append(CombinedSearch("encyclopedia", description, entries, reranker))
    web: list[CandidateSource] = [PubMed(url, contact) for url in [settings.pubmed_url] if url]
    web += (SearXNG(url, contact) for url in [settings.searxng_url] if url)
    if web:
        description = "give a few keywords, to search online for recent sources."
        tools.append(CombinedSearch("web", description, web, reranker))
    if "records" in held:
        tools.append(RecordSearch(folder / "records" / held["records"]["build"]))
    return tools


def _documents(
    folder: Path, held: dict[str, Any], embedder: Embedder | None, reranker: Reranker
) -> Tool:
    from knowledge.documents.chunk_table import ChunkTable  # LanceDB takes a second to import
    from knowledge.documents.search import DocumentSearch

    if embedder is None:
        warn("searching documents by full text alone, with no embedder")
    table = ChunkTable(folder / "documents", held["documents"]["version"])
    return DocumentSearch(table, embedder, reranker)


def _recogniser(settings: KnowledgeSettings) -> Recogniser | None:
    if not settings.ner_model:
        return None
    require_extra("local", "knowledge.ner_model", "torch", "transformers")
    from knowledge.entities.tagger import Tagger

    return Tagger.load(user_path(settings.ner_model)).mentions
