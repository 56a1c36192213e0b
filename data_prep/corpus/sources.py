"""Which files belong to which source of the recipe."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from configs.schema import DataSettings, SourceSettings
from data_prep.readers.archives import is_archive
from data_prep.readers.files import exists, file_stem, find_files
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.atomic import new_file
from tcrag_core.text.given import user_path, well_formed

SHARES_FILE = "shares.json"  # A work folder has this once its files depend on the shares.
REWRITES_SUFFIX = "_rewrites"
_MAX_UNNAMED = 50  # A path with more subfolders than this is one source.


@dataclass(frozen=True)
class Source:
    name: str
    settings: SourceSettings
    files: tuple[Path, ...]


class _NamedFile(NamedTuple):
    source: str
    path: Path


def find_sources(
    paths: Sequence[str | Path],
    data: DataSettings,
    *,
    skipped: Sequence[Path],
    hub: Path,
    rewrites: Path,
) -> list[Source]:
    """The recipe's own sources, then the files of `paths`, by the folder that each lies in.

    Files under `skipped` are left out, and hub data sets are saved into `hub`. What lies in
    `rewrites`/NAME becomes the source NAME_rewrites, if there is a source NAME.
    """
    # 1. Give each file to the first source that names it, whichever link it is reached by.
    owners: dict[Path, _NamedFile] = {}
    for name, settings in data.sources.items():
        for file in [*find_files(settings.paths), *_download(settings, hub)]:
            owners.setdefault(file.resolve(), _NamedFile(name, file))
    skipped_places = [folder.resolve() for folder in (*skipped, rewrites)]
    for given in paths:
        for named in _named_files(given, data):
            place = named.path.resolve()
            if not any(place.is_relative_to(folder) for folder in skipped_places):
                owners.setdefault(place, named)

    # 2. Group the files, and add the rewrites. If some of the recipe's sources have files, the
    # others should too.
    grouped: dict[str, list[Path]] = {}
    for named in owners.values():
        grouped.setdefault(named.source, []).append(named.path)
    settings_of = dict(data.sources)
    for name in list(grouped):
        files = [file for file in rewrites_of(name, rewrites) if file.resolve() not in owners]
        if files:
            rewrites_name = name + REWRITES_SUFFIX
            settings_of[rewrites_name] = _rewrite_settings(rewrites_name, data, grouped)
            grouped.setdefault(rewrites_name, []).extend(files)
            say(f"the model-written rewrites in {rewrites / name} are the source {rewrites_name}")
    filled = data.sources.keys() & grouped.keys()
    empty = data.sources.keys() - grouped.keys()
    if filled and empty:
        warn(f"these sources of the recipe have no files: {', '.join(sorted(empty))}")

    # 3. Give each source its settings.
    sources = []
    for name, files in sorted(grouped.items()):
        settings = settings_of.get(name, SourceSettings())
        if settings.kind not in ("chat", "rewrite"):  # data.columns is for documents.
            settings = settings.model_copy(update={"columns": settings.columns or data.columns})
        sources.append(Source(well_formed(name), settings, tuple(sorted(files))))
    return sources


def shares_of(sources: Sequence[Source]) -> list[float | None]:
    return [source.settings.share for source in sources]


def warn_of_stray_rewrites(sources: Sequence[Source], rewrites: Path) -> None:
    taken = {
        file.resolve()
        for source in sources
        if source.settings.kind == "rewrite"
        for file in source.files
    }
    for folder in sorted(rewrites.glob("*/")):
        if any(file.resolve() not in taken for file in rewrites_of(folder.name, rewrites)):
            warn(f"{folder} is left out: the corpus has no source {folder.name} that it rewrites")


def rewrites_of(name: str, rewrites: Path) -> list[Path]:
    """A file that is still being written is hidden, and has another suffix."""
    return sorted((rewrites / name).glob("[!.]*.jsonl"))


def _rewrite_settings(name: str, data: DataSettings, filled: Collection[str]) -> SourceSettings:
    settings = data.sources.get(name, SourceSettings())
    if name in filled and settings.kind != "rewrite":
        raise TcragError(
            f"The source {name} has files of its own, but that name is needed for the rewrites. "
            f"Rename it, or set data.sources.{name}.kind=rewrite if they are rewrites too."
        )
    return settings.model_copy(update={"kind": "rewrite"})


def _named_files(given: str | Path, data: DataSettings) -> list[_NamedFile]:
    """The files of one path or glob, each with the name of its source."""
    root = user_path(given)
    files = find_files([given])
    names = [_source_name(root, file, data) for file in files]
    unnamed = set(names) - data.sources.keys()
    root_name = _folder_name(root.resolve()) if len(unnamed) > _MAX_UNNAMED else ""
    if root_name:
        names = [root_name if name in unnamed else name for name in names]
    return [_NamedFile(name, file) for name, file in zip(names, files, strict=True)]


def _source_name(root: Path, file: Path, data: DataSettings) -> str:
    """The recipe's source that the file or its folder is named after, or else a name of its own."""
    if root.is_dir() or (is_archive(root) and file.is_relative_to(root)):
        root_name = _folder_name(root.resolve())
        folders = [_folder_name(Path(part)) for part in file.relative_to(root).parts[:-1]]
        if is_archive(root) and folders[:1] == [root_name]:  # corpus.zip often holds corpus/.
            folders = folders[1:]
        if folders:
            default = folders[0]
            candidates = [root_name, default]
        else:
            default = root_name
            candidates = [default, file_stem(file)]
    else:
        folder_name = _folder_name(file.resolve().parent)
        is_glob = not exists(root)
        default = folder_name if is_glob else file_stem(file)
        candidates = [file_stem(file), folder_name]

    known = {name.casefold().replace("-", "_"): name for name in data.sources}
    for candidate in candidates:
        spelling = candidate.casefold().replace("-", "_").replace(" ", "_")
        if spelling in known:
            return known[spelling]
    return default


def _folder_name(folder: Path) -> str:
    """`exams` for both exams/ and exams.zip."""
    return folder.stem if is_archive(folder) else folder.name


def _download(settings: SourceSettings, hub: Path) -> list[Path]:
    if not settings.dataset:
        return []
    import datasets

    say(f"loading the data set {settings.dataset}", "dim")
    try:
        rows = datasets.load_dataset(
            settings.dataset, settings.subset, split=settings.split, revision=settings.revision
        )
    except Exception as error:  # The library raises its hub client's errors and its own.
        raise TcragError(
            f"The data set {settings.dataset} could not be loaded ({first_line(error)}). "
            "Check its name, subset and split, or download it and give its files as paths."
        ) from error
    path = hub / rows._fingerprint / f"{Path(settings.dataset).name}.parquet"
    if not path.exists():
        with new_file(path) as partial:
            rows.to_parquet(partial)
    return [path]
