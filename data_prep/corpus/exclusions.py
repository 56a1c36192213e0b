"""The benchmarks that a corpus is packed without. They hold until the user clears them.

They are recorded beside the corpus before any packing starts, so that they outlast a build that
is killed at any point. A corpus that came without this record has them in its own files.
"""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from data_prep.corpus.changes import shortened
from data_prep.corpus.stored_inputs import Digests, read_stored_inputs
from data_prep.readers.files import NoSuchPath, exists, find_files
from data_prep.readers.reading import content_digest, content_digests, is_readable
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import Manifest, digest
from tcrag_core.text.given import user_path

_CLEAR = "tcrag prepare PATH --clear-exclusions"


class Exclusions(BaseModel):
    version: Literal[1] = 1
    paths: tuple[str, ...] = ()  # the files, folders and globs that were named, made absolute
    files: Digests = {}  # the files that they stood for, with those that have since gone

    def write(self, out: Path) -> None:
        write_json(_record_path(out), self.model_dump())


def exclusions_digest(files: Digests) -> str:
    return digest(sorted(files.values()))


def earlier_exclusions(out: Path, corpus: Path, manifest: Manifest | None) -> Exclusions:
    """Those recorded for `out`, and those of `corpus`, which was the last to be packed there."""
    recorded = _recorded(out)
    if manifest is None or manifest.inputs.get("excluded") == exclusions_digest({}):
        return recorded or Exclusions()
    if recorded is None:
        return _packed_without(corpus)
    if corpus != out or exclusions_digest(recorded.files) == manifest.inputs.get("excluded"):
        return recorded
    # The record may be newer than the corpus, or the user may have put another corpus here.
    packed = _packed_without(corpus)
    known = set(recorded.files.values())
    others = {file: content for file, content in packed.files.items() if content not in known}
    if not others:
        return recorded
    return Exclusions(paths=(*recorded.paths, *packed.paths), files=others | recorded.files)


def add_exclusions(earlier: Exclusions, given: Sequence[str]) -> tuple[Exclusions, list[Path]]:
    """The earlier exclusions with the given ones, and those of their files that are there now."""
    find_files(given)  # A path that is named now must exist.
    named = [_absolute(path, Path.cwd()) for path in given]
    paths = list(dict.fromkeys([*earlier.paths, *named]))
    found = [path for path in paths if _exists(path)]
    benchmarks = find_files(found)
    present = content_digests(benchmarks)

    # A file that was edited is known by its place, and one that was moved by its content.
    places = {file.resolve() for file in benchmarks}
    contents = set(present.values())
    gone = {
        file: content
        for file, content in earlier.files.items()
        if Path(file).resolve() not in places and content not in contents
    }
    if not gone:
        paths = found

    carried = [path for path in paths if path not in named]
    if carried:
        say(f"carried forward the earlier exclusions: {shortened(carried)} (to clear: {_CLEAR})")
    return Exclusions(paths=tuple(paths), files=present | gone), benchmarks


def check_present(exclusions: Exclusions, benchmarks: Sequence[Path], *, packing: bool) -> None:
    """An excluded file that has gone is needed only when the corpus is packed again."""
    gone = sorted(exclusions.files.keys() - set(map(str, benchmarks)))
    if not gone:
        return
    cause = f"these excluded files are no longer there: {shortened(gone)}"
    remedy = (
        "Put them back, name their new place (make data EXCLUDE=PATH), "
        f"or start the exclusions afresh ({_CLEAR} --exclude BENCHMARK)."
    )
    if packing:
        raise TcragError(f"The corpus has to be packed, but {cause}. {remedy}")
    warn(f"{cause}. The corpus is still without their questions. Before it is repacked: {remedy}")


def _record_path(out: Path) -> Path:
    place = out.resolve()
    return place.with_name(f".{place.name}.exclusions.json")


def _recorded(out: Path) -> Exclusions | None:
    path = _record_path(out)
    if not path.exists():
        return None
    try:
        return Exclusions.model_validate_json(path.read_bytes())
    except ValidationError:
        raise _unknown(f"{path} is damaged, or is from a newer tcrag") from None


def _packed_without(corpus: Path) -> Exclusions:
    stored = read_stored_inputs(corpus)
    if stored is None:
        raise _unknown(f"The inputs.json or recipe.yaml in {corpus} is missing or damaged")
    excluded = stored.files.excluded
    # A relative path starts from a working directory that was not stored. A corpus usually lies
    # under it, so take the folder from which the most files are found as they were.
    folders = [Path.cwd(), *corpus.resolve().parents]
    start = max(folders, key=lambda folder: _found_from(folder, excluded))
    return Exclusions(
        paths=tuple(_absolute(path, start) for path in stored.exclude),
        files={str(start / file): content for file, content in excluded.items()},
    )


def _found_from(folder: Path, files: Digests) -> tuple[int, int]:
    """How many of the files are unchanged, and how many are there at all."""
    there = [file for file in files if is_readable(folder / file)]
    unchanged = [file for file in there if content_digest(folder / file) == files[file]]
    return len(unchanged), len(there)


def _unknown(cause: str) -> TcragError:
    return TcragError(
        f"{cause}, so the earlier exclusions are unknown. "
        f"Name them all again: {_CLEAR} --exclude BENCHMARK."
    )


def _absolute(given: str, start: Path) -> str:
    path = start / user_path(given)
    if exists(path):
        # A link keeps its own name, which tells the type of the file.
        return str(path.parent.resolve() / path.name)
    return str(Path(glob.escape(str(start))) / user_path(given))


def _exists(path: str) -> bool:
    try:
        find_files([path])
    except NoSuchPath:
        return False
    return True
