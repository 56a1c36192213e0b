"""Tensors in safetensors files, a few at a time in memory."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from tcrag_core.errors import TcragError, first_line
from tcrag_core.storage.atomic import flush, writing_to


class StoredTensors(Mapping[str, Tensor]):
    """The tensors of several files by their names. Each is read when it is asked for.

    The files stay open, so they can still be read once a running job has deleted them.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        self._homes: dict[str, Path] = {}
        self._opened: dict[Path, Any] = {}
        for path in files:
            try:
                # A mapped file would count as this process's memory, and end it if the file went.
                self._opened[path] = safe_open(path, "pt", backend="pread")
            except SafetensorError as error:
                raise TcragError(f"{path} is damaged: {first_line(error)}") from error
            self._homes |= dict.fromkeys(self._opened[path].keys(), path)

    def size(self, name: str) -> int:
        """How many numbers the tensor has. It is not read for this."""
        shape = self._opened[self._homes[name]].get_slice(name).get_shape()
        return int(math.prod(shape))

    def __getitem__(self, name: str) -> Tensor:
        path = self._homes[name]
        try:
            tensor: Tensor = self._opened[path].get_tensor(name)
        except SafetensorError as error:
            raise TcragError(
                f"{path} can no longer be read ({first_line(error)}). Was it changed meanwhile, "
                "or deleted from another machine?"
            ) from error
        return tensor

    def __contains__(self, name: object) -> bool:
        return name in self._homes

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __len__(self) -> int:
        return len(self._homes)


def write_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    with writing_to(path, SafetensorError):
        save_file(tensors, path, metadata={"format": "pt"})
        # safetensors lets only the owner read its file, so no other user could serve the model.
        path.chmod(path.parent.stat().st_mode & 0o666)
        flush(path)
