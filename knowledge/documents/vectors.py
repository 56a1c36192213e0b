"""The vectors of new chunks. A text that the table already holds is not embedded again."""

from collections.abc import Sequence

import numpy as np

from knowledge.documents.chunk_table import ChunkTable
from knowledge.models.embedding import Embedder, Vectors
from knowledge.tool import Passage
from tcrag_core.output.progress import track

_TEXTS_A_BATCH = 512


def vectors_of(
    passages: Sequence[Passage], embedder: Embedder, stored: ChunkTable | None
) -> Vectors:
    by_text = stored.vectors_by_text([passage.id for passage in passages]) if stored else {}
    texts = list(dict.fromkeys(each.text for each in passages if each.text not in by_text))
    starts = range(0, len(texts), _TEXTS_A_BATCH)
    batches = [texts[start : start + _TEXTS_A_BATCH] for start in starts]
    for batch in track(batches, "batches embedded", len(batches)):
        by_text.update(zip(batch, embedder.embed(batch), strict=True))
    return np.stack([by_text[passage.text] for passage in passages])
