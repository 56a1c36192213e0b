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


class _Data(BaseModel):
    exclude: tuple[str, ...]


class _Recipe(BaseModel):
    """The part of recipe.yaml that is needed here. Its other settings may be out of date."""

    model: str
    data: _Data


@dataclass(frozen=True)
class StoredInputs:
    files: InputFiles
    model: str
    exclude: tuple[str, ...]


def read_stored_inputs(folder: Path) -> StoredInputs | None:
    """None if its inputs.json or recipe.yaml is missing or damaged."""
    try:
        files = InputFiles.model_validate_json((folder / "inputs.json").read_bytes())
        recipe = _Recipe.model_validate(yaml.safe_load((folder / "recipe.yaml").read_bytes()))
    except (FileNotFoundError, ValidationError, yaml.YAMLError):
        return None
    return StoredInputs(files=files, model=recipe.model, exclude=recipe.data.exclude)
