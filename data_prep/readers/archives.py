"""Zip archives, which are read as folders. `notes.zip/2031/gout.pdf` is the path of a member.

No member is ever written out under its name, so no name can reach outside its archive.
"""

import os
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from data_prep.readers.compression import EXPANDS_TOO_FAR, allowed_bytes
from data_prep.readers.document import Unreadable
from data_prep.readers.encoding import guess_encoding
from tcrag_core.errors import first_line

MAX_MEMBERS = 200_000
MAX_DEPTH = 3  # An archive in an archive in an archive is still read.
HIDDEN = (".", "~$", "__MACOSX")  # ~$ is Office's lock file.
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
# zipfile sets no bound on what one read of a bzip2 or LZMA member unpacks to.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class Member:
    archive: zipfile.ZipFile
    info: zipfile.ZipInfo
    allowed_bytes: int  # its share of what the outermost archive may unpack to
    depth: int  # the number of archives around it

    @property
    def obstacle(self) -> str:
        """Why it cannot be read, or else nothing."""
        if self.info.flag_bits & _ENCRYPTED_FLAG:
            return "it is encrypted. Unpack the archive with its password first"
        if self.info.compress_type not in _METHODS:
            return "it is packed by another method than Deflate. Unpack the archive first"
        if stat.S_ISLNK(self.info.external_attr >> 16):
            return "it is a link, not a file"
        return ""

    def open(self, path: Path) -> IO[bytes]:
        """`path` is the name to give in an error."""
        if self.obstacle:
            raise Unreadable(path, self.obstacle)
        try:
            return self.archive.open(self.info)
        except _DAMAGE as error:
            raise Unreadable(path, f"it is damaged ({first_line(error)})") from error


Members = dict[str, Member]  # by their path inside the archive


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def member_at(path: Path) -> Member | None:
    """The member that has this path. `Unreadable` is raised if the archive around it is."""
    archive = archive_around(path)
    if archive is None:
        return None
    return _members(archive).get(path.relative_to(archive).as_posix())


def archive_around(path: Path) -> Path | None:
    """The innermost archive that the path leads through."""
    if ".zip/" not in str(path).lower():
        return None
    for parent in path.parents:
        if is_archive(parent) and (parent.is_file() or member_at(parent)):
            return parent
    return None


def files_in(archive: Path) -> list[Path]:
    """Its members, and theirs. An archive inside that cannot be opened stands for itself."""
    files = []
    for count, (path, is_opened) in enumerate(_walk(archive), 1):
        if count > MAX_MEMBERS:
            raise _too_many(archive)
        if not is_opened:
            files.append(path)
    if not files:
        raise Unreadable(archive, "it holds no files")
    return files


def _walk(archive: Path) -> Iterator[tuple[Path, bool]]:
    """Each member, and whether it is an archive whose own members follow."""
    for name in sorted(_members(archive)):
        path = archive / name
        try:
            is_opened = is_archive(path) and bool(_members(path))
        except Unreadable:
            is_opened = False
        yield path, is_opened
        if is_opened:
            yield from _walk(path)


def _members(archive: Path) -> Members:
    # A forked worker must open its own file, or it would share the position in it with the others.
    member = member_at(archive)
    if member:
        return _inner_members(archive, member)
    if not archive.is_file():
        raise Unreadable(archive, "not a regular file that this user may read")
    status = archive.stat()
    return _outer_members(archive, (os.getpid(), status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=4)
def _outer_members(archive: Path, _identity: tuple[int, ...]) -> Members:
    return _list(archive, archive, allowed_bytes(archive.stat().st_size), depth=1)


@lru_cache(maxsize=MAX_DEPTH)
def _inner_members(archive: Path, member: Member) -> Members:
    if member.depth == MAX_DEPTH:
        raise Unreadable(archive, f"archives are nested over {MAX_DEPTH} deep. Unpack it first")
    # A packed member is slow to seek in. This copy has no name, and goes when it is dropped.
    copy = tempfile.SpooledTemporaryFile(max_size=16 << 20)  # noqa: SIM115
    with member.open(archive) as packed:
        try:
            shutil.copyfileobj(packed, copy)
        except _DAMAGE as error:
            raise Unreadable(archive, f"it is damaged ({first_line(error)})") from error
    return _list(archive, copy, member.allowed_bytes, depth=member.depth + 1)


def _list(archive: Path, source: Path | IO[bytes], allowed: int, depth: int) -> Members:
    # 1. Hold the whole to the limits. zipfile gives no more of a member than its stated size.
    try:
        opened = zipfile.ZipFile(source)
    except OSError as error:
        raise Unreadable(archive, first_line(error)) from error
    except _DAMAGE as error:
        raise Unreadable(archive, "it is cut short, damaged, or not a zip archive") from error
    infos = opened.infolist()
    if len(infos) > MAX_MEMBERS:
        raise _too_many(archive)
    spare_bytes = allowed - sum(info.file_size for info in infos)
    if spare_bytes < 0:
        raise Unreadable(archive, EXPANDS_TOO_FAR)

    # 2. Share out the spare bytes, for the members that are themselves packed.
    packed_bytes = sum(info.compress_size for info in infos) or 1
    members: Members = {}
    for number, (info, name) in enumerate(zip(infos, _names(infos), strict=True), 1):
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
        is_folder = not parts or name.endswith(("/", "\\"))
        if is_folder or any(part.startswith(HIDDEN) for part in parts):
            continue
        if "/".join(parts) in members:  # An archive may hold two files under one name.
            parts[-1] = f"({number}) {parts[-1]}"
        share = spare_bytes * info.compress_size // packed_bytes
        members["/".join(parts)] = Member(opened, info, info.file_size + share, depth)
    return members


def _names(infos: list[zipfile.ZipInfo]) -> list[str]:
    """Windows writes names in its own code page, and macOS in UTF-8 without saying so.

    zipfile reads all such names as code page 437, which is also what stays if no encoding fits.
    """
    unmarked = {
        info.filename: info.filename.encode("cp437")
        for info in infos
        if not info.flag_bits & _UTF8_FLAG
    }
    encoding = guess_encoding([b"\n".join(unmarked.values())], western="cp437").encoding
    try:
        decoded = {name: raw.decode(encoding or "cp437") for name, raw in unmarked.items()}
    except UnicodeDecodeError:
        decoded = {}
    return [decoded.get(info.filename, info.filename) for info in infos]


def _too_many(archive: Path) -> Unreadable:
    return Unreadable(archive, f"it holds over {MAX_MEMBERS:,} files. Unpack it first")
