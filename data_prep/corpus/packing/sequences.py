"""Pack pieces into sequences, and write them as a folder that `datasets` opens."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import Indices
from data_prep.corpus.packing.packer import best_fit
from data_prep.corpus.packing.splits import Group, Pieces
from data_prep.corpus.workspace import Workspace
from tcrag_core.storage.atomic import write_json

# Beside `input_ids`, a sequence has these columns. Each lists one field of the pieces in it.
_PIECE_COLUMNS = {
    "lengths": "length",
    "sources": "source",
    "document_ids": "id",
    "offsets": "offset",
}


class PackJob(NamedTuple):
    group: Group
    sequence_length: int


def pack(work: Workspace, job: PackJob) -> None:
    """Write one group's pieces as a table with a row for each sequence."""
    # 1. Fit the pieces into sequences.
    pieces = work.read_array(f"pieces/{job.group.path}")
    sequences = best_fit(pieces["length"].tolist(), job.sequence_length)

    # 2. Put the sequences back into the shuffled order, so that any prefix is a fair sample.
    sequences.sort(key=min)
    pieces = pieces[np.fromiter(chain.from_iterable(sequences), np.int64)]

    # 3. Lay the tokens of all the pieces end to end.
    piece_bounds = np.concatenate([[0], pieces["length"].cumsum()])
    tokens = _gather_tokens(work, pieces, piece_bounds)

    # 4. Cut the tokens, and each field of the pieces, where one sequence ends and the next starts.
    first_pieces = np.cumsum([0, *map(len, sequences)], dtype=np.int32)
    first_tokens = piece_bounds[first_pieces].astype(np.int32)
    columns = {"input_ids": pa.ListArray.from_arrays(first_tokens, tokens)}
    for column, field in _PIECE_COLUMNS.items():
        values = np.ascontiguousarray(pieces[field])
        columns[column] = pa.ListArray.from_arrays(first_pieces, values)
    work.write_table(f"packed/{job.group.path}", pa.table(columns))

    # 5. Note the figures for the report.
    tokens_by_source = np.bincount(pieces["source"], weights=pieces["length"]).astype(int)
    figures = {"sequences": len(sequences), "tokens": tokens_by_source.tolist()}
    work.write_json(f"packed/{job.group.path}.json", figures)


def _gather_tokens(work: Workspace, pieces: Pieces, bounds: Indices) -> NDArray[np.int32]:
    """Copy each piece from its shard to its place in `bounds`. Each shard is opened once."""
    shard_names = work.read_json("shards.json")
    tokens = np.empty(bounds[-1], np.int32)
    for shard in np.unique(pieces["shard"]).tolist():
        path = work.folder / "tokens" / shard_names[shard]
        stored = np.memmap(path, np.int32, "r").view(np.ndarray)  # A plain array slices faster.
        own = np.flatnonzero(pieces["shard"] == shard)
        places = bounds[own].tolist()
        starts = pieces["start"][own].tolist()
        lengths = pieces["length"][own].tolist()
        for place, start, length in zip(places, starts, lengths, strict=True):
            tokens[place : place + length] = stored[start : start + length]
    return tokens


def describe_dataset(folder: Path, groups: Sequence[Group], fingerprint: str) -> None:
    """Write the files that `save_to_disk` puts beside the data. It would copy all the data too."""
    splits = list(dict.fromkeys(group.split for group in groups))
    write_json(folder / "dataset_dict.json", {"splits": splits})
    for split in splits:
        names = [group.name for group in groups if group.split == split]
        state: dict[str, object] = {
            "_data_files": [{"filename": f"{name}.arrow"} for name in names],
            "_fingerprint": f"{fingerprint}-{split}",
            "_format_columns": None,
            "_format_kwargs": {},
            "_format_type": None,
            "_output_all_columns": False,
            "_split": None,
        }
        write_json(folder / split / "state.json", state)
        write_json(folder / split / "dataset_info.json", {})
