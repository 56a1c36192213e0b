"""The vectors of new chunks. A text that the table already holds is not embedded again."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from knowledge.documents.chunk_table import ChunkTable
from knowledge.models.embedding import Embedder, Vectors
from tcrag_core.output.progress import track

_TEXTS_A_BATCH = 512


class Embeddable(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def text(self) -> str: ...


def vectors_of(
    chunks: Sequence[Embeddable], embedder: Embedder, stored: ChunkTable | None
) -> Vectors:
    by_text = stored.vectors_by_text([chunk.id for chunk in chunks]) if stored else {}
    texts = list(dict.fromkeys(each.text for each in chunks if each.text not in by_text))
    starts = range(0, len(texts), _TEXTS_A_BATCH)
    batches = [texts[start : start + _TEXTS_A_BATCH] for start in starts]
    label = f"batches of the next {len(texts):,} chunks embedded"
    for batch in track(batches, label, len(batches)):
        by_text.update(zip(batch, embedder.embed(batch), strict=True))
    return np.stack([by_text[chunk.text] for chunk in chunks])
