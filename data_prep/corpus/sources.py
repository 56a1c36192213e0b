"""Which files belong to which source of the recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from configs.schema import DataSettings, SourceSettings
from data_prep.readers.files import file_stem, find_files
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.atomic import new_file
from tcrag_core.text.given import user_path, well_formed

_MAX_UNNAMED = 50  # a path with more subfolders than this is one source


@dataclass(frozen=True)
class Source:
    name: str
    settings: SourceSettings
    files: tuple[Path, ...]


def find_sources(
    paths: Sequence[str | Path], data: DataSettings, skipped: Sequence[Path], hub: Path
) -> list[Source]:
    """The recipe's own sources, then the files of `paths`, by the folder that each lies in.

    Files under `skipped` are left out, and hub data sets are saved into `hub`.
    """
    owners: dict[Path, tuple[str, Path]] = {}
    for name, settings in data.sources.items():
        for file in [*find_files(settings.paths), *_download(settings, hub)]:
            owners.setdefault(file.resolve(), (name, file))
    for given in paths:
        root, files = user_path(given), find_files([given])
        names = [_name(root, file, data) for file in files]
        whole = root.resolve().name if len(set(names) - data.sources.keys()) > _MAX_UNNAMED else ""
        for name, file in zip(names, files, strict=True):
            if not any(file.resolve().is_relative_to(folder.resolve()) for folder in skipped):
                owners.setdefault(
                    file.resolve(), (name if name in data.sources else whole or name, file)
                )
    grouped: dict[str, list[Path]] = {}
    for name, file in owners.values():
        grouped.setdefault(name, []).append(file)
    if grouped.keys() & data.sources.keys() and (empty := data.sources.keys() - grouped.keys()):
        warn(f"these sources of the recipe have no files: {', '.join(sorted(empty))}")
    sources = []
    for name, files in sorted(grouped.items()):
        settings = data.sources.get(name, SourceSettings())
        settings = settings.model_copy(update={"columns": settings.columns or data.columns})
        sources.append(Source(well_formed(name), settings, tuple(sorted(files))))
    return sources


def _name(root: Path, file: Path, data: DataSettings) -> str:
    """A source of the recipe, if the path or a subfolder of it is named after one."""
    if root.is_dir():
        first, *deeper = file.relative_to(root).parts
        names = [root.resolve().name, first if deeper else file_stem(file)]
        default = first if deeper else names[0]
    else:
        names = [file_stem(file), file.resolve().parent.name]
        default = names[0] if root.exists() else names[1]  # a glob's files are one source
    known = {name.casefold().replace("-", "_"): name for name in data.sources}
    spelled = (name.casefold().replace("-", "_").replace(" ", "_") for name in names)
    return next((known[name] for name in spelled if name in known), default)


def _download(settings: SourceSettings, hub: Path) -> list[Path]:
    if not settings.dataset:
        return []
    import datasets

    say(f"loading the data set {settings.dataset}", "dim")
    try:
        rows = datasets.load_dataset(
            settings.dataset, settings.subset, split=settings.split, revision=settings.revision
        )
    except Exception as error:  # the library raises its hub client's errors and its own
        raise TcragError(
            f"The data set {settings.dataset} could not be loaded ({first_line(error)}). "
            "Check its name, subset and split, or download it and give its files as paths."
        ) from error
    path = hub / rows._fingerprint / f"{Path(settings.dataset).name}.parquet"
    if not path.exists():
        with new_file(path) as partial:
            rows.to_parquet(partial)
    return [path]
