"""W2NER on raw text: sentences, word pieces, character offsets, saving and loading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel

from knowledge.documents.chunking import Span, word_spans
from knowledge.entities.corpora import Label
from knowledge.entities.w2ner import W2NER, decode_grid
from tcrag_core import models
from tcrag_core.storage.atomic import writing_to
from tcrag_core.storage.manifest import Format

ENTITY_MODEL = Format("W2NER model", 1)
_SENTENCE_END = re.compile(r"[。！？]|[.!?](?=\s+[A-Z])")
# A sentence has 502 pieces at most, which is within BERT's 512.
_MAX_WORDS = 100
_MAX_PIECES_A_WORD = 5
_BATCH = 16
_NO_WORD = -1  # the owner of [CLS], [SEP] and padding


@dataclass(frozen=True)
class Sentence:
    spans: list[Span]  # of its words, in the whole text
    pieces: list[int]
    owner: list[int]  # the word that each piece belongs to


class Inputs(NamedTuple):
    """The arguments of `W2NER.forward`."""

    pieces: Tensor  # [batch, pieces]
    attended: Tensor  # [batch, pieces]
    owner: Tensor  # [batch, pieces]
    lengths: Tensor  # [batch], in words


def sentence_spans(text: str) -> Iterator[list[Span]]:
    """The spans of the words of each sentence."""
    sentence_ends = {match.end() for match in _SENTENCE_END.finditer(text)}
    current: list[Span] = []
    for start, end in word_spans(text):
        current.append((start, end))
        if end in sentence_ends or len(current) == _MAX_WORDS:
            yield current
            current = []
    if current:
        yield current


class Tagger:
    def __init__(self, encoder: Path, types: Sequence[str], *, pretrained: bool = True) -> None:
        self.types = list(types)
        self._encoder_folder = encoder
        self._tokenizer = models.plain_tokenizer(models.tokenizer_json(encoder))
        frame = self._tokenizer.encode("").ids
        self._opening = frame[:1]  # [CLS]
        self._closing = frame[-1:]  # [SEP]
        options = {"dtype": torch.float32, "trust_remote_code": False}
        with models.loading(encoder):
            self._config = AutoConfig.from_pretrained(encoder, trust_remote_code=False)
            if pretrained:
                body = AutoModel.from_pretrained(encoder, use_safetensors=True, **options)
            else:
                body = AutoModel.from_config(self._config, **options)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.model = W2NER(body, self._config.hidden_size, len(self.types)).to(self.device).eval()

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        manifest = ENTITY_MODEL.require(folder, "Train one with `tcrag ner`.")
        tagger = cls(folder, manifest.inputs["types"], pretrained=False)
        with models.loading(folder):
            load_model(tagger.model, folder / "model.safetensors")
        return tagger

    def save(self, folder: Path) -> None:
        with writing_to(folder, SafetensorError):
            save_model(self.model, str(folder / "model.safetensors"))
        self._config.save_pretrained(folder)
        models.copy_tokenizer(self._encoder_folder, folder)

    def sentences(self, text: str) -> Iterator[Sentence]:
        for spans in sentence_spans(text):
            words = [text[start:end] for start, end in spans]
            encoded = self._tokenizer.encode_batch_fast(words, add_special_tokens=False)
            pieces = list(self._opening)
            owner = [_NO_WORD]
            for word, encoding in enumerate(encoded):
                word_pieces = encoding.ids[:_MAX_PIECES_A_WORD]
                pieces += word_pieces
                owner += [word] * len(word_pieces)
            pieces += self._closing
            owner.append(_NO_WORD)
            yield Sentence(spans, pieces, owner)

    def inputs(self, batch: Sequence[Sentence]) -> Inputs:
        def padded(rows: list[list[int]], filler: int) -> Tensor:
            tensors = [torch.tensor(row) for row in rows]
            return pad_sequence(tensors, batch_first=True, padding_value=filler).to(self.device)

        return Inputs(
            pieces=padded([sentence.pieces for sentence in batch], 0),
            attended=padded([[1] * len(sentence.pieces) for sentence in batch], 0),
            owner=padded([sentence.owner for sentence in batch], _NO_WORD),
            lengths=torch.tensor([len(sentence.spans) for sentence in batch], device=self.device),
        )

    @torch.inference_mode()
    def tag(self, text: str) -> set[Label]:
        sentences = list(self.sentences(text))
        labels: set[Label] = set()
        for start in range(0, len(sentences), _BATCH):
            batch = sentences[start : start + _BATCH]
            grids = self.model(*self.inputs(batch)).argmax(-1)
            for sentence, grid in zip(batch, grids, strict=True):
                labels.update(self._labels(sentence, grid))
        return labels

    def mentions(self, text: str) -> list[Span]:
        """The spans of the text's mentions, longest first, and then from left to right."""
        spans = sorted({(label.start, label.end) for label in self.tag(text)})
        return sorted(spans, key=lambda span: span[1] - span[0], reverse=True)

    def _labels(self, sentence: Sentence, padded_grid: Tensor) -> Iterator[Label]:
        """Decode one sentence's grid, and turn word numbers into character offsets."""
        size = len(sentence.spans)
        for entity in decode_grid(padded_grid[:size, :size]):
            start, _ = sentence.spans[entity.first_word]
            _, end = sentence.spans[entity.last_word]
            yield Label(start, end, self.types[entity.type_index])
