"""The settings of the knowledge base and the online searches."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, model_validator

from configs.schema.section import Names, Section


class KnowledgeSettings(Section):
    """How a knowledge base is indexed and searched. See docs/knowledge.md."""

    embedder: str | None = "alibaba-nlp-community/gte-multilingual-base"
    """The embedding model, as a hub name or a folder.

    With `null`, documents are searched by full text alone.
    """

    embedder_url: str | None = None
    """A vLLM server that runs the embedder. With `null`, it runs in this process."""

    chunk_tokens: Annotated[int, Field(ge=16)] = 128
    """The number of tokens in an indexed chunk of a document."""

    chunk_overlap: NonNegativeInt = 50
    """The number of tokens that neighbouring chunks share. It must be below `chunk_tokens`."""

    reranker: str | None = "BAAI/bge-reranker-v2-m3"
    """The reranking model, as a hub name or a folder. With `null`, none is loaded."""

    reranker_url: str | None = None
    """A vLLM server that runs the reranker. With `null`, it runs in this process."""

    reranker_english_only: bool = False
    """Set this if the reranker knows only English.

    Chinese is then ranked by `chinese_reranker`, or else by embedding similarity.
    """

    # It is stored only when it is set, so that folders which were made without it still match.
    chinese_reranker: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """A multilingual reranker to use beside an English one.

    It runs in this process, so it needs torch.
    """

    ner_model: str | None = None
    """A folder that `tcrag ner` wrote. Its model finds the entities in a query."""

    mediawiki_urls: Names = ()
    """The MediaWiki sites to search. Queries are sent there. See docs/online.md."""

    pubmed_url: str | None = None
    """The address of PubMed's E-utilities.

    Setting it turns that search on, and queries are sent there.
    """

    searxng_url: str | None = None
    """The address of a SearXNG server.

    Setting it turns web search on, and queries are sent there.
    """

    contact_email: Annotated[str, Field(pattern=r"^[\x21-\x7e]+@[\x21-\x7e]+$")] | None = None
    """An email address that is sent to those online services with each request."""

    @model_validator(mode="after")
    def _chunks_advance(self) -> "KnowledgeSettings":
        if self.chunk_overlap >= self.chunk_tokens:
            raise ValueError("chunk_overlap must be smaller than chunk_tokens")
        return self
