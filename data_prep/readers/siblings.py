"""The files that lie beside a file, in its folder or in its archive."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path

from data_prep.readers.archives import HIDDEN, archive_around, files_in

KindOf = Callable[[Path], Hashable]


def files_beside(path: Path, kind_of: KindOf, kind: Hashable) -> list[Path]:
    """The others in its folder for which `kind_of` gives `kind`."""
    archive = archive_around(path)
    on_disk = next(parent for parent in path.absolute().parents if parent.exists())
    status = on_disk.stat()
    state = on_disk, status.st_mtime_ns, status.st_size
    by_kind = _by_kind(path.parent, archive, kind_of, state)
    return [file for file in by_kind.get(kind, []) if file.name != path.name]


@lru_cache(maxsize=8)
def _by_kind(
    folder: Path, archive: Path | None, kind_of: KindOf, state: Hashable
) -> dict[Hashable, list[Path]]:
    """Each of a folder's files may ask, so it is listed again only when its `state` changes."""
    files = files_in(archive) if archive else sorted(folder.iterdir())
    by_kind: dict[Hashable, list[Path]] = {}
    for file in files:
        if file.parent == folder and not file.name.startswith(HIDDEN):
            by_kind.setdefault(kind_of(file), []).append(file)
    return by_kind
