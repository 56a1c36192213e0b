"""Build a staged collection into a new folder, and delete what no published state needs."""

import shutil
from collections.abc import Collection as Names
from pathlib import Path

from knowledge.store.catalog import Catalog
from knowledge.store.entries import Entries
from knowledge.store.ledger import State
from knowledge.store.staging import ABOUT, STAGED, Collection, Source
from tcrag_core.output.progress import say, waiting
from tcrag_core.storage.atomic import new_folder
from tcrag_core.storage.manifest import digest


def build_name(entries: Entries, collection: Collection) -> str:
    """A digest of all that a build is made from."""
    sources = [
        (name, entry.key, entry.cited, entry.found, entry.labels)
        for name, entry in sorted(entries.items())
    ]
    return digest([collection.version, sources])


def build(catalog: Catalog, collection: Collection) -> State:
    """The state of a build of the ledger's entries. One is made only if there is none yet."""
    home = catalog.folder / collection.name
    entries = catalog.ledger.entries[collection.name]
    name = build_name(entries, collection)
    known = (catalog.published(collection.name), catalog.ledger.states.get(collection.name, {}))
    state = next((each for each in known if each.get("build") == name), None)
    if state is None:
        say(f"building the {collection.name} from {len(entries):,} file(s)")
        with waiting(f"building the {collection.name}"), new_folder(home / name) as folder:
            counts = collection.build(_sources(entries, home), folder)
        state = {"build": name, "files": len(entries), **counts}
    return state


def delete_unused(home: Path, state: State, entries: Entries) -> None:
    """Call this once `state` is published. A reader that loses its files opens the new ones."""
    _delete_all_but(home, {STAGED, state.get("build", "")})
    keys = {entry.key for entry in entries.values()}
    _delete_all_but(home / STAGED, keys | {key + ABOUT for key in keys})


def _delete_all_but(folder: Path, kept: Names[str]) -> None:
    if not folder.is_dir():
        return
    for path in folder.iterdir():
        if path.name in kept:
            continue
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _sources(entries: Entries, home: Path) -> list[Source]:
    return [
        Source(
            path=entry.cited,
            folder=str(Path(name).parent),
            staged=home / STAGED / entry.key,
            metadata=entry.metadata,
            given=entry.labels,
        )
        for name, entry in sorted(entries.items())
    ]
