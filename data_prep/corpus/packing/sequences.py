"""Pack pieces into sequences, and write them as a folder that `datasets` opens.

A row's `sources` are places in the report's list of sources, and its `loss_mask` says of each token
whether it is predicted.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import Indices
from data_prep.corpus.matching.units import mixed
from data_prep.corpus.packing.pieces import Pieces, by_shard
from data_prep.corpus.packing.rounds import fit_in_rounds
from data_prep.corpus.packing.splits import Group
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
    has_loss_mask: bool  # Only a corpus with chats needs that column.


def pack(work: Workspace, job: PackJob) -> None:
    """Write one group's pieces as a table with a row for each sequence."""
    # 1. Fit the pieces into sequences.
    pieces = work.read_array(f"pieces/{job.group.path}")
    sequences = fit_in_rounds(pieces, job.sequence_length)

    # 2. Order the sequences so that any prefix is a fair sample.
    sequences = [sequences[number] for number in _fair_order(sequences, pieces)]
    pieces = pieces[np.fromiter(chain.from_iterable(sequences), np.int64)]

    # 3. Lay the tokens of all the pieces end to end.
    piece_bounds = np.concatenate([[0], pieces["length"].cumsum()])
    tokens = np.empty(piece_bounds[-1], np.int32)
    _gather(work, "tokens", pieces, piece_bounds, into=tokens)
    is_predicted = np.ones(len(tokens), bool)
    _gather(work, "masks", pieces, piece_bounds, into=is_predicted)
    is_predicted[piece_bounds[:-1]] = False

    # 4. Cut the tokens, and each field of the pieces, where one sequence ends and the next starts.
    first_pieces = np.cumsum([0, *map(len, sequences)], dtype=np.int32)
    first_tokens = piece_bounds[first_pieces].astype(np.int32)
    columns = {"input_ids": pa.ListArray.from_arrays(first_tokens, tokens)}
    if job.has_loss_mask:
        columns["loss_mask"] = pa.ListArray.from_arrays(first_tokens, is_predicted)
    for column, field in _PIECE_COLUMNS.items():
        values = np.ascontiguousarray(pieces[field])
        columns[column] = pa.ListArray.from_arrays(first_pieces, values)
    work.write_table(f"packed/{job.group.path}", pa.table(columns))

    # 5. Note the figures for the report.
    tokens_by_source = np.bincount(pieces["source"], weights=pieces["length"]).astype(int)
    predicted = np.add.reduceat(is_predicted, piece_bounds[:-1], dtype=np.int32)
    figures = {
        "sequences": len(sequences),
        "tokens": tokens_by_source.tolist(),
        "predicted": np.bincount(pieces["source"], weights=predicted).astype(int).tolist(),
    }
    work.write_json(f"packed/{job.group.path}.json", figures)


def _fair_order(sequences: Sequence[Sequence[int]], pieces: Pieces) -> Indices:
    """A shuffle of the sequences in which each source is spread evenly, however small it is.

    The order of the pieces will not do, since it favours the sequences with many short ones.
    """
    # 1. Find each sequence's tokens of each source: [sequences, sources].
    in_order = pieces[np.fromiter(chain.from_iterable(sequences), np.int64)]
    owners = np.repeat(np.arange(len(sequences)), [len(sequence) for sequence in sequences])
    _, sources = np.unique(in_order["source"], return_inverse=True)
    tokens = np.zeros((len(sequences), sources.max() + 1), np.int64)
    np.add.at(tokens, (owners, sources), in_order["length"])

    # 2. Shuffle them.
    first_keys = pieces["key"][[sequence[0] for sequence in sequences]]
    shuffled = np.argsort(mixed(first_keys + np.arange(len(sequences), dtype=np.uint64)))
    tokens = tokens[shuffled]

    # 3. A sequence belongs to the source of which it holds the greatest part. Its place, from 0
    # to 1, is how far through that source's sequences its middle lies.
    belongs_to = (tokens / tokens.sum(axis=0)).argmax(axis=1)
    places = np.zeros(len(sequences))
    for source in np.unique(belongs_to):
        own = np.flatnonzero(belongs_to == source)
        lengths = tokens[own, source]
        places[own] = (lengths.cumsum() - lengths / 2) / lengths.sum()
    order: Indices = shuffled[np.argsort(places, kind="stable")]
    return order


def _gather(
    work: Workspace, folder: str, pieces: Pieces, bounds: Indices, *, into: NDArray[Any]
) -> None:
    """Copy each piece from its shard's file in `folder` to its place in `bounds`."""
    shard_names = work.read_json("shards.json")
    for shard, own in by_shard(pieces):
        path = work.folder / folder / shard_names[shard]
        if folder == "masks" and not path.exists():  # Only a shard of chats has them.
            continue
        stored = np.memmap(path, into.dtype, "r").view(np.ndarray)  # A plain array slices faster.
        places = bounds[own].tolist()
        starts = pieces["start"][own].tolist()
        lengths = pieces["length"][own].tolist()
        for place, start, length in zip(places, starts, lengths, strict=True):
            into[place : place + length] = stored[start : start + length]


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
