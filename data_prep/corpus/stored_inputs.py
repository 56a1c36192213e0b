"""What a stored corpus says about the files and the recipe that it was packed from."""

from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from tcrag_core.storage.atomic import write_json

Digests = dict[str, str]  # the content digest of each file, by its path


class InputFiles(BaseModel):
    """The content of inputs.json."""

    sources: dict[str, Digests]
    excluded: Digests

    def write(self, folder: Path) -> None:
        write_json(folder / "inputs.json", self.model_dump())


class _Source(BaseModel):
    paths: tuple[str, ...] = ()
    dataset: str | None = None


class _Data(BaseModel):
    exclude: tuple[str, ...]
    paths: tuple[str, ...] = ()
    sources: dict[str, _Source] = {}


class _Recipe(BaseModel):
    """The part of recipe.yaml that is needed here. Its other settings may be out of date."""

    model: str
    data: _Data


@dataclass(frozen=True)
class StoredInputs:
    files: InputFiles
    model: str
    exclude: tuple[str, ...]
    given_sources: tuple[str, ...] = ()  # Its recipe names no files for these.


def read_stored_inputs(folder: Path) -> StoredInputs | None:
    """None if its inputs.json or recipe.yaml is missing or damaged."""
    try:
        files = InputFiles.model_validate_json((folder / "inputs.json").read_bytes())
        recipe = _Recipe.model_validate(yaml.safe_load((folder / "recipe.yaml").read_bytes()))
    except (FileNotFoundError, ValidationError, yaml.YAMLError):
        return None
    data = recipe.data
    named = {name for name, source in data.sources.items() if source.paths or source.dataset}
    given = () if data.paths else tuple(name for name in files.sources if name not in named)
    return StoredInputs(files=files, model=recipe.model, exclude=data.exclude, given_sources=given)
