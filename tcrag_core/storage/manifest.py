"""The record that says what a stored folder is, and what it was made from."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say
from tcrag_core.storage.atomic import write_json

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    format: str
    version: int
    inputs: dict[str, Any]
    results: dict[str, Any] = field(default_factory=dict)
    complete: bool = True

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, asdict(self))


@dataclass(frozen=True)
class Format:
    """A kind of stored folder, and the newest version of it that this release reads and writes."""

    name: str
    version: int

    def manifest(
        self, inputs: dict[str, Any], results: dict[str, Any], *, complete: bool = True
    ) -> Manifest:
        return Manifest(self.name, self.version, inputs, results, complete)

    def read(self, folder: Path) -> Manifest | None:
        path = folder / MANIFEST
        if not path.is_file():
            return None
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if stored["format"] != self.name:
                raise TcragError(f"{folder} holds a {stored['format']}, not a {self.name}.")
            if stored["version"] > self.version:
                raise TcragError(
                    f"{folder} is a {self.name} of version {stored['version']}, and this tcrag "
                    f"reads up to version {self.version}. Upgrade tcrag."
                )
            manifest = Manifest(**stored)
            if not (isinstance(manifest.inputs, dict) and isinstance(manifest.results, dict)):
                raise TypeError("its inputs and results must be objects")
            return manifest
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise TcragError(f"{path} is damaged, or is not tcrag's: {error}") from error

    def require(self, folder: Path, remedy: str) -> Manifest:
        manifest = self.read(folder)
        if manifest is None or not manifest.complete:
            raise TcragError(f"There is no finished {self.name} in {folder}. {remedy}")
        return manifest

    def claim(self, folder: Path) -> Manifest | None:
        """Like `read`, before writing: a folder that holds other files is refused."""
        manifest = self.read(folder)
        if manifest is None and _is_taken(folder):
            raise TcragError(
                f"{folder} exists and is not a {self.name}. Choose a new or empty folder."
            )
        return manifest


def _is_taken(folder: Path) -> bool:
    """Whether it is a file or holds anything. A manifest that a kill cut short does not count."""
    if not folder.exists():
        return False
    if folder.is_file():
        return True
    return any(not path.match(f".{MANIFEST}.*.partial") for path in folder.iterdir())


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Refuse to go on while another process writes `folder`."""
    folder = folder.resolve()
    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TcragError(f"Another tcrag command is writing {folder}. Wait for it.") from None
    try:
        yield
    finally:
        lock.release()


def set_aside(folder: Path, reason: str) -> Path:
    """Make room for a new output without destroying the one that is there. Returns its new name."""
    folder = folder.resolve()
    number = 1
    while folder.with_name(f"{folder.name}.{number}").exists():
        number += 1
    kept = folder.rename(folder.with_name(f"{folder.name}.{number}"))
    say(f"{reason}: the earlier output is now {kept}")
    return kept


class _Difference(NamedTuple):
    key: str  # dotted
    before: object
    after: object


def changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The dotted names under which two sets of inputs differ."""
    return [difference.key for difference in _differences(old, new)]


def described_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Each changed key with both values: `pretrain.learning_rate (was 0.01, now 0.5)`."""
    return [
        f"{key} (was {_shown(before)}, now {_shown(after)})"
        for key, before, after in _differences(old, new)
    ]


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[_Difference]:
    for key in sorted(old.keys() | new.keys()):
        before = old.get(key)
        after = new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            for inner in _differences(before, after):
                yield _Difference(f"{key}.{inner.key}", inner.before, inner.after)
        elif before != after:
            yield _Difference(key, before, after)


def _shown(value: object) -> str:
    """A value as one would write it in a recipe."""
    if value is None:
        return "not set"
    if isinstance(value, str) and value:
        return value
    return json.dumps(value, ensure_ascii=False)


def digest(value: object) -> str:
    """A short, stable name for any JSON value."""
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=8).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
