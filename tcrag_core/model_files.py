"""Say which file of a model is not whole, and why. A library's own error names neither."""

import json
from pathlib import Path
from typing import Any

from tcrag_core.errors import TcragError, first_line

_FETCH_AGAIN = "Download or copy it again."
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LENGTH_BYTES = 8  # A safetensors file opens with the length of its header.
_LONGEST_HEADER = 100_000_000  # safetensors reads no longer one.
_INDEX = "model.safetensors.index.json"
_OTHER_TOKENIZER_FILES = ("*.model", "vocab.txt", "merges.txt")


def read_text(path: Path) -> str:
    _require_content(path)
    try:
        return path.read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        raise TcragError(f"{path} is cut short, or is no UTF-8 text. {_FETCH_AGAIN}") from error


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        is_cut = text.lstrip().startswith("{") and text.count("{") > text.count("}")
        cause = f"it is cut short. {_FETCH_AGAIN}" if is_cut else first_line(error)
        raise TcragError(f"{path} is not a valid JSON object: {cause}") from error


def require_whole_settings(folder: Path) -> None:
    """The config and the tokenizer. This parses megabytes, so call it once a loader has failed."""
    for part in _parts(folder):
        for path in sorted(part.glob("*.json")):
            read_json(path)
    if not (folder / "tokenizer.json").exists():  # With it, the older files are never read.
        for pattern in _OTHER_TOKENIZER_FILES:
            for path in sorted(folder.glob(pattern)):
                _require_content(path)


def require_whole_weights(folder: Path) -> None:
    """This reads only the head of each file."""
    for part in _parts(folder):
        for path in _weight_files(part):
            require_whole_tensors(path)


def require_whole_tensors(path: Path) -> None:
    _require_content(path)
    size = path.stat().st_size
    promised = _promised_size(path)
    if promised is None:
        raise TcragError(f"{path} is damaged: it has no safetensors header. {_FETCH_AGAIN}")
    if size < promised:
        raise TcragError(
            f"{path} is cut short: it has {size:,} bytes, and needs at least {promised:,}. "
            f"{_FETCH_AGAIN}"
        )


def _parts(folder: Path) -> list[Path]:
    """An embedder keeps further modules in numbered folders, such as 2_Dense."""
    return [folder, *sorted(folder.glob("[0-9]*_*/"))]


def _weight_files(folder: Path) -> list[Path]:
    """Those that a loader reads. Beside them may lie a copy in another layout, never fetched."""
    if (folder / "model.safetensors").exists():
        return [folder / "model.safetensors"]
    if not (folder / _INDEX).exists():
        return sorted(folder.glob("*.safetensors"))
    try:
        names = set(read_json(folder / _INDEX)["weight_map"].values())
        return sorted(folder / name for name in names)
    except (LookupError, TypeError, AttributeError) as error:
        raise TcragError(f"{folder / _INDEX} does not list the shards. {_FETCH_AGAIN}") from error


def _require_content(path: Path) -> None:
    try:
        with path.open("rb") as file:
            head = file.read(len(_LFS_POINTER))
    except FileNotFoundError as error:
        fault = "is a link to a file that is missing" if path.is_symlink() else "is missing"
        raise TcragError(f"{path} {fault}. {_FETCH_AGAIN}") from error
    except OSError as error:
        raise TcragError(f"{path} cannot be read ({error.strerror}).") from error
    if head == _LFS_POINTER:
        raise TcragError(
            f"{path} is a Git LFS pointer, and not the file itself. Run `git lfs pull` in "
            f"{path.parent}, or download the model with `hf download`."
        )
    if not head:
        raise TcragError(f"{path} is empty. {_FETCH_AGAIN}")


def _promised_size(path: Path) -> int | None:
    """The least size that the file's header calls for. None if it has no such header."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
        if length > _LONGEST_HEADER:
            return None
        header = file.read(length)
    start = _LENGTH_BYTES + length
    if len(header) < length:
        return start
    try:
        tensors = json.loads(header)
        tensors.pop("__metadata__", None)
        ends = [int(tensor["data_offsets"][1]) for tensor in tensors.values()]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return start + max(ends, default=0)
