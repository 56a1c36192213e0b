"""One knowledge base from the passages that a benchmark's questions carry."""

from collections.abc import Sequence
from pathlib import Path

from configs.schema import KnowledgeSettings
from evaluation.datasets.questions import Question
from tcrag_core.output.progress import say


def pool_passages(
    questions: Sequence[Question], out: Path, settings: KnowledgeSettings
) -> Path | None:
    """None if they carry none. Nothing in it tells which question a passage came with."""
    texts = {
        p.id: p.text for question in questions for p in (*question.evidence, *question.distractors)
    }
    if not texts:
        return None
    from knowledge.documents.indexing import index_records  # LanceDB takes seconds to import

    say(f"pooling the {len(texts):,} passages that the questions carry", "dim")
    records = (_record(texts[id_]) for id_ in sorted(texts))
    return index_records(records, out / "passages.jsonl", out / "kb", settings)


def _record(text: str) -> dict[str, str]:
    """A short first line is a title, which each chunk of the passage then repeats."""
    title, _, body = text.partition("\n")
    return {"title": title, "text": body} if body and len(title) <= 120 else {"text": text}
