"""Mark the files that are gone but still searched, so that their passages say so.

A run looks under the paths that it was given. If it adds a file, it looks for every file of the
collection. Marking embeds nothing, but writes the file's chunks again, or builds its graph,
encyclopedia or records again. A passage that draws on several files is marked if any of them is.
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from knowledge.store.entries import Entries
from knowledge.store.ledger import Ledger
from knowledge.store.places import is_gone, is_unmounted
from knowledge.store.pruning import Paths, missing_under


def find_missing(paths: Paths, entries: Entries, given: Collection[str]) -> list[str]:
    """The files that are gone from the given paths, or were missing before and still are.

    A new file may be the rewriting of any other, so then all are looked for. Those of a share that
    is not mounted count only if it was named, or if a new file has their name.
    """
    missing = set(missing_under(paths, entries, given)) if paths else set()
    new_names = {Path(name).name for name in given if name not in entries}
    for name, entry in entries.items():
        if name in given or name in missing:
            continue
        is_suspect = entry.missing or Path(name).name in new_names
        is_looked_for = is_suspect or (bool(new_names) and not is_unmounted(entry.place))
        if is_looked_for and is_gone(name):
            missing.add(name)
    return sorted(missing)


def mark_missing(ledger: Ledger, gone: Collection[str]) -> None:
    """In every collection, since another may hold a file that this run saw move, or pruned."""
    for collection, name, entry in ledger.all_entries():
        is_missing = (entry.missing or name in gone) and is_gone(name)
        if is_missing != entry.missing:
            ledger.entries[collection][name] = replace(entry, missing=is_missing)
