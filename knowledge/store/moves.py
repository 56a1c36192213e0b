"""Know a file again at another path.

A wrong match would drop one ward's dose for another's, so a name alone, or a likeness of the text,
is never enough. The disk must say that it is the same file, or the bytes must be the same, or its
whole folder must have vanished and turned up elsewhere.

The disk knows a file by its inode and its time of birth, or by its name in a folder that it knows
so. If the old folder is gone too, the same bytes count only when most of that folder's files have
turned up. `folders.py` finds such a folder, and the rest of its files then follow, however they
were edited.

Two texts are nearly the same if they share four fifths of the word pairs in their first 20,000
words, whatever their figures. Another ward's protocol could pass that test, so it does not count in
these cases:
- The new folder already has indexed files, or two folders fit equally well.
- This run's `--meta` has `supersedes`, or gives a key of the old file another value.
- The old file is retired and its successor has not left its own path. The new file may then be a
  further edition.

A file that is saved anew, as Word saves, has a new inode. If it was also renamed, or taken out of a
folder that stays, it counts as a new file.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from knowledge.store.entries import Entries
from knowledge.store.folders import NewFolders, vanished_folders
from knowledge.store.places import Places, is_gone, is_unmounted

Moves = dict[str, str]  # each file's new ledger name, by its old one
KeyOf = Callable[[str], Hashable]  # gives None for a file that is not to be paired


class FoundMoves(NamedTuple):
    moves: Moves
    inferred: list[str]  # the old names of those that only their folder vouches for


def find_moves(
    entries: Entries,
    given: Mapping[str, object],
    content_of: Callable[[str], str],
    stamp_of: Callable[[str], str],
    is_alike: Callable[[str, str], bool],
) -> FoundMoves:
    """Pair entries whose files are gone with given files that have no entry.

    Two functions describe a given file as its entry would, or give "" if it is not readable.
    `is_alike` says whether a given file could be an edit of an entry's.
    """
    new = [name for name in given if name not in entries]
    gone = _gone(entries.keys() - given.keys()) if new else []
    if not gone:
        return FoundMoves({}, [])
    moves: Moves = {}

    def pair(key_of_old: KeyOf, key_of_new: KeyOf) -> None:
        taken = set(moves.values())
        olds = _by_unique_key((name for name in gone if name not in moves), key_of_old)
        if olds:
            news = _by_unique_key((name for name in new if name not in taken), key_of_new)
            moves.update({olds[key]: news[key] for key in olds.keys() & news.keys()})

    # 1. The same file, or the same name in the same folder, as the disk knows them.
    place_of = cache(Places().of)
    pair(lambda name: entries[name].place.file_id or None, lambda name: place_of(name).file_id)
    pair(
        lambda name: _with_tail(entries[name].place.folder_id, name, parts=1),
        lambda name: _with_tail(place_of(name).folder_id, name, parts=1),
    )
    certain = dict(moves)

    # 2. The same bytes. Of several that are alike, those whose paths end alike go together.
    gone = [name for name in gone if not is_unmounted(entries[name].place)]
    content_of = cache(content_of)

    def pair_by_content(parts: int) -> None:
        pair(
            lambda name: _with_tail(entries[name].content, name, parts),
            lambda name: _with_tail(content_of(name), name, parts),
        )

    for parts in (3, 2, 1, 0):
        pair_by_content(parts)
    # Version 1 kept no digest of a staged file's bytes. Its size and time stand in.
    pair(
        lambda name: None if entries[name].content else _with_tail(entries[name].stamp, name, 1),
        lambda name: _with_tail(stamp_of(name), name, parts=1),
    )

    # 3. Where a whole folder has vanished, a few copies of its files prove nothing.
    vanished = vanished_folders(gone)
    reachable = [old for old in vanished if not old.is_left_empty]
    new_folders = NewFolders(entries, new, dict(moves), is_alike).of(reachable)
    unpaired = set(new) - set(moves.values())
    inferred = []
    for old in vanished:
        paired = {name: moves.pop(name) for name in old.names if name in moves}
        is_mostly_paired = 2 * len(paired) > len(old.names) and not old.is_left_empty
        if is_mostly_paired or old.folder in new_folders:
            moves |= paired

        # 4. If the folder has turned up, its edited files went with it.
        if old.folder in new_folders:
            for name in old.names:
                edited = old.name_in(new_folders[old.folder], name)
                if name not in paired and edited in unpaired:
                    moves[name] = edited
                    unpaired.remove(edited)
                    inferred.append(name)
    return FoundMoves(moves | certain, inferred)


def _gone(names: Iterable[str]) -> list[str]:
    """A folder that was moved may have left a link behind, through which its files still exist."""

    @cache
    def became_a_link(folder: Path) -> bool:
        return folder.resolve() != folder

    return sorted(name for name in names if is_gone(name) or became_a_link(Path(name).parent))


def _with_tail(value: str, name: str, parts: int) -> Hashable:
    """The value with the last parts of the path, or None if there is no value."""
    if not value:
        return None
    return (value, *Path(name).parts[::-1][:parts])


def _by_unique_key(names: Iterable[str], key_of: KeyOf) -> dict[Hashable, str]:
    by_key = defaultdict(list)
    for name in names:
        by_key[key_of(name)].append(name)
    return {key: alike[0] for key, alike in by_key.items() if key and len(alike) == 1}
