"""Pack pieces into sequences, and write them as a folder that `datasets` opens."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from data_prep.corpus.packing.packer import best_fit
from data_prep.corpus.packing.splits import Group
from data_prep.corpus.workspace import Workspace
from tcrag_core.storage.atomic import write_json

# A sequence's columns beside `input_ids`, each with a value for each piece in it.
_OF_PIECES = {"lengths": "length", "sources": "source", "document_ids": "id", "offsets": "offset"}


def pack(work: Workspace, job: tuple[Group, int]) -> None:
    (group, capacity), shards = job, work.read_json("shards.json")
    name = f"{group.split}/{group.name}"
    pieces = work.read_array(f"pieces/{name}")
    sequences = best_fit(pieces["length"].tolist(), capacity)
    sequences.sort(key=min)  # back to the shuffled order, so that any prefix is a fair sample
    pieces = pieces[np.fromiter(chain.from_iterable(sequences), np.int64)]
    places = np.concatenate([[0], pieces["length"].cumsum()])
    tokens = np.empty(places[-1], np.int32)
    for shard in np.unique(pieces["shard"]).tolist():
        stored = np.memmap(work.folder / "tokens" / shards[shard], np.int32, "r").view(np.ndarray)
        own = np.flatnonzero(pieces["shard"] == shard)
        for at, start, length in zip(
            places[own].tolist(),
            pieces["start"][own].tolist(),
            pieces["length"][own].tolist(),
            strict=True,
        ):
            tokens[at : at + length] = stored[start : start + length]
    bounds = np.cumsum([0, *map(len, sequences)], dtype=np.int32)
    columns = {"input_ids": pa.ListArray.from_arrays(places[bounds].astype(np.int32), tokens)}
    for column, field in _OF_PIECES.items():
        columns[column] = pa.ListArray.from_arrays(bounds, np.ascontiguousarray(pieces[field]))
    work.write_table(f"packed/{name}", pa.table(columns))
    by_source = np.bincount(pieces["source"], pieces["length"]).astype(int).tolist()
    work.write_json(f"packed/{name}.json", {"sequences": len(sequences), "tokens": by_source})


def describe_dataset(folder: Path, groups: Sequence[Group], fingerprint: str) -> None:
    """What `save_to_disk` would write beside the data, which it would first copy whole."""
    splits = list(dict.fromkeys(group.split for group in groups))
    write_json(folder / "dataset_dict.json", {"splits": splits})
    for split in splits:
        state: dict[str, object] = {
            "_data_files": [{"filename": f"{g.name}.arrow"} for g in groups if g.split == split],
            "_fingerprint": f"{fingerprint}-{split}",
            "_format_columns": None,
            "_format_kwargs": {},
            "_format_type": None,
            "_output_all_columns": False,
            "_split": None,
        }
        write_json(folder / split / "state.json", state)
        write_json(folder / split / "dataset_info.json", {})
