"""List what a knowledge base holds, remove files from it, and erase what was removed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from knowledge.publishing import Publication
from knowledge.store import version_1
from knowledge.store.catalog import (
    COLLECTIONS,
    DOCUMENTS,
    maintaining,
    open_ledger,
    opening,
    require_built,
)
from knowledge.store.entries import Entries, Entry
from knowledge.store.given import Scope
from knowledge.store.ledger import Ledger
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, waiting, warn
from tcrag_core.text.given import user_path


def list_files(kb: Path) -> list[dict[str, Any]]:
    """Each file of each collection. This writes nothing, and waits for no writer."""
    entries = _entries_in(kb)
    return [
        {
            "path": name,
            "collection": collection,
            "metadata": entry.metadata,
            "notices": _notices(entry),
        }
        for collection in COLLECTIONS
        for name, entry in sorted(entries.get(collection, {}).items())
    ]


def remove_files(kb: Path, paths: Sequence[str | Path]) -> dict[str, Any]:
    """Remove files, folders or globs from every collection. They need not be on disk."""
    with maintaining(kb) as catalog:
        publication = Publication(catalog)
        ledger = catalog.ledger
        unfinished = [
            name for name in ledger.states if ledger.states[name] != catalog.published(name)
        ]
        found, unknown = _named(paths, ledger)
        if unknown:
            if unfinished:
                publication.publish(unfinished)
                say("finished an interrupted command, which may have removed these files already")
            raise TcragError(
                f"{kb} holds no file at {', '.join(unknown)}, so nothing was removed. "
                f"`tcrag kb list --kb {kb}` shows the paths."
            )
        for collection, name in found:
            del ledger.entries[collection][name]
        editions = publication.publish(unfinished)
    say(f"removed {len(found):,} file(s). To erase their text too: tcrag kb compact --kb {kb}")
    removed = [{"path": name, "collection": collection} for collection, name in found]
    return {"files_removed": len(removed), "removed": removed, **editions}


def compact(kb: Path) -> dict[str, Any]:
    """Leave on disk only what the files that are held need."""
    with maintaining(kb) as catalog, waiting(f"compacting {kb}"):
        before = _bytes_in(kb)
        is_freshly_copied = catalog.is_version_1
        publication = Publication(catalog)
        if DOCUMENTS in catalog.ledger.states and not is_freshly_copied:
            publication.stored_documents().rewrite()
        editions = publication.publish(list(catalog.ledger.states))
        publication.delete_unused(COLLECTIONS)
        catalog.ledger.vacuum()
        return {"bytes_before": before, "bytes_after": _bytes_in(kb), **editions}


def _entries_in(kb: Path) -> dict[str, Entries]:
    manifest = require_built(kb)
    if manifest.version == 1:
        try:
            with opening(kb):
                return {
                    name: version_1.read_entries(kb, manifest, name) for name in manifest.results
                }
        except FileNotFoundError:
            manifest = require_built(kb)  # A migration may just have deleted the old ledgers.
            if manifest.version == 1:
                raise
    ledger = open_ledger(kb, manifest)
    if ledger.states != manifest.results:
        warn(
            f"a command is writing {kb}, or was interrupted. This list includes its changes so "
            "far, which searches see once it has finished."
        )
    return ledger.entries


def _notices(entry: Entry) -> list[str]:
    notices = list(entry.notices)
    if entry.unreadable:
        kept = "its earlier text is kept" if entry.whole else "only its start is held"
        notices.append(f"it could not be read, and {kept}: {entry.unreadable}")
    elif not entry.whole:
        notices.append("only its start is held")
    if entry.is_older:
        notices.append("older readers read it, and may have changed a dose")
    if entry.outlived_newer:
        notices.append("the file that superseded it was removed")
    return notices


def _named(paths: Sequence[str | Path], ledger: Ledger) -> tuple[list[tuple[str, str]], list[str]]:
    """The collection and name of each file that the paths name, and the paths that name none."""
    scope = Scope(paths)
    found = set()
    unknown = dict.fromkeys(map(str, paths))
    for collection, name, entry in ledger.all_entries():
        for path in scope.paths_over(name, entry):
            found.add((collection, name))
            unknown.pop(path, None)

    # From another working folder, a file can still be named as its passages cite it.
    cited: dict[str, set[tuple[str, str]]] = {}
    for collection, name, entry in ledger.all_entries():
        cited.setdefault(entry.cited, set()).add((collection, name))
    for path in list(unknown):
        alike = cited.get(str(user_path(path)), set())
        is_one_file = len({name for _, name in alike}) == 1
        if is_one_file and not user_path(path).exists():
            found |= alike
            del unknown[path]
    return sorted(found), list(unknown)


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
