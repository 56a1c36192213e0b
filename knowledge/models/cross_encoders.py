"""A model that reads a query and a text together, in process or behind vLLM."""

import re
import threading
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from knowledge.models.embedding import safe_loading, sentence_transformers
from knowledge.models.memory import recalled_for_each
from knowledge.models.served import ServedModel
from tcrag_core import models

if TYPE_CHECKING:
    from sentence_transformers import CrossEncoder as Model

_MAX_TOKENS = 512
_LAYOUT = re.compile(r"[ \t\n]+")
_LAID_OUT = "Dose\nOne a day.\n\n- a  b\t5 mg \n 剂量\n每日一次"


class CrossEncoder(Protocol):
    def logits(self, query: str, texts: Sequence[str]) -> list[float]: ...


class LocalCrossEncoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()

    @cached_property
    def _model(self) -> "Model":
        folder = models.model_folder(self.name)
        with models.loading(folder):
            load = sentence_transformers().CrossEncoder
            return load(str(folder), max_length=_MAX_TOKENS, **safe_loading())

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        ask = partial(self._predict, query)
        return recalled_for_each(self, texts, ask, key_of=lambda text: (query, self._as_read(text)))

    def _as_read(self, text: str) -> str:
        """A search judges a text with its line breaks, and the gate judges it on one line."""
        return _LAYOUT.sub(" ", text) if self._ignores_layout else text

    @cached_property
    def _ignores_layout(self) -> bool:
        """The tokenizers of BERT and XLM-R do, and byte-level ones do not."""
        with self._lock:
            encode = self._model.tokenizer.encode
            return bool(encode(_LAID_OUT) == encode(_LAYOUT.sub(" ", _LAID_OUT)))

    def _predict(self, query: str, texts: Sequence[str]) -> list[float]:
        with self._lock:
            pairs = [(query, text) for text in texts]
            found = self._model.predict(
                pairs, batch_size=8, activation_fn=lambda logits: logits, show_progress_bar=False
            )
        return list(found.tolist())


class ServedCrossEncoder:
    def __init__(self, name: str, url: str) -> None:
        self.name = name
        self._server = ServedModel(name, url, "knowledge.reranker")

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        ask = partial(self._request, query)
        return recalled_for_each(self, texts, ask, key_of=lambda text: (query, text))

    def _request(self, query: str, texts: Sequence[str]) -> list[float]:
        body = {"query": query, "documents": list(texts), "use_activation": False}
        with self._server.reading():
            reply = self._server.post("/rerank", body)
            results = sorted(reply["results"], key=lambda result: result["index"])
            return [result["relevance_score"] for result in results]
