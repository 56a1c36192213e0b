"""Read files of any supported type, and keep account of those that cannot be read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from configs.schema import Columns
from data_prep.readers.archives import files_in, is_archive, member_at
from data_prep.readers.document import Document, Record, Unreadable
from data_prep.readers.files import MAX_WHOLE_FILE_BYTES, file_type, read_blocks
from data_prep.readers.formats import BY_SUFFIX, format_of
from data_prep.readers.formats.unsupported import why_unsupported
from data_prep.readers.notices import Notices, keeping
from data_prep.readers.shapes import Rewrite, file_documents
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import track, warn
from tcrag_core.storage.manifest import file_digest
from tcrag_core.text.given import well_formed

_MAX_WARNINGS = 50


def holds_records(path: Path) -> bool:
    return file_type(path) in BY_SUFFIX and format_of(path).holds_records


def require_readable(path: Path) -> None:
    if is_archive(path):
        files_in(path)  # This raises the cause for which `find_files` could not open it.
        raise Unreadable(path, "it is an archive. Name a file in it, such as notes.zip/notes.csv")
    if file_type(path) not in BY_SUFFIX:
        raise Unreadable(path, why_unsupported(path, BY_SUFFIX))
    member = member_at(path)
    if member and member.obstacle:
        raise Unreadable(path, member.obstacle)
    if not member and not (path.is_file() and os.access(path, os.R_OK)):
        raise Unreadable(path, "not a regular file that this user may read")
    if any("\ud800" <= character <= "\udfff" for character in str(path)):
        raise Unreadable(path, "its name is not valid UTF-8. Rename it")


def file_stamp(path: Path) -> tuple[int, int]:
    """A readable file's size and time. While they hold, it need not be opened again.

    A member has its checksum in place of a time, so it is the same in a newer archive.
    """
    require_readable(path)
    member = member_at(path)
    if member:
        return member.info.file_size, member.info.CRC
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def content_digest(path: Path) -> str:
    """The file's SHA-256. A member, or a file that is too large to read, gets its stamp instead."""
    size, _ = file_stamp(path)
    too_large = size > MAX_WHOLE_FILE_BYTES and not _may_be_streamed(path)
    return stamp_digest(path) if too_large or member_at(path) else file_digest(path)


def stamp_digest(path: Path) -> str:
    size, changed = file_stamp(path)
    return f"{size} bytes at {changed}"


def _may_be_streamed(path: Path) -> bool:
    if file_type(path) != ".json":
        return format_of(path).streamed
    try:
        next(read_blocks(path, 4096), "")
    except Unreadable:
        return False
    return True


def content_digests(files: Sequence[Path]) -> dict[str, str]:
    """The digest of each readable file, by its path."""
    readable = filter(is_readable, track(files, "files hashed", len(files)))
    return {str(file): content_digest(file) for file in readable}


def is_readable(path: Path) -> bool:
    try:
        require_readable(path)
    except Unreadable:
        return False
    return True


def read_records(path: Path) -> Iterator[Record]:
    """The rows or objects of a table, JSON or XML file."""
    return (item for item in read_content(path) if isinstance(item, Record))


def read_documents(
    path: Path, columns: Columns | None = None, rewrite: Rewrite | None = None
) -> Iterator[Document]:
    """The documents of one file. `Unreadable` may come after some that were readable."""
    for document in file_documents(path, read_content(path), read_records, columns, rewrite):
        if document.text:
            yield document


def read_content(path: Path) -> Iterator[Document | Record]:
    """What the file's parser finds, with no record written out as text yet."""
    require_readable(path)
    yield from format_of(path).content(path)


class Reader:
    """Reads many files. One that is unreadable is named and counted, and the rest go on."""

    def __init__(self, columns: Columns | None = None) -> None:
        self._columns = columns
        self.unreadable: dict[str, str] = {}
        self.notices: Notices = {}

    @contextmanager
    def attempt(self, path: Path) -> Iterator[None]:
        try:
            with keeping(self.notices):
                yield
        except Unreadable as error:
            self.unreadable[well_formed(str(path))] = error.cause
            if len(self.unreadable) <= _MAX_WARNINGS:
                warn(str(error))
            elif len(self.unreadable) == _MAX_WARNINGS + 1:
                warn("further unreadable files are counted, but not named here")

    def documents(self, files: Iterable[Path]) -> Iterator[Document]:
        for path in files:
            with self.attempt(path):
                yield from read_documents(path, self._columns)

    def nothing_read(self, paths: Iterable[str | Path]) -> TcragError:
        message = f"Found no text in {', '.join(map(str, paths))}."
        if self.unreadable:
            first = next(iter(self.unreadable))
            message += f" {first}: {self.unreadable[first]}."
        return TcragError(message)
