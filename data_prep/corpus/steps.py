"""What a worker does with one batch of files, or with one shard."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet
from tokenizers import Tokenizer

from data_prep.corpus.matching import minhash
from data_prep.corpus.matching.contamination import Questions
from data_prep.corpus.matching.units import Units
from data_prep.corpus.matching.verdicts import FACTS, REASONS
from data_prep.corpus.sources import Source
from data_prep.corpus.text.cleaning import clean
from data_prep.corpus.text.documents import Text, source_texts
from data_prep.corpus.text.identifiers import mask
from data_prep.corpus.text.quality import faults
from data_prep.corpus.workspace import Shard, Workspace
from data_prep.readers.reading import Reader
from tcrag_core.models import plain_tokenizer

SAMPLES = 3  # for each source and reason
_SAMPLE_CHARACTERS = 600
_SHARD_CHARACTERS = 4_000_000
_BATCH_CHARACTERS = 200_000  # few enough for the arrays of a batch to stay in the CPU's cache


def read(work: Workspace, job: tuple[str, Source]) -> None:
    """Write the source's files as shards."""
    (task, source), reader, sizes = job, Reader(), []
    for number, texts in enumerate(
        _batches(source_texts(source.files, source.settings, reader), _SHARD_CHARACTERS)
    ):
        columns = dict(zip(Text._fields, map(list, zip(*texts, strict=True)), strict=True))
        work.write_table(f"raw/{task}-{number:05}", pa.table(columns))
        sizes.append(len(texts))
    work.write_json(f"raw/{task}.json", {"shards": sizes, "unreadable": reader.unreadable})


def refine(work: Workspace, job: tuple[Shard, str]) -> None:
    """Clean and mask each document, judge it by itself, and sign it for deduplication."""
    shard, kind = job
    personal = kind in ("text", "dialogue", "qa")  # elsewhere, Mr Hyde is no patient
    raw = work.read_table(f"raw/{shard.name}")
    questions, masked = _questions(work), Counter[str]()
    texts, details, facts, signed = [], [], [], []
    for batch in _batches(
        map(Text._make, zip(*raw.to_pydict().values(), strict=True)), _BATCH_CHARACTERS
    ):
        cleaned = [clean(each.text) for each in batch]
        units = Units(cleaned)  # before masking, which would hide a question about Mr Smith
        asked = questions.found_in(units) if questions else {}
        for n, (each, text, fault) in enumerate(
            zip(batch, cleaned, faults(cleaned, units), strict=True)
        ):
            text = mask(text, masked, titles=personal)
            reason = REASONS.index("contaminated" if n in asked else fault)
            digest = hashlib.blake2b(" ".join(text.split()).encode(), digest_size=16).digest()
            facts.append((int(each.id, 16), np.frombuffer(digest, "<u8"), len(text), reason))
            texts.append(mask(each.text, Counter()) if fault == "empty" else text)
            details.append(asked.get(n, ""))
        signed.append(minhash.signatures(units))
    table = (
        raw.select(["id", "origin"])
        .append_column("text", [texts])
        .append_column("detail", [details])
    )
    work.write_table(f"clean/{shard.name}", table)
    work.write_array(f"clean/{shard.name}-facts", np.array(facts, FACTS))
    work.write_array(f"clean/{shard.name}-signatures", np.concatenate(signed))
    size = pa.compute.sum(pa.compute.binary_length(raw["text"])).as_py()
    work.write_json(f"clean/{shard.name}.json", {"bytes_in": size, "masked": masked})


def tokenize(work: Workspace, job: tuple[Shard, str, int]) -> None:
    """Tokenize what is kept, and write out both the kept and the dropped documents."""
    shard, source, end = job
    table, verdicts = (
        work.read_table(f"clean/{shard.name}"),
        work.read_array(f"verdicts/{shard.name}"),
    )
    table = table.add_column(1, "source", pa.array([source] * len(table)))
    kept = table.filter(verdicts["reason"] == 0).drop_columns("detail")
    tokenizer, lengths, texts = _tokenizer(work), [], kept["text"].to_pylist()
    with work.writing(f"tokens/{shard.name}") as path, path.open("wb") as file:
        for start in range(0, len(texts), 64):
            for encoding in tokenizer.encode_batch_fast(
                texts[start : start + 64], add_special_tokens=False
            ):
                file.write(np.array([*encoding.ids, end], np.int32).tobytes())
                lengths.append(len(encoding) + 1)
    work.write_array(f"tokens/{shard.name}-lengths", np.array(lengths, np.int64))
    with work.writing(f"kept/{shard.name}.parquet") as path:
        pyarrow.parquet.write_table(kept, path, compression="zstd")
    dropped = table.filter(verdicts["reason"] != 0).to_pylist()
    for row, (reason, original) in zip(
        dropped, verdicts[verdicts["reason"] != 0].tolist(), strict=True
    ):
        row["reason"] = REASONS[reason]
        row["detail"] = f"{original:016x}" if original else row["detail"]
    with work.writing(f"dropped/{shard.name}") as path, path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in dropped)
    shown = [
        row | {"reason": "kept", "detail": ""} for row in kept.sort_by("id")[:SAMPLES].to_pylist()
    ]
    figures = {
        "bytes_out": sum(len(text.encode()) for text in texts),
        "tokens": sum(lengths),
        "dropped": Counter(row["reason"] for row in dropped),
        "samples": [
            row | {"text": row["text"][:_SAMPLE_CHARACTERS]} for row in samples(shown + dropped)
        ],
    }
    work.write_json(f"tokens/{shard.name}.json", figures)


def samples(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """For each reason, those with the lowest ids. Ids are hashes, so that is a fair sample."""
    taken: Counter[str] = Counter()
    chosen = []
    for row in sorted(rows, key=lambda row: (row["reason"], row["id"])):
        taken[row["reason"]] += 1
        chosen += [row] * (taken[row["reason"]] <= SAMPLES)
    return chosen


def _batches(texts: Iterable[Text], characters: int) -> Iterator[list[Text]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text.text) + 50) >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


# A workspace's folder is named after its inputs, so what is cached for it cannot go stale.
@lru_cache(maxsize=1)
def _tokenizer(work: Workspace) -> Tokenizer:
    return plain_tokenizer(work.read_object("tokenizer"))


@lru_cache(maxsize=1)
def _questions(work: Workspace) -> Questions | None:
    questions: Questions | None = work.read_object("questions")
    return questions
