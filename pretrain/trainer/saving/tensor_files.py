"""Tensors in safetensors files, a few at a time in memory."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from tcrag_core.errors import TcragError, first_line
from tcrag_core.storage.atomic import flush, writing_to


class StoredTensors(Mapping[str, Tensor]):
    """The tensors of several files by their names. Each is read when it is asked for."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._homes: dict[str, Path] = {}
        for path in files:
            try:
                with safe_open(path, "pt") as file:
                    self._homes |= dict.fromkeys(file.keys(), path)
            except SafetensorError as error:
                raise TcragError(f"{path} is damaged: {first_line(error)}") from error

    def __getitem__(self, name: str) -> Tensor:
        with safe_open(self._homes[name], "pt") as file:
            tensor: Tensor = file.get_tensor(name)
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
