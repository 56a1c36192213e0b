"""The files that the steps hand to each other. Each is written whole or not at all.

A rerun resumes from the JSON files, arrays and tables, even those of an earlier version of tcrag
with the same readers. Their names and layouts are therefore a stored format.
"""

import json
import pickle
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tcrag_core.storage.atomic import new_file


@dataclass(frozen=True)
class Shard:
    """A few megabytes of one source. How they are cut depends on the input alone."""

    name: str
    source: int  # the source's place in the list of sources
    documents: int


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def writing(self, name: str) -> AbstractContextManager[Path]:
        return new_file(self.folder / name)

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def write_json(self, name: str, value: object) -> None:
        with self.writing(name) as path:
            path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")

    def read_json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())

    def write_object(self, name: str, value: object) -> None:
        """Hand an object to this run's workers.

        A pickle names modules and classes, which another version may not have. So every run writes
        each object again before a worker reads it, and no result of a step is kept this way.
        """
        with self.writing(f"{name}.pickle") as path:
            path.write_bytes(pickle.dumps(value))

    def read_object(self, name: str) -> Any:
        return pickle.loads((self.folder / f"{name}.pickle").read_bytes())

    def write_array(self, name: str, array: NDArray[Any]) -> None:
        with self.writing(f"{name}.npy") as path, path.open("wb") as file:
            np.save(file, array)

    def read_array(self, name: str) -> NDArray[Any]:
        array: NDArray[Any] = np.load(self.folder / f"{name}.npy")
        return array

    def write_table(self, name: str, table: pa.Table) -> None:
        with (
            self.writing(f"{name}.arrow") as path,
            pa.ipc.new_stream(str(path), table.schema) as file,
        ):
            file.write_table(table, max_chunksize=1000)

    def read_table(self, name: str) -> pa.Table:
        with pa.OSFile(str(self.folder / f"{name}.arrow")) as file:
            return pa.ipc.open_stream(file).read_all()
