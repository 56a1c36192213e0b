"""Writes that a reader sees whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tcrag_core.errors import TcragError, first_line


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a name to write to. That file takes the place of `path` when the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with writing_to(path):
            yield partial
            flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path, *kinds: type[Exception]) -> Iterator[None]:
    """Name `path` in the error of a failed write, which by itself does not name its file.

    `kinds` are the errors that a library raises in place of an OSError.
    """
    failures: tuple[type[Exception], ...] = (OSError, *kinds)
    try:
        yield
    except failures as error:
        if getattr(error, "filename", None):
            raise
        cause = first_line(error)
        raise TcragError(f"{path} could not be written ({cause}). Is the disk full?") from error


def flush(path: Path) -> None:
    """Wait until a file, or a folder's list of names, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_text(path: Path, text: str) -> None:
    with new_file(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False) + "\n")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` when the block succeeds."""
    path = path.resolve()
    partial = path.with_name(f".{path.name}.partial")
    former = path.with_name(f".{path.name}.former")
    for leftover in (partial, former):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        with writing_to(path):
            yield partial
            for written in partial.rglob("*"):
                flush(written)
        if path.is_dir():
            path.rename(former)  # A kill while deleting it in place would leave half of it.
        partial.rename(path)
    finally:
        for leftover in (partial, former):
            shutil.rmtree(leftover, ignore_errors=True)
