"""Which files a user's paths, folders, archives and globs name, and of what type each is."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep.readers.archives import HIDDEN, files_in, is_archive, member_at
from data_prep.readers.compression import is_compressed
from data_prep.readers.document import Unreadable
from data_prep.readers.notices import notify
from tcrag_core.errors import TcragError
from tcrag_core.text.given import user_path

PICTURE_TYPES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")


class NoSuchPath(TcragError):
    """A path or glob that names nothing."""


def find_files(paths: Iterable[str | Path]) -> list[Path]:
    """The files that paths, folders and globs name: each once, in order, hidden ones left out.

    A zip archive counts as a folder.
    """
    found: dict[Path, Path] = {}
    for given in paths:
        files = [file for match in _matches(given) for file in _walk(match, visited=set())]
        for file in _without_pictures(user_path(given), files):
            found.setdefault(Path(os.path.realpath(file)), file)
    return list(found.values())


def _matches(given: str | Path) -> list[Path]:
    path = user_path(given)
    if exists(path):
        return [path]
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (may be absolute)
    if not matches:
        raise NoSuchPath(f"{given} does not exist.")
    return [Path(match) for match in matches]


def _walk(path: Path, visited: set[Path]) -> Iterator[Path]:
    if is_archive(path):
        try:
            yield from files_in(path)
        except Unreadable:
            yield path  # Whoever reads it is told the cause, as for any other file.
    elif not path.is_dir():
        yield path
    elif path.resolve() not in visited:
        visited.add(path.resolve())
        for child in sorted(path.iterdir()):
            if not child.name.startswith(HIDDEN):
                yield from _walk(child, visited)


def _without_pictures(given: Path, files: list[Path]) -> list[Path]:
    """Pictures among documents are mostly logos and figures, and OCR takes seconds each."""
    others = [file for file in files if file_type(file) not in PICTURE_TYPES]
    if not others or len(others) == len(files):
        return files
    first = next(file for file in files if file_type(file) in PICTURE_TYPES)
    message = (
        f"{len(files) - len(others):,} picture(s) among its files were passed over, such as "
        f"{first}. To read pictures by OCR, name them or a glob of them alone"
    )
    notify(given, "", message)
    return others


def exists(path: Path) -> bool:
    """Like `Path.exists`, but for members too. What a damaged archive holds is taken to exist."""
    try:
        return path.exists() or member_at(path) is not None
    except Unreadable:
        return True


def stored_size(path: Path) -> int:
    """The size of a file, or of a member once it is out of its archive."""
    member = member_at(path)
    return member.info.file_size if member else path.stat().st_size


def file_type(path: Path) -> str:
    """`.csv` for both notes.CSV and notes.csv.gz."""
    return _unpacked_name(path).suffix.lower()


def file_stem(path: Path) -> str:
    return _unpacked_name(path).stem


def _unpacked_name(path: Path) -> Path:
    return Path(path.stem if is_compressed(path) else path.name)
