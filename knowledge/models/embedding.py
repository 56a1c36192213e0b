"""Text to unit vectors, in process or through a served model."""

import sys
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from functools import cached_property, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from configs.schema import KnowledgeSettings
from knowledge.documents.chunking import Span, SpansOf, word_spans
from knowledge.models.memory import recalled
from knowledge.models.served import ServedModel
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Vectors = NDArray[np.float32]  # [texts, dimensions]


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors: ...

    def spans(self, text: str) -> list[Span]:
        """The tokens that chunk sizes are counted in."""


class LocalEmbedder:
    """Loads on first use, so that indexing unchanged files loads nothing."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()  # transformers' tokenizers are not thread-safe

    @cached_property
    def _model(self) -> "SentenceTransformer":
        folder = models.model_folder(self._name)
        with models.loading(folder):
            model: SentenceTransformer = sentence_transformers().SentenceTransformer(
                str(folder), **safe_loading()
            )
        return model

    @cached_property
    def _spans_of(self) -> SpansOf:
        return _token_spans(models.model_folder(self._name, weights=False))

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        return recalled(self, (query, *texts), lambda: self._encode(texts, query))

    def _encode(self, texts: Sequence[str], query: bool) -> Vectors:
        with self._lock:
            encode = self._model.encode_query if query else self._model.encode_document
            vectors = encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def spans(self, text: str) -> list[Span]:
        return list(self._spans_of(text))


class ServedEmbedder:
    """It counts tokens and prompts as the model does in process, so either can use one index."""

    def __init__(self, name: str, url: str) -> None:
        self._server = ServedModel(name, url, "knowledge.embedder")

    @cached_property
    def _folder(self) -> Path | None:
        """The model's files without its weights, if this machine can get them."""
        origin = self._server.origin
        try:
            return models.model_folder(origin, weights=False)
        except TcragError:
            warn(
                f"The files of {origin} cannot be had on this machine, so any prompts that it has "
                "are not used. Copy its folder or its Hugging Face cache here, without the weights."
            )
            return None

    @cached_property
    def _prompts(self) -> dict[str, str]:
        """Some models were trained with a prefix, such as `query: `, which vLLM does not add."""
        if self._folder is None:
            return {}
        config = models.read_config(self._folder, "config_sentence_transformers.json")
        return dict(config.get("prompts") or {})

    @cached_property
    def _spans_of(self) -> SpansOf:
        if self._folder:
            with suppress(TcragError):
                return _token_spans(self._folder)
        warn(
            "Without the embedder's tokenizer.json, chunks are counted in words. A model that "
            "reads under 512 tokens may miss their ends."
        )
        return word_spans

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        return recalled(self, (query, *texts), lambda: self._request(texts, query))

    def _request(self, texts: Sequence[str], query: bool) -> Vectors:
        prompt = self._prompts.get("query" if query else "document") or ""
        reply = self._server.post("/v1/embeddings", {"input": [prompt + text for text in texts]})
        with self._server.reading():
            items = sorted(reply["data"], key=lambda item: item["index"])
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def spans(self, text: str) -> list[Span]:
        return list(self._spans_of(text))


def _token_spans(folder: Path) -> SpansOf:
    tokenizer = models.plain_tokenizer(models.tokenizer_json(folder))
    return lambda text: tokenizer.encode(text, add_special_tokens=False).offsets


def sentence_transformers() -> ModuleType:
    """Import the library late and quietly, since standard output is for our JSON alone."""
    with redirect_stdout(sys.stderr):  # With WANDB_MODE set, importing it prints a line.
        import_module("transformers").logging.disable_progress_bar()
        return import_module("sentence_transformers")


def safe_loading() -> dict[str, object]:
    """GTE is stored in half precision, in which a CPU is several times slower."""
    weights = {"use_safetensors": True, "dtype": "float32"}
    return {"trust_remote_code": False, "model_kwargs": weights}


def can_run_locally() -> bool:
    return find_spec("sentence_transformers") is not None


# The last model is kept, so that reopening a knowledge base does not load it again.
_local_embedder = lru_cache(1)(LocalEmbedder)


def forget_embedder() -> None:
    _local_embedder.cache_clear()


def open_embedder(settings: KnowledgeSettings) -> Embedder | None:
    """None if the settings name none, or if there is neither torch nor a URL to run it with."""
    if not settings.embedder:
        return None
    if settings.embedder_url:
        return ServedEmbedder(settings.embedder, settings.embedder_url)
    if can_run_locally():
        return _local_embedder(settings.embedder)
    return None
