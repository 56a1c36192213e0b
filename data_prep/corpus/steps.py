"""The steps that read a batch of files, and that refine a shard. `tokenizing.py` has the next.

A step's name also names the folder that records its finished tasks, which a rerun looks for.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

from data_prep.corpus.matching import minhash
from data_prep.corpus.matching.contamination import Questions
from data_prep.corpus.matching.units import Units
from data_prep.corpus.matching.verdicts import FACTS
from data_prep.corpus.reasons import REASONS
from data_prep.corpus.rewrites import NO_ORIGINAL, original_id
from data_prep.corpus.sources import Source
from data_prep.corpus.text import chats
from data_prep.corpus.text.cleaning import clean
from data_prep.corpus.text.documents import Text, source_texts
from data_prep.corpus.text.identifiers import mask
from data_prep.corpus.text.quality import faults
from data_prep.corpus.workspace import Shard, Workspace
from data_prep.readers.notices import not_printing
from data_prep.readers.reading import Reader

_SHARD_CHARACTERS = 4_000_000
_BATCH_CHARACTERS = 200_000  # The arrays of a batch of this size stay in the CPU's cache.
_OVERHEAD_CHARACTERS = 50  # Each text counts for this much more, so that tiny ones fill a batch.


class ReadJob(NamedTuple):
    name: str
    source_number: int
    batch: Source  # the source, with only the files that this job reads
    has_template: bool  # whether chats can be written for the model


class RefineJob(NamedTuple):
    shard: Shard
    kind: str
    is_about_patients: bool


class _Refined(NamedTuple):
    text: str
    reason: str = ""
    detail: str = ""
    messages: str = ""


class _Facts(NamedTuple):
    """One item of an array of `FACTS`."""

    id: int
    digest: NDArray[np.uint64]
    length: int
    reason: int


def read(work: Workspace, job: ReadJob) -> None:
    """Write the documents of a batch of files as shards."""
    reader = Reader()
    documents = source_texts(
        job.batch.files, job.batch.settings, reader, has_template=job.has_template
    )
    shard_sizes = []
    with not_printing():
        for number, shard in enumerate(_batches(documents, _SHARD_CHARACTERS)):
            columns = dict(zip(Text._fields, zip(*shard, strict=True), strict=True))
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
    documents = [Text(**row) for row in raw.to_pylist()]
    questions = _questions(work)
    masked: Counter[str] = Counter()
    mask_text = partial(mask, counts=masked, titles=job.is_about_patients)
    refined, signatures = _refine_all(documents, questions, mask_text)

    table = raw.select(["id", "origin"])
    table = table.append_column("text", [[each.text for each in refined]])
    table = table.append_column("detail", [[each.detail for each in refined]])
    table = table.append_column("messages", [[each.messages for each in refined]])
    work.write_table(f"clean/{name}", table)
    both = zip(raw["id"].to_pylist(), refined, strict=True)
    facts = [_facts(document_id, each.text, each.reason) for document_id, each in both]
    work.write_array(f"clean/{name}-facts", np.array(facts, FACTS))
    work.write_array(f"clean/{name}-signatures", signatures)
    originals = []
    if job.kind == "rewrite":
        originals = [original_id(given) for given in raw["original"].to_pylist()]
        work.write_array(f"clean/{name}-originals", np.array(originals, np.uint64))
    bytes_in = pa.compute.sum(pa.compute.binary_length(raw["text"])).as_py()
    unlinked = originals.count(NO_ORIGINAL)
    figures = {"bytes_in": bytes_in, "masked": masked, "unlinked_rewrites": unlinked}
    work.write_json(f"clean/{name}.json", figures)


def _refine_all(
    documents: list[Text], questions: Questions | None, mask_text: Callable[[str], str]
) -> tuple[list[_Refined], minhash.Signatures]:
    """A source of rewrites holds both texts and chats, so each sort is batched by itself."""
    by_row: dict[int, _Refined] = {}
    signatures = np.zeros((len(documents), minhash.HASHES), np.uint8)
    for are_chats, refine_batch in ((False, _refine_texts), (True, _refine_chats)):
        rows = [row for row, each in enumerate(documents) if bool(each.messages) == are_chats]
        done = 0
        for batch in _batches((documents[row] for row in rows), _BATCH_CHARACTERS):
            batch_rows = rows[done : done + len(batch)]
            batch_refined, signatures[batch_rows] = refine_batch(batch, questions, mask_text)
            by_row.update(zip(batch_rows, batch_refined, strict=True))
            done += len(batch)
    return [by_row[row] for row in range(len(documents))], signatures


def _refine_texts(
    batch: list[Text], questions: Questions | None, mask_text: Callable[[str], str]
) -> tuple[list[_Refined], minhash.Signatures]:
    # 1. Clean and judge. This comes before masking, which would hide a question on Mr Smith.
    cleaned = [clean(document.text, document.is_laid_out) for document in batch]
    units = Units(cleaned)
    batch_faults = faults(cleaned, units)
    question_origins = questions.found_in(units) if questions else {}

    # 2. Mask each document, and note what was found.
    refined = []
    for number, document in enumerate(batch):
        text = mask_text(cleaned[number])
        fault = batch_faults[number]
        if fault == "empty":  # Cleaning left nothing, so the report shows what was there.
            text = mask(document.text, Counter())
        if number in question_origins:
            refined.append(_Refined(text, "contaminated", question_origins[number]))
        else:
            refined.append(_Refined(text, fault, document.original))
    return refined, minhash.signatures(units)


def _refine_chats(
    batch: list[Text], questions: Questions | None, mask_text: Callable[[str], str]
) -> tuple[list[_Refined], minhash.Signatures]:
    """A chat is cleaned only to be judged. What is trained on keeps its Markdown and its lines."""
    # 1. A question may stand in any turn, but only the replies are judged for their quality.
    given = [chats.restored(document.messages) for document in batch]
    units = Units([clean(chats.all_words(messages)) for messages in given])
    question_origins = questions.found_in(units) if questions else {}
    replies = [clean(chats.replies(messages)) for messages in given]
    batch_faults = faults(replies, Units(replies))

    # 2. Mask each chat, and note what was found.
    refined = []
    for number, document in enumerate(batch):
        if document.fault:
            refined.append(_Refined(mask_text(document.text), "not_a_chat", document.fault))
            continue
        messages = chats.masked(given[number], mask_text)
        reason = "contaminated" if number in question_origins else batch_faults[number]
        detail = question_origins.get(number, document.original)
        refined.append(_Refined(chats.transcript(messages), reason, detail, chats.stored(messages)))
    return refined, minhash.signatures(units)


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
def _questions(work: Workspace) -> Questions | None:
    questions: Questions | None = work.read_object("questions")
    return questions
