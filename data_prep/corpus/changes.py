"""What differs between a stored corpus and the one that is about to take its place."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from data_prep.corpus.readings import OLDER_RULES
from data_prep.corpus.stored_inputs import Digests, StoredInputs
from tcrag_core.storage.manifest import described_changes

_MAX_NAMED = 5


def shortened(names: Sequence[str]) -> str:
    """`a, b, c, d, e and 12 more`."""
    named = ", ".join(names[:_MAX_NAMED])
    if len(names) <= _MAX_NAMED:
        return named
    return f"{named} and {len(names) - _MAX_NAMED:,} more"


def corpus_changes(
    old: dict[str, Any], new: dict[str, Any], before: StoredInputs | None, after: StoredInputs
) -> Iterator[str]:
    """A line for each change. `old` and `new` are the inputs of the two manifests."""
    old_sources = old["sources"]
    new_sources = new["sources"]
    for name in sorted(old_sources.keys() - new_sources.keys()):
        yield _with_files(f"source {name} removed", name, before)
    for name in sorted(new_sources.keys() - old_sources.keys()):
        yield _with_files(f"source {name} added", name, after)
    for name in sorted(old_sources.keys() & new_sources.keys()):
        for change in described_changes(old_sources[name], new_sources[name]):
            if not change.startswith("files "):
                yield f"data.sources.{name}.{change}"
            elif before is None:
                yield f"source {name}: its files changed"
            else:
                old_files = before.files.sources.get(name, {})
                for line in _file_changes(old_files, after.files.sources[name]):
                    yield f"source {name}: {line}"

    if old["excluded"] != new["excluded"]:
        if before is None:
            yield "exclusions: their files changed"
        else:
            for line in _file_changes(before.files.excluded, after.files.excluded):
                yield f"exclusions: {line}"

    if old["tokenizer"] != new["tokenizer"]:
        if before is None or before.model == after.model:
            yield f"the tokenizer of {after.model} has another vocabulary"
        else:
            yield f"model (was {before.model}, now {after.model}), which has another tokenizer"
    yield from described_changes({"data": old["data"]}, {"data": new["data"]})
    has_same_sources = old_sources == new_sources  # Otherwise chats may just have come or gone.
    if has_same_sources and old.get("chat_template") != new.get("chat_template"):
        yield f"{after.model} has another chat template"
    if old["rules"] < new["rules"]:
        yield f"tcrag's rules have changed (was {old['rules']}, {OLDER_RULES}; now {new['rules']})"
    elif old["rules"] > new["rules"]:
        yield f"a newer tcrag packed it (its rules were {old['rules']}, these are {new['rules']})"
    if old.get("readers") != new["readers"]:
        yield "tcrag's readers have changed, and the earlier ones may have changed a dose"
    elif old["ocr"] != new["ocr"]:
        yield f"scanned pages are {'now' if new['ocr'] else 'no longer'} read by OCR"


def _with_files(line: str, source: str, stored: StoredInputs | None) -> str:
    if stored is None or not stored.files.sources.get(source):
        return line
    return f"{line}: {shortened(list(stored.files.sources[source]))}"


def _file_changes(old: Digests, new: Digests) -> Iterator[str]:
    """A file is known by its name, since its folder may have moved."""
    # 1. Leave out the files that are as they were: first in the same place, then anywhere.
    in_place = {file for file in old if old[file] == new.get(file)}
    old_rest = {file: (Path(file).name, old[file]) for file in old if file not in in_place}
    new_rest = {file: (Path(file).name, new[file]) for file in new if file not in in_place}
    old_names = {file: Path(file).name for file in _unpaired(old_rest, new_rest)}
    new_names = {file: Path(file).name for file in _unpaired(new_rest, old_rest)}

    # 2. Of the others, a name that is on both sides is a file that changed.
    added = _unpaired(new_names, old_names)
    removed = _unpaired(old_names, new_names)
    changed = sorted(new_names.keys() - set(added))
    for verb, files in (("added", added), ("removed", removed), ("changed", changed)):
        if files:
            yield f"{verb} {shortened(files)}"


def _unpaired(files: Mapping[str, Hashable], others: Mapping[str, Hashable]) -> list[str]:
    """The files that are left when each of `others` is paired with one of an equal value."""
    partners = Counter(others.values())
    unpaired = []
    # A file with the same path on both sides gets its partner first.
    for file in sorted(files, key=lambda file: file not in others):
        if partners[files[file]]:
            partners[files[file]] -= 1
        else:
            unpaired.append(file)
    return sorted(unpaired)
