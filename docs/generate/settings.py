"""The page of settings, from the fields of `configs.schema` and the docstrings under them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from configs import Recipe, load_recipe
from configs.schema import Section, TrainSettings
from docs.generate.markdown import described, document, item, link_to_heading
from docs.generate.source import definitions_in_class
from docs.generate.variables import ENVIRONMENT, variables_table

_INTRODUCTION = """
# Settings

This page lists every setting, with its type and its default. Settings stand in a recipe, which is \
one YAML file. Your own recipe usually extends a shipped one, and changes a few values:

```yaml
extends: qwen32b
data:
  paths: [corpus/]
pretrain:
  learning_rate: 5.0e-5
```

`--recipe` takes such a file, or a shipped name: `qwen32b`, `qwen32b-full`, `laptop` or `demo`. \
Add `section.key=value` to a command to override one setting. With make, use `RECIPE=` and `SET=`:

```sh
tcrag plan --recipe laptop pretrain.epochs=2
make plan RECIPE=laptop SET="pretrain.epochs=2"
```

An unknown or repeated key is an error. Relative paths start at the working directory. A list of \
strings may also be given as one string. Each training output holds the `recipe.yaml` that it was \
made with, with every value filled in.

The default is what a recipe gets if it extends no other. Where \
[`qwen32b`](../configs/qwen32b.yaml) or [`laptop`](../configs/laptop.yaml) has another value, that \
is shown too.
"""
_OTHER_VARIABLES = """
Requests follow `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`; see \
[Proxies](engines.md#proxies). The libraries that tcrag uses read their own variables too, such as \
`HF_HOME`, `RAY_ADDRESS` and those of OpenTelemetry.
"""
_SHOWN_RECIPES = ("qwen32b", "laptop")
_TRAINING_STAGES = ("pretrain", "draft")
_REQUIRED = "Required if its section is given."
_TYPES = {
    "boolean": "boolean",
    "integer": "integer",
    "number": "number",
    "string": "string",
    "array": "list of strings",
    "object": "mapping",
    "null": "`null`",
}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}

Shipped = dict[str, dict[str, Any]]  # By recipe, these are its values for one section.


@dataclass(frozen=True)
class Setting:
    name: str
    type: str
    values: str
    description: str

    @property
    def head(self) -> str:
        return f"**`{self.name}`** ({self.type}). {self.values}"


def page() -> str:
    shipped = {name: load_recipe(name).model_dump(mode="json") for name in _SHOWN_RECIPES}
    everything = list(settings_of(Recipe, "", shipped))
    top_level = [each for each in everything if "." not in each.name]
    parts = {"The run": [_listed(top_level)]}
    shared = _shared_by_the_stages(everything)
    shared_names = {each.name for pair in shared for each in pair}
    for name in Recipe.model_fields:
        section = _section_at(Recipe, name)
        if section is None:
            continue
        if name == _TRAINING_STAGES[0]:
            about = described("TrainSettings", TrainSettings.__doc__)
            parts["`pretrain` and `draft`"] = [about, "\n".join(map(_entry, shared))]
        inside = [each for each in everything if each.name.startswith(f"{name}.")]
        own = [each for each in inside if each.name not in shared_names]
        parts[f"`{name}`"] = [described(section.__name__, section.__doc__), _listed(own)]
    parts["Environment variables"] = [variables_table(ENVIRONMENT), _OTHER_VARIABLES]

    blocks = [_INTRODUCTION, " · ".join(link_to_heading(heading, heading) for heading in parts)]
    for heading, part in parts.items():
        blocks += [f"## {heading}", *part]
    return document(blocks)


def settings_of(section: type[Section], prefix: str, shipped: Shipped) -> Iterator[Setting]:
    """Each setting of the section, followed by those inside it."""
    schemas = section.model_json_schema()["properties"]
    definitions = definitions_in_class(section)
    for key, field in section.model_fields.items():
        name = prefix + key
        inner = _section_at(section, key)
        is_top_level_section = inner is not None and not prefix
        own_values = {recipe: values[key] for recipe, values in shipped.items() if key in values}

        if not is_top_level_section:  # Such a section gets a heading instead.
            default = field.get_default(call_default_factory=True)
            yield Setting(
                name=name,
                type=_type_of(schemas[key]),
                values=_REQUIRED if field.is_required() else _values(default, own_values),
                description=described(f"The setting {name}", definitions[key].docstring),
            )

        if inner is None:
            continue
        if get_origin(field.annotation) is dict:
            yield from settings_of(inner, f"{name}.NAME.", {})
        else:
            present = {recipe: values for recipe, values in own_values.items() if values}
            yield from settings_of(inner, f"{name}.", present)


def _section_at(section: type[Section], key: str) -> type[Section] | None:
    """A section may stand inside another type, as in `Columns | None` or a dict of sources."""
    annotation = section.model_fields[key].annotation
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, Section):
            return kind
    return None


def _shared_by_the_stages(settings: list[Setting]) -> list[list[Setting]]:
    by_name = {setting.name: setting for setting in settings}
    pairs = []
    for key in TrainSettings.model_fields:
        pairs.append([by_name[f"{stage}.{key}"] for stage in _TRAINING_STAGES])
    return pairs


def _listed(settings: list[Setting]) -> str:
    return "\n".join(_entry([setting]) for setting in settings)


def _entry(settings: list[Setting]) -> str:
    """One list item, for one setting or for several with the same meaning."""
    heads = "".join(f"{setting.head.strip()}<br>\n" for setting in settings)
    return item(heads, settings[0].description)


def _type_of(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return "section"
    if "anyOf" in schema:
        return ", or ".join(_type_of(option) for option in schema["anyOf"])
    if "enum" in schema:
        *others, last = [_as_yaml(choice) for choice in schema["enum"]]
        return f"{', '.join(others)} or {last}"
    if schema.get("format") == "path":
        return "path"
    bounds = [f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema]
    return f"{_TYPES[schema['type']]} {' and '.join(bounds)}".strip()


def _values(default: Any, shipped: dict[str, Any]) -> str:
    if isinstance(default, Section):
        return ""
    sentences = [f"Default: {_as_yaml(default)}."]
    for recipe, value in shipped.items():
        if _as_yaml(value) != _as_yaml(default):
            sentences.append(f"In {recipe}: {_as_yaml(value)}.")
    return " ".join(sentences)


def _as_yaml(value: Any) -> str:
    """The value as a user would write it. Of a mapping only the names are shown."""
    if isinstance(value, dict) and value:
        return ", ".join(f"`{name}`" for name in value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    written = json.dumps(value, default=str)
    needs_quotes = written == '""' or ":" in written
    if not needs_quotes:
        written = written.strip('"')
    return f"`{written}`"
