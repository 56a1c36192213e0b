"""W2NER on raw text: sentences, word pieces, character offsets, saving and loading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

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
_MAX_WORDS, _MAX_PIECES_A_WORD = 100, 5  # 502 pieces at most, within BERT's 512
_BATCH = 16


@dataclass(frozen=True)
class Sentence:
    spans: list[Span]  # of its words, in the whole text
    pieces: list[int]
    owner: list[int]


def sentence_spans(text: str) -> Iterator[list[Span]]:
    ends = {match.end() for match in _SENTENCE_END.finditer(text)}
    current: list[Span] = []
    for span in word_spans(text):
        current.append(span)
        if span[1] in ends or len(current) == _MAX_WORDS:
            yield current
            current = []
    if current:
        yield current


class Tagger:
    def __init__(self, encoder: Path, types: Sequence[str], *, pretrained: bool = True) -> None:
        self.types, self._source = list(types), encoder
        self._tokenizer = models.plain_tokenizer(models.tokenizer_json(encoder))
        self._frame = self._tokenizer.encode("").ids  # [CLS] and [SEP]
        options = {"dtype": torch.float32, "trust_remote_code": False}
        with models.loading(encoder):
            self._config = config = AutoConfig.from_pretrained(encoder, trust_remote_code=False)
            if pretrained:
                body = AutoModel.from_pretrained(encoder, use_safetensors=True, **options)
            else:
                body = AutoModel.from_config(config, **options)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.model = W2NER(body, config.hidden_size, len(self.types)).to(self.device).eval()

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
        models.copy_tokenizer(self._source, folder)

    def sentences(self, text: str) -> Iterator[Sentence]:
        for spans in sentence_spans(text):
            words = [text[start:end] for start, end in spans]
            encoded = self._tokenizer.encode_batch_fast(words, add_special_tokens=False)
            split = [encoding.ids[:_MAX_PIECES_A_WORD] for encoding in encoded]
            pieces = [*self._frame[:1], *(p for word in split for p in word), *self._frame[-1:]]
            owner = [-1, *(i for i, word in enumerate(split) for _ in word), -1]
            yield Sentence(spans, pieces, owner)

    def tensors(self, batch: Sequence[Sentence]) -> tuple[Tensor, ...]:
        """The arguments of W2NER.forward."""

        def padded(rows: list[list[int]], filler: int) -> Tensor:
            return pad_sequence([torch.tensor(row) for row in rows], True, filler).to(self.device)

        return (
            padded([s.pieces for s in batch], 0),
            padded([[1] * len(s.pieces) for s in batch], 0),
            padded([s.owner for s in batch], -1),
            torch.tensor([len(s.spans) for s in batch], device=self.device),
        )

    @torch.inference_mode()
    def tag(self, text: str) -> set[Label]:
        sentences, labels = list(self.sentences(text)), set()
        for start in range(0, len(sentences), _BATCH):
            batch = sentences[start : start + _BATCH]
            for sentence, grid in zip(
                batch, self.model(*self.tensors(batch)).argmax(-1), strict=True
            ):
                spans = sentence.spans
                for first, last, kind in decode_grid(grid[: len(spans), : len(spans)]):
                    labels.add((spans[first][0], spans[last][1], self.types[kind]))
        return labels

    def mentions(self, text: str) -> list[Span]:
        """Longest first."""
        return sorted({label[:2] for label in self.tag(text)}, key=lambda s: (s[0] - s[1], s))
