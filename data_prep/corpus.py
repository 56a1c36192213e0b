"""Build the packed corpus: read, drop exact duplicates, tokenize, hold out, pack."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from configs import Recipe, save_recipe
from data_prep.document import Document
from data_prep.files import find_files
from data_prep.packing import best_fit
from data_prep.reading import Reader, is_readable
from tcrag_core import models
from tcrag_core.atomic import new_folder, write_json
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.manifest import Format, Manifest, digest, file_digest, set_aside, sole_writer
from tcrag_core.progress import say, track

CORPUS = Format("packed corpus", 1)

Spans = NDArray[np.int64]  # [n, 2]: the start and length of each run of tokens in the spool
_SCHEMA = pa.schema([("input_ids", pa.list_(pa.int32())), ("lengths", pa.list_(pa.int32()))])
_BATCH = 256


def prepare(paths: Sequence[str | Path], out: Path, recipe: Recipe) -> Manifest:
    """Write the corpus of `paths` to `out`, unless it is already there."""
    require_extra("train", "Packing a corpus", "datasets")
    files = [f for f in find_files(paths) if not f.resolve().is_relative_to(out.resolve())]
    with sole_writer(out):
        earlier = CORPUS.claim(out)
        tokenizer_folder = models.model_folder(recipe.model, weights=False)
        inputs = {
            "files": digest([(f.name, file_digest(f)) for f in files if is_readable(f)]),
            "tokenizer": tokenizer_digest(tokenizer_folder),
            "data": recipe.data.model_dump(mode="json", exclude={"paths"}),
        }
        if earlier and earlier.inputs == inputs:
            say(f"skipped: {out} already holds the corpus of these files")
            return earlier
        with new_folder(out) as folder:
            reader = Reader(recipe.data.columns)
            documents = reader.documents(track(files, "files read", len(files)))
            report = _build(documents, tokenizer_folder, folder, recipe)
            if report is None:
                raise reader.nothing_read(paths)
            write_json(folder / "report.json", report | {"unreadable": reader.unreadable})
            save_recipe(recipe, folder)
            manifest = CORPUS.manifest(inputs, report | {"unreadable": len(reader.unreadable)})
            manifest.write(folder)
            if earlier:
                set_aside(out, "The files or settings changed")
    return manifest


def tokenizer_digest(folder: Path) -> str:
    """Equal for two models exactly when token ids mean the same to both."""
    return digest(models.plain_tokenizer(models.tokenizer_json(folder)).get_vocab())


def _build(
    documents: Iterable[Document], tokenizer_folder: Path, folder: Path, recipe: Recipe
) -> dict[str, Any] | None:
    import datasets

    datasets.disable_progress_bars()
    scratch = folder / "scratch"
    scratch.mkdir()
    dropped: Counter[str] = Counter()
    spans = _spool(_distinct(documents, dropped), tokenizer_folder, scratch / "tokens")
    if not len(spans):
        return None
    length = recipe.data.sequence_length
    splits = _hold_out(_pieces(spans, length), recipe.data.validation_fraction)
    tokens = np.memmap(scratch / "tokens", dtype=np.int32, mode="r")
    packed = datasets.DatasetDict()
    for name, pieces in splits.items():
        _write_split(tokens, pieces, length, scratch / name)
        packed[name] = datasets.Dataset.from_file(str(scratch / name))
    packed.save_to_disk(str(folder))
    total, sequences = int(spans[:, 1].sum()), sum(map(len, packed.values()))
    shutil.rmtree(scratch)
    return {
        "documents_in": len(spans) + dropped.total(),
        "documents_out": len(spans),
        "dropped": dict(dropped),
        "tokens": total,
        "validation_tokens": int(splits["validation"][:, 1].sum()),
        "sequences": sequences,
        "padding_fraction": 1 - total / (sequences * length),
    }


def _distinct(documents: Iterable[Document], dropped: Counter[str]) -> Iterator[tuple[bytes, str]]:
    """(hash, text) of each document, but for repeats that differ in white space at most."""
    seen = set()
    for document in documents:
        # A title that is only the file's name would hide a copy saved under another name.
        titled = document.title and not Path(document.source).name.startswith(f"{document.title}.")
        text = document.full_text if titled else document.text
        key = hashlib.blake2b(" ".join(text.split()).encode(), digest_size=16).digest()
        if key in seen:
            dropped["exact_duplicate"] += 1
        else:
            seen.add(key)
            yield key, text


def _spool(texts: Iterator[tuple[bytes, str]], tokenizer_folder: Path, path: Path) -> Spans:
    """Write all tokens to disk. Spans come in hash order: a shuffle that no file order moves."""
    tokenizer = models.plain_tokenizer(models.tokenizer_json(tokenizer_folder))
    config = models.read_config(tokenizer_folder, "tokenizer_config.json")
    # Chat models end a turn with their eos token; a document ends with <|endoftext|> if it exists.
    ends = map(tokenizer.token_to_id, ("<|endoftext|>", models.special_token(config, "eos_token")))
    if (end := next((token for token in ends if token is not None), None)) is None:
        raise TcragError(f"The tokenizer in {tokenizer_folder} names no eos_token.")
    keys: list[bytes] = []
    lengths = []
    with path.open("wb") as file:
        while batch := list(islice(texts, _BATCH)):
            keys += (key for key, _ in batch)
            for encoding in tokenizer.encode_batch_fast([text for _, text in batch]):
                file.write(np.array([*encoding.ids, end], dtype=np.int32).tobytes())
                lengths.append(len(encoding) + 1)
    sizes = np.array(lengths, dtype=np.int64)
    return np.stack([sizes.cumsum() - sizes, sizes], axis=1)[np.argsort(np.array(keys, "S16"))]


def _pieces(spans: Spans, limit: int) -> Spans:
    """Cut only the documents that no sequence can hold."""
    cut = (
        (start + offset, min(limit, length - offset))
        for start, length in spans
        for offset in range(0, length, limit)
    )
    return np.fromiter(cut, dtype=np.dtype((np.int64, 2)))


def _hold_out(pieces: Spans, fraction: float) -> dict[str, Spans]:
    """Split by tokens, so that two textbooks work too. At most one document lies in both splits."""
    if (pieces[:, 1] > 1).sum() < 2:
        raise TcragError("There is too little text to both train and validate on. Add documents.")
    before = pieces[:, 1].cumsum()
    last_useful = np.flatnonzero(pieces[:, 1] > 1)[-1]  # a lone token predicts nothing
    count = min(int(np.searchsorted(before, fraction * before[-1])) + 1, last_useful)
    return {"train": pieces[count:], "validation": pieces[:count]}


def _write_split(tokens: NDArray[np.int32], pieces: Spans, length: int, path: Path) -> None:
    sequences = best_fit(pieces[:, 1].tolist(), length)
    sequences.sort(key=min)  # back to the shuffled order, so that any prefix is a fair sample
    with pa.ipc.new_stream(str(path), _SCHEMA) as writer:
        for first in range(0, len(sequences), _BATCH):
            rows = [pieces[sequence] for sequence in sequences[first : first + _BATCH]]
            ids = [np.concatenate([tokens[at : at + n] for at, n in row]) for row in rows]
            writer.write_batch(pa.record_batch([ids, [r[:, 1].tolist() for r in rows]], _SCHEMA))
