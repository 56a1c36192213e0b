"""An extractive reader: which words of a text answer a question? It runs on the CPU."""

import threading
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tokenizers import Encoding, Tokenizer

from knowledge.models.entailment import MAX_TOKENS, load_on_cpu
from knowledge.models.memory import recalled
from tcrag_core import models

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_QUESTION_TOKENS = 128  # Of a longer question it reads the end, where the asking is.
_OVERLAP = 64
_LONGEST_SPAN = 20
_SPANS = 20


class Extract(NamedTuple):
    text: str  # If this is empty, the chance is that of the text holding no answer.
    chance: float


class Extractor(Protocol):
    def extracts(self, question: str, text: str) -> list[Extract]: ...


class LocalExtractor:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()

    def extracts(self, question: str, text: str) -> list[Extract]:
        """The likeliest spans. Of a long text, those of the window that most surely answers."""
        return recalled(self, (question, text), lambda: self._extract(question, text))

    def _extract(self, question: str, text: str) -> list[Extract]:
        asked = self._tokenizer.encode(question, add_special_tokens=False)
        asked.truncate(_QUESTION_TOKENS, direction="left")
        context = self._tokenizer.encode(text, add_special_tokens=False)
        room = MAX_TOKENS - len(asked) - self._tokenizer.num_special_tokens_to_add(True)
        context.truncate(room, stride=_OVERLAP)
        parts = (context, *context.overflowing)
        by_window = [self._extracts_in(asked, part, text) for part in parts]
        return max(by_window, key=lambda found: sum(each.chance for each in found if each.text))

    def _extracts_in(self, asked: Encoding, part: Encoding, text: str) -> list[Extract]:
        model = self._model
        import torch

        window = self._tokenizer.post_process(asked, part)
        with self._lock, torch.inference_mode():
            output = model(input_ids=torch.tensor([window.ids]))
        starts = output.start_logits[0].softmax(0)
        ends = output.end_logits[0].softmax(0)
        chances = (starts[:, None] * ends[None, :]).triu().tril(_LONGEST_SPAN)  # [start, end]
        best = chances.flatten().topk(min(_SPANS, chances.numel()))
        before_the_text = len(window) - len(part) - 1  # One special token follows the text.
        extracts = []
        for chance, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
            first, last = (position - before_the_text for position in divmod(index, len(window)))
            span = ""
            if first >= 0 and last < len(part):
                span = text[part.offsets[first][0] : part.offsets[last][1]]
            extracts.append(Extract(span, chance))
        return extracts

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        folder = models.model_folder(self._name, weights=False)
        return models.plain_tokenizer(models.tokenizer_json(folder))

    @cached_property
    def _model(self) -> "PreTrainedModel":
        return load_on_cpu(self._name, "AutoModelForQuestionAnswering")


open_extractor = lru_cache(1)(LocalExtractor)
