"""Prompts from a folder with `en.yaml` and `zh.yaml`. An undefined variable is an error."""

from functools import cache
from pathlib import Path

import yaml
from jinja2 import Environment, StrictUndefined, Template

from knowledge.labels import edition_label
from tcrag_core.text.language import Language, language_of


class Templates:
    def __init__(self, folder: Path, question: str, language: Language | None = None) -> None:
        """In the language of the question, unless another is given."""
        self.language = language or language_of(question)
        self._templates = _compiled(folder / f"{self.language}.yaml")

    def __call__(self, name: str, **values: object) -> str:
        return self._templates[name].render(values).strip()


@cache
def _compiled(path: Path) -> dict[str, Template]:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True)
    environment.globals["edition_label"] = edition_label
    sources = yaml.safe_load(path.read_text(encoding="utf-8"))
    templates = {name: environment.from_string(source) for name, source in sources.items()}
    for template in templates.values():
        template.globals = dict(template.globals)  # Copying a ChainMap took longer than rendering.
    return templates
