"""The steps that tokenize a shard, and write out its kept and its dropped documents."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet
from numpy.typing import NDArray
from tokenizers import Tokenizer

from data_prep.corpus.matching.runs import run_starts
from data_prep.corpus.packing.pieces import PIECE
from data_prep.corpus.reasons import KEPT, REASONS
from data_prep.corpus.report import SAMPLES, choose_samples
from data_prep.corpus.text import chats
from data_prep.corpus.workspace import Shard, Workspace
from tcrag_core.chat.tokenizer import ChatTokenizer
from tcrag_core.chat.training import encode_chat
from tcrag_core.models import plain_tokenizer

_SAMPLE_CHARACTERS = 600
_TEXTS_TOKENIZED_AT_ONCE = 64


class TokenizeJob(NamedTuple):
    shard: Shard
    source_name: str
    end_token: int
    sequence_length: int


class ReviseJob(NamedTuple):
    shard: Shard
    source_name: str


class _Piece(NamedTuple):
    row: int
    offset: int
    ids: Sequence[int]
    is_predicted: Sequence[bool] = ()  # Only a chat says this of each token.


def tokenize(work: Workspace, job: TokenizeJob) -> None:
    """Tokenize what is kept, and write out both the kept and the dropped documents."""
    name = job.shard.name
    table = work.read_table(f"clean/{name}")
    reasons = work.read_array(f"verdicts/{name}")["reason"].copy()
    is_chat = pa.compute.not_equal(table["messages"], "").to_numpy()
    chat_rows = np.flatnonzero((reasons == KEPT) & is_chat)
    text_rows = np.flatnonzero((reasons == KEPT) & ~is_chat)

    # 1. Write the tokens of the chats, and then those of the texts.
    stored_chats = table["messages"].take(chat_rows).to_pylist()
    chat_pieces, shortened = _chat_pieces(work, job, chat_rows.tolist(), stored_chats)
    texts = table["text"].take(text_rows).to_pylist()
    text_pieces = _text_pieces(work, job, text_rows.tolist(), texts)
    tokens = _write_pieces(work, job.shard, chain(chat_pieces, text_pieces))

    # 2. Only a shard with chats needs to say which tokens are predicted.
    if chat_pieces:
        mask = b"".join(bytes(piece.is_predicted) for piece in chat_pieces)
        with work.writing(f"masks/{name}") as path:
            path.write_bytes(mask.ljust(tokens, b"\x01"))

    # 3. Write the documents.
    too_long = np.setdiff1d(chat_rows, [piece.row for piece in chat_pieces])
    reasons[too_long] = REASONS.index("too_long")
    work.write_json(f"tokens/{name}-shortened.json", shortened)
    work.write_array(f"tokens/{name}-reasons", reasons)
    _write_documents(work, job.shard, job.source_name, table, reasons)


def revise(work: Workspace, job: ReviseJob) -> None:
    """Write a shard's documents again, after the mix has dropped some more of them."""
    table = work.read_table(f"clean/{job.shard.name}")
    reasons = work.read_array(f"revised/{job.shard.name}")
    _write_documents(work, job.shard, job.source_name, table, reasons)


def _text_pieces(
    work: Workspace, job: TokenizeJob, rows: list[int], texts: list[str]
) -> Iterator[_Piece]:
    """Only a text that is longer than a sequence has several."""
    for start in range(0, len(texts), _TEXTS_TOKENIZED_AT_ONCE):
        batch = slice(start, start + _TEXTS_TOKENIZED_AT_ONCE)
        encodings = _tokenizer(work).encode_batch_fast(texts[batch], add_special_tokens=False)
        for row, encoding in zip(rows[batch], encodings, strict=True):
            ids = [*encoding.ids, job.end_token]
            for offset in range(0, len(ids), job.sequence_length):
                yield _Piece(row, offset, ids[offset : offset + job.sequence_length])


def _chat_pieces(
    work: Workspace, job: TokenizeJob, rows: list[int], stored_chats: list[str]
) -> tuple[list[_Piece], int]:
    """A chat that does not fit has none. The number counts those that lost their later turns."""
    pieces = []
    shortened = 0
    for row, stored in zip(rows, stored_chats, strict=True):
        encoded = encode_chat(_chat_tokenizer(work), chats.restored(stored), job.sequence_length)
        if encoded.sequences and encoded.replies_left_out:
            shortened += 1
        offset = 0
        for sequence in encoded.sequences:
            pieces.append(_Piece(row, offset, sequence.ids, sequence.is_predicted))
            offset += len(sequence.ids)
    return pieces, shortened


def _write_pieces(work: Workspace, shard: Shard, given: Iterable[_Piece]) -> int:
    """Write the tokens end to end, and a list of the pieces. Returns the number of tokens."""
    rows = []
    offsets = []
    lengths = []
    with work.writing(f"tokens/{shard.name}") as path, path.open("wb") as file:
        for piece in given:
            file.write(np.array(piece.ids, np.int32).tobytes())
            rows.append(piece.row)
            offsets.append(piece.offset)
            lengths.append(len(piece.ids))
    pieces = np.zeros(len(rows), PIECE)
    pieces["row"] = rows
    pieces["offset"] = offsets
    pieces["length"] = lengths
    pieces["start"] = run_starts(pieces["length"])
    pieces["source"] = shard.source
    work.write_array(f"tokens/{shard.name}-pieces", pieces)
    return sum(lengths)


def _write_documents(
    work: Workspace, shard: Shard, source_name: str, table: pa.Table, reasons: NDArray[np.int8]
) -> None:
    name = shard.name
    table = table.select(["id", "origin", "text", "detail"])
    table = table.add_column(1, "source", pa.array([source_name] * len(table)))
    is_kept = reasons == KEPT

    # 1. Write the kept documents.
    kept = table.filter(is_kept).drop_columns("detail")
    with work.writing(f"kept/{name}.parquet") as path:
        pyarrow.parquet.write_table(kept, path, compression="zstd")

    # 2. Write the dropped documents, each with its reason.
    dropped: list[dict[str, Any]] = table.filter(~is_kept).to_pylist()
    originals = work.read_array(f"verdicts/{name}")["original"][~is_kept].tolist()
    for row, reason, original in zip(dropped, reasons[~is_kept].tolist(), originals, strict=True):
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
    pieces = work.read_array(f"tokens/{name}-pieces")
    figures = {
        "documents_out": len(kept),
        "bytes_out": sum(len(text.encode()) for text in kept["text"].to_pylist()),
        "tokens": int(pieces["length"][is_kept[pieces["row"]]].sum()),
        "dropped": Counter(row["reason"] for row in dropped),
        "samples": [row | {"text": row["text"][:_SAMPLE_CHARACTERS]} for row in samples],
    }
    work.write_json(f"tokens/{name}.json", figures)


# A workspace's folder is named after its inputs, so what is cached for it cannot go stale.
@lru_cache(maxsize=1)
def _tokenizer(work: Workspace) -> Tokenizer:
    return plain_tokenizer(work.read_object("tokenizer"))


@lru_cache(maxsize=1)
def _chat_tokenizer(work: Workspace) -> ChatTokenizer:
    return ChatTokenizer(work.read_object("chat_tokenizer"))
