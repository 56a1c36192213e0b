"""What a worker does with one batch of files, or with one shard.

A step's name also names the folder that records its finished tasks, which a rerun looks for.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet
from numpy.typing import NDArray
from tokenizers import Tokenizer

from data_prep.corpus.matching import minhash
from data_prep.corpus.matching.contamination import Questions
from data_prep.corpus.matching.units import Units
from data_prep.corpus.matching.verdicts import FACTS, KEPT, REASONS
from data_prep.corpus.report import SAMPLES, choose_samples
from data_prep.corpus.sources import Source
from data_prep.corpus.text.cleaning import clean
from data_prep.corpus.text.documents import Text, source_texts
from data_prep.corpus.text.identifiers import mask
from data_prep.corpus.text.quality import faults
from data_prep.corpus.workspace import Shard, Workspace
from data_prep.readers.notices import not_printing
from data_prep.readers.reading import Reader
from tcrag_core.models import plain_tokenizer

_SAMPLE_CHARACTERS = 600
_SHARD_CHARACTERS = 4_000_000
_BATCH_CHARACTERS = 200_000  # The arrays of a batch of this size stay in the CPU's cache.
_OVERHEAD_CHARACTERS = 50  # Each text counts for this much more, so that tiny ones fill a batch.
_TEXTS_TOKENIZED_AT_ONCE = 64
_KINDS_ABOUT_PATIENTS = ("text", "dialogue", "qa")  # In a book or an exam, Mr Hyde is no patient.


class ReadJob(NamedTuple):
    name: str
    source_number: int
    batch: Source  # the source, with only the files that this job reads


class RefineJob(NamedTuple):
    shard: Shard
    kind: str


class TokenizeJob(NamedTuple):
    shard: Shard
    source_name: str
    end_token: int


class _Facts(NamedTuple):
    """One item of an array of `FACTS`."""

    id: int
    digest: NDArray[np.uint64]
    length: int
    reason: int


def read(work: Workspace, job: ReadJob) -> None:
    """Write the documents of a batch of files as shards."""
    reader = Reader()
    documents = source_texts(job.batch.files, job.batch.settings, reader)
    shard_sizes = []
    with not_printing():
        for number, shard in enumerate(_batches(documents, _SHARD_CHARACTERS)):
            columns = {
                "id": [document.id for document in shard],
                "origin": [document.origin for document in shard],
                "text": [document.text for document in shard],
                "is_laid_out": [document.is_laid_out for document in shard],
            }
            work.write_table(f"raw/{job.name}-{number:05}", pa.table(columns))
            shard_sizes.append(len(shard))
    figures = {
        "shards": shard_sizes,
        "unreadable": reader.unreadable,
        "notices": list(reader.notices),
    }
    work.write_json(f"raw/{job.name}.json", figures)


def refine(work: Workspace, job: RefineJob) -> None:
    """Clean and mask each document, judge it by itself, and sign it for deduplication."""
    name = job.shard.name
    raw = work.read_table(f"raw/{name}")
    documents = (Text(**row) for row in raw.to_pylist())
    questions = _questions(work)
    mask_titles = job.kind in _KINDS_ABOUT_PATIENTS

    masked: Counter[str] = Counter()
    texts = []
    details = []
    facts = []
    signatures = []
    for batch in _batches(documents, _BATCH_CHARACTERS):
        # 1. Clean and judge. This comes before masking, which would hide a question on Mr Smith.
        cleaned = [clean(document.text, document.is_laid_out) for document in batch]
        units = Units(cleaned)
        batch_faults = faults(cleaned, units)
        question_origins = questions.found_in(units) if questions else {}
        signatures.append(minhash.signatures(units))

        # 2. Mask each document, and note what was found.
        for number, document in enumerate(batch):
            text = mask(cleaned[number], masked, titles=mask_titles)
            fault = batch_faults[number]
            reason = "contaminated" if number in question_origins else fault
            facts.append(_facts(document.id, text, reason))
            details.append(question_origins.get(number, ""))
            if fault == "empty":  # Cleaning left nothing, so the report shows what was there.
                text = mask(document.text, Counter())
            texts.append(text)

    # 3. Write the results.
    table = raw.select(["id", "origin"])
    table = table.append_column("text", [texts])
    table = table.append_column("detail", [details])
    work.write_table(f"clean/{name}", table)
    work.write_array(f"clean/{name}-facts", np.array(facts, FACTS))
    work.write_array(f"clean/{name}-signatures", np.concatenate(signatures))
    bytes_in = pa.compute.sum(pa.compute.binary_length(raw["text"])).as_py()
    work.write_json(f"clean/{name}.json", {"bytes_in": bytes_in, "masked": masked})


def _facts(document_id: str, text: str, reason: str) -> _Facts:
    """Texts that differ only in their white space get the same digest."""
    words = " ".join(text.split())
    digest = hashlib.blake2b(words.encode(), digest_size=16).digest()
    return _Facts(
        id=int(document_id, 16),
        digest=np.frombuffer(digest, "<u8"),
        length=len(text),
        reason=REASONS.index(reason),
    )


def tokenize(work: Workspace, job: TokenizeJob) -> None:
    """Tokenize what is kept, and write out both the kept and the dropped documents."""
    name = job.shard.name
    table = work.read_table(f"clean/{name}")
    table = table.add_column(1, "source", pa.array([job.source_name] * len(table)))
    verdicts = work.read_array(f"verdicts/{name}")
    is_kept = verdicts["reason"] == KEPT

    # 1. Write the kept documents, as tokens and as text.
    kept = table.filter(is_kept).drop_columns("detail")
    texts = kept["text"].to_pylist()
    token_count = _write_tokens(work, job, texts)
    with work.writing(f"kept/{name}.parquet") as path:
        pyarrow.parquet.write_table(kept, path, compression="zstd")

    # 2. Write the dropped documents, each with its reason.
    dropped = table.filter(~is_kept).to_pylist()
    for row, (reason, original) in zip(dropped, verdicts[~is_kept].tolist(), strict=True):
        row["reason"] = REASONS[reason]
        if original:
            row["detail"] = f"{original:016x}"
    with work.writing(f"dropped/{name}") as path, path.open("w", encoding="utf-8") as file:
        for row in dropped:
            file.write(json.dumps(row, ensure_ascii=False) + "\n")

    # 3. Note the figures and samples for the report.
    first_kept = kept.sort_by("id")[:SAMPLES].to_pylist()
    kept_samples = [row | {"reason": "kept", "detail": ""} for row in first_kept]
    samples = choose_samples(kept_samples + dropped)
    figures = {
        "bytes_out": sum(len(text.encode()) for text in texts),
        "tokens": token_count,
        "dropped": Counter(row["reason"] for row in dropped),
        "samples": [row | {"text": row["text"][:_SAMPLE_CHARACTERS]} for row in samples],
    }
    work.write_json(f"tokens/{name}.json", figures)


def _write_tokens(work: Workspace, job: TokenizeJob, texts: Sequence[str]) -> int:
    """Write the texts' tokens end to end, and the length of each. Returns the number of tokens."""
    tokenizer = _tokenizer(work)
    lengths = []
    with work.writing(f"tokens/{job.shard.name}") as path, path.open("wb") as file:
        for start in range(0, len(texts), _TEXTS_TOKENIZED_AT_ONCE):
            batch = texts[start : start + _TEXTS_TOKENIZED_AT_ONCE]
            for encoding in tokenizer.encode_batch_fast(batch, add_special_tokens=False):
                tokens = np.array([*encoding.ids, job.end_token], np.int32)
                file.write(tokens.tobytes())
                lengths.append(len(tokens))
    work.write_array(f"tokens/{job.shard.name}-lengths", np.array(lengths, np.int64))
    return sum(lengths)


def _batches(documents: Iterable[Text], characters: int) -> Iterator[list[Text]]:
    batch = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text) + _OVERHEAD_CHARACTERS
        if size >= characters:
            yield batch
            batch = []
            size = 0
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
