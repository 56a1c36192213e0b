"""A prompt that a baseline keeps in its own file."""

from jinja2 import Environment, StrictUndefined

_JINJA = Environment(undefined=StrictUndefined, trim_blocks=True)


class PromptText:
    """A Jinja template in English and in Chinese. An undefined variable is an error."""

    def __init__(self, *, en: str, zh: str) -> None:
        self._templates = {"en": _JINJA.from_string(en), "zh": _JINJA.from_string(zh)}

    def render(self, language: str, **values: object) -> str:
        return self._templates[language].render(values).strip()
