"""The descriptions of the Make variables and the environment variables."""

from pathlib import Path

import yaml

from docs.generate.markdown import described, table

_FILE = Path(__file__).with_suffix(".yaml")
_DESCRIPTIONS: dict[str, dict[str, str]] = yaml.safe_load(_FILE.read_text(encoding="utf-8"))
MAKE = _DESCRIPTIONS["make"]
ENVIRONMENT = _DESCRIPTIONS["environment"]


def variables_table(descriptions: dict[str, str]) -> str:
    rows = [(f"`{name}`", described(name, text)) for name, text in descriptions.items()]
    return table(("Variable", "Meaning"), rows)
