"""An entailment model, in process or behind vLLM: does one text follow from another?"""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tokenizers import Encoding, Tokenizer

from knowledge.models.memory import recalled
from knowledge.models.served import ServedModel
from tcrag_core import models
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.text.language import HAN

if TYPE_CHECKING:
    from transformers import PreTrainedModel

MAX_TOKENS = 512
_LONGEST_HYPOTHESIS = 380
_OVERLAP = 48  # The windows of a long premise share so many tokens.
_BATCH_TOKENS = 2048
_LOADING = threading.Lock()  # transformers cannot be imported, or load, in two threads at once.


class Pair(NamedTuple):
    premise: str
    hypothesis: str


class Chances(NamedTuple):
    entailment: float
    contradiction: float


class Entailment(Protocol):
    @property
    def name(self) -> str: ...

    def chances(self, pairs: Sequence[Pair]) -> list[Chances]: ...


class _Classifier(ABC):
    def __init__(self, name: str) -> None:
        self.name = name

    def chances(self, pairs: Sequence[Pair]) -> list[Chances]:
        return recalled(self, tuple(pairs), lambda: self._judge(pairs))

    def _judge(self, pairs: Sequence[Pair]) -> list[Chances]:
        """A long premise is judged in windows that cover it, and its best window counts."""
        windows_of_each = [self._windows(pair) for pair in pairs]
        every_window = [window for windows in windows_of_each for window in windows]
        rows = iter(self._probabilities(every_window) if every_window else [])
        found = []
        for windows in windows_of_each:
            found.append(max(self._chances_in(next(rows)) for _ in windows))
        return found

    @abstractmethod
    def _probabilities(self, windows: Sequence[Encoding]) -> list[list[float]]:
        """For each window, the probability of each label."""

    def _windows(self, pair: Pair) -> list[Encoding]:
        hypothesis = self._tokenizer.encode(pair.hypothesis, add_special_tokens=False)
        if len(hypothesis) > _LONGEST_HYPOTHESIS:
            raise TcragError(f"{self.name} reads no claim of over {_LONGEST_HYPOTHESIS} tokens")
        room = MAX_TOKENS - len(hypothesis) - self._tokenizer.num_special_tokens_to_add(True)
        premise = self._tokenizer.encode(pair.premise, add_special_tokens=False)
        premise.truncate(room, stride=_OVERLAP)
        rest = premise.overflowing
        first = self._tokenizer.post_process(premise, hypothesis)
        return [first, *(self._tokenizer.post_process(part, hypothesis) for part in rest)]

    def _chances_in(self, row: list[float]) -> Chances:
        """Some models have just two labels, and know no contradiction."""
        by_label = dict(zip(self._labels, row, strict=True))
        return Chances(by_label["entailment"], by_label.get("contradiction", 0.0))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        folder = models.model_folder(self.name, weights=False)
        return models.plain_tokenizer(models.tokenizer_json(folder))

    @cached_property
    def _labels(self) -> list[str]:
        by_id = models.model_config(self.name).get("id2label", {})
        labels = [by_id[key].lower() for key in sorted(by_id, key=int)]
        if "entailment" not in labels:
            raise TcragError(f"{self.name} is no entailment model: it has no label `entailment`")
        return labels


class LocalEntailment(_Classifier):
    """It runs on the CPU, since the GPUs belong to the served model. It loads on first use."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._lock = threading.Lock()

    def _probabilities(self, windows: Sequence[Encoding]) -> list[list[float]]:
        rows: dict[int, list[float]] = {}
        # Windows of like length share a batch, so that little of it is padding.
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
        while waiting:
            longest = len(windows[waiting[0]])
            batch = waiting[: _BATCH_TOKENS // longest]
            batch = [index for index in batch if len(windows[index]) > 0.7 * longest]
            with self._lock:
                found = self._classify([windows[index] for index in batch], longest)
            rows.update(zip(batch, found, strict=True))
            waiting = waiting[len(batch) :]
        return [rows[index] for index in range(len(windows))]

    def _classify(self, windows: Sequence[Encoding], length: int) -> list[list[float]]:
        model = self._model
        import torch

        for window in windows:
            window.pad(length, pad_id=model.config.pad_token_id or 0)
        inputs = {
            "input_ids": torch.tensor([window.ids for window in windows]),
            "attention_mask": torch.tensor([window.attention_mask for window in windows]),
        }
        if getattr(model.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = torch.tensor([window.type_ids for window in windows])
        with torch.inference_mode():
            return list(model(**inputs).logits.softmax(-1).tolist())

    @cached_property
    def _model(self) -> "PreTrainedModel":
        return load_on_cpu(self.name, "AutoModelForSequenceClassification")


def load_on_cpu(name: str, auto_class: str) -> "PreTrainedModel":
    require_extra("local", f"Running {name} in process", "torch", "transformers")
    with _LOADING:
        transformers = import_module("transformers")
        transformers.logging.disable_progress_bar()
        folder = models.model_folder(name)
        with models.loading(folder):
            load = getattr(transformers, auto_class).from_pretrained
            return load(folder, dtype="float32", trust_remote_code=False, use_safetensors=True)


class ServedEntailment(_Classifier):
    def __init__(self, name: str, url: str) -> None:
        super().__init__(name)
        self._server = ServedModel(name, url, "agent.entailment")

    def _probabilities(self, windows: Sequence[Encoding]) -> list[list[float]]:
        reply = self._server.post("/classify", {"input": [window.ids for window in windows]})
        with self._server.reading():
            by_index = {item["index"]: item["probs"] for item in reply["data"]}
            return [by_index[index] for index in range(len(windows))]


class ByLanguage:
    """On English alone, an English model errs far less than a multilingual one."""

    def __init__(self, multilingual: Entailment, english: Entailment) -> None:
        self.name = f"{english.name} and {multilingual.name}"
        self._multilingual = multilingual
        self._english = english

    def chances(self, pairs: Sequence[Pair]) -> list[Chances]:
        english = [pair for pair in pairs if _is_english(pair.premise + pair.hypothesis)]
        others = [pair for pair in pairs if pair not in english]
        found = dict(zip(english, self._english.chances(english), strict=True))
        found.update(zip(others, self._multilingual.chances(others), strict=True))
        return [found[pair] for pair in pairs]


def _is_english(text: str) -> bool:
    return not re.search(f"[{HAN}]", text)


@lru_cache(1)  # The models are kept, so that a new agent does not load them again.
def open_entailment(name: str, url: str | None = None, english: str | None = None) -> Entailment:
    model = ServedEntailment(name, url) if url else LocalEntailment(name)
    return ByLanguage(model, LocalEntailment(english)) if english else model
