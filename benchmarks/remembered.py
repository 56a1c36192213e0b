"""A reranker that keeps its models' scores on disk, so that a second run scores only new pairs."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from configs.schema import KnowledgeSettings
from data_prep.readers.document import stable_id
from knowledge.models.cross_encoders import LocalCrossEncoder
from knowledge.models.embedding import Embedder
from knowledge.models.reranking import Reranker


class RememberedCrossEncoder:
    def __init__(self, name: str, file: Path) -> None:
        self.name = name
        self._model = LocalCrossEncoder(name)
        self._database = sqlite3.connect(file, timeout=60)
        self._database.execute("CREATE TABLE IF NOT EXISTS logits (pair TEXT PRIMARY KEY, logit)")

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        pairs = {text: stable_id(self.name, query, text) for text in texts}
        select = "SELECT logit FROM logits WHERE pair = ?"
        rows = {text: self._database.execute(select, [pairs[text]]).fetchone() for text in texts}
        logits = {text: row[0] for text, row in rows.items() if row}
        new = [text for text in pairs if text not in logits]
        if new:
            logits.update(zip(new, self._model.logits(query, new), strict=True))
            with self._database:
                scored = [(pairs[text], logits[text]) for text in new]
                self._database.executemany("INSERT OR REPLACE INTO logits VALUES (?, ?)", scored)
        return [logits[text] for text in texts]


def remembered_reranker(settings: KnowledgeSettings, embedder: Embedder, file: Path) -> Reranker:
    """What `open_reranker` gives for settings that name two rerankers, as the laptop's do."""
    assert settings.reranker and settings.chinese_reranker
    return Reranker(
        RememberedCrossEncoder(settings.reranker, file),
        embedder,
        english_only=settings.reranker_english_only,
        for_chinese=Reranker(RememberedCrossEncoder(settings.chinese_reranker, file)),
    )
