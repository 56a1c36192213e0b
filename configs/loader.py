"""Read a recipe: a shipped name or a YAML file, what it extends, then overrides."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from configs.schema import KeySettings, McpServerSettings, Recipe, SourceSettings
from tcrag_core.errors import TcragError
from tcrag_core.storage.atomic import write_text
from tcrag_core.text.given import user_path

_SHIPPED = Path(__file__).parent
# Users may keep recipes of their own in that folder too, so ours are listed by name.
_RELEASED = {
    (_SHIPPED / f"{name}.yaml").resolve() for name in ("qwen32b", "qwen32b-full", "laptop", "demo")
}
_MAX_BYTES = 1 << 20
_MAX_EXTENDS = 10
_MAX_PROBLEMS = 10  # in one message
_YAML_ERRORS = (yaml.YAMLError, ValueError, RecursionError)
_NAMED_BY_THE_USER: dict[tuple[int | str, ...], type[BaseModel]] = {
    ("data", "sources"): SourceSettings,
    ("tools", "mcp"): McpServerSettings,
    ("service", "keys"): KeySettings,
}


class _StrictLoader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would ignore a setting silently."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} sets {key.value} again")
            seen.add(key.value)
        return super().construct_mapping(node, deep)


# No setting is a date, but a folder may be named like one.
_StrictLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def load_recipe(recipe: str | Path = "qwen32b", overrides: Iterable[str] = ()) -> Recipe:
    """Read a recipe and what it extends, and apply overrides to it.

    Args:
        recipe: The name of a shipped recipe, or the path of a YAML file.
        overrides: Settings to change, each written as `section.key=value`.

    Raises:
        TcragError: The file cannot be read, or a setting is unknown or has a wrong value.
    """
    settings = _settings(recipe, overrides, shipped_too=True)
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        problems = [
            _explain(problem["type"], problem["loc"], problem["msg"])
            for problem in error.errors()[:_MAX_PROBLEMS]
        ]
        raise TcragError(f"Recipe {recipe}: {'; '.join(problems)}") from None


def given_settings(recipe: str | Path, overrides: Iterable[str] = ()) -> set[str]:
    """The dotted names of what the user's own files and overrides set."""
    return set(_dotted_names(_settings(recipe, overrides, shipped_too=False)))


def save_recipe(recipe: Recipe, folder: Path) -> None:
    """Write every setting of `recipe` to `recipe.yaml` in `folder`. `load_recipe` reads it."""
    settings = recipe.model_dump(mode="json")
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    write_text(folder / "recipe.yaml", text)


def _settings(recipe: str | Path, overrides: Iterable[str], *, shipped_too: bool) -> dict[str, Any]:
    """What the recipe's files and the overrides say, before any of it is checked."""
    path = _locate(str(recipe), beside=Path())
    settings = _read(path, depth=0, shipped_too=shipped_too)
    for override in overrides:
        settings = _merge(settings, _parse_override(override))
    return settings


def _dotted_names(settings: dict[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            for inner in _dotted_names(value):
                yield f"{key}.{inner}"
        else:
            yield key


def _locate(name: str, beside: Path) -> Path:
    shipped = {path.stem: path for path in _SHIPPED.glob("*.yaml")}
    path = shipped.get(name, beside / user_path(name))
    if not path.is_file():
        raise TcragError(
            f"There is no recipe {name}. Give a YAML file or one of: {', '.join(sorted(shipped))}."
        )
    return path


def _read(path: Path, depth: int, *, shipped_too: bool) -> dict[str, Any]:
    """A file's settings, laid over those of the recipe that it extends."""
    if not shipped_too and path.resolve() in _RELEASED:
        return {}
    if depth > _MAX_EXTENDS:
        raise TcragError(f"{path}: recipes extend each other in a circle, or over 10 deep.")
    settings = _parse_file(path)
    if depth == 0:
        settings.setdefault("run_dir", f"runs/{path.stem}")
    parent = settings.pop("extends", None)
    if not parent:
        return settings
    parent_path = _locate(str(parent), beside=path.parent)
    inherited = _read(parent_path, depth + 1, shipped_too=shipped_too)
    return _merge(inherited, settings)


def _parse_file(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise TcragError(f"{path} is over 1 MiB, too large for a recipe.")
    try:
        with path.open("rb") as file:
            settings = yaml.load(file, _StrictLoader)
    except _YAML_ERRORS as error:
        raise TcragError(f"{path} is not valid YAML in UTF-8 or UTF-16: {error}") from None
    if not isinstance(settings, dict):
        raise TcragError(f"{path} must hold `key: value` settings, such as `extends: laptop`.")
    return settings


def _parse_override(override: str) -> dict[str, Any]:
    """`agent.sigma=2` becomes {"agent": {"sigma": 2}}. A value that is not YAML stays text."""
    key, equals, text = override.partition("=")
    if not equals:
        raise TcragError(f"{override!r} is not a setting. Write section.key=value.")
    try:
        value = yaml.load(text, _StrictLoader)
    except _YAML_ERRORS:
        value = text
    *sections, name = key.strip().split(".")
    settings = {name: value}
    for section in reversed(sections):
        settings = {section: settings}
    return settings


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merge(base[key], value)
        else:
            merged[key] = value
    return merged


def _explain(kind: str, location: Sequence[int | str], message: str) -> str:
    """One of pydantic's errors in our words. An unknown setting gets a suggestion."""
    key = ".".join(map(str, location))
    if kind != "extra_forbidden":
        return f"{key}: {message}"
    known = _names_known_at(location)
    # A right name in the wrong section is a likelier mistake than a misspelling.
    in_other_sections = [name for name in known if name.rpartition(".")[2] == location[-1]]
    nearest = get_close_matches(key.lower(), in_other_sections or known, n=1, cutoff=0)
    return f"unknown setting {key}. Did you mean {nearest[0]}?"


def _names_known_at(location: Sequence[int | str]) -> list[str]:
    """The settings of a section that the user has named are not among the recipe's names."""
    section = _NAMED_BY_THE_USER.get(tuple(location[:2]))
    if section is None or len(location) <= 3:
        return setting_names(Recipe)
    prefix = ".".join(map(str, location[:3]))
    return [f"{prefix}.{name}" for name in setting_names(section)]


def setting_names(section: type[BaseModel]) -> list[str]:
    """The dotted name of every section and setting."""
    names = []
    for name, field in section.model_fields.items():
        names.append(name)
        # A section may stand inside another type, as in `Columns | None`.
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                names += [f"{name}.{inner}" for inner in setting_names(kind)]
    return names
