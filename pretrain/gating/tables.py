"""The gate's figures as a table, for the model card and the terminal."""

from typing import Any

from pretrain.gating.changes import FIGURES, Share
from tcrag_core.output.tables import Table

_LANGUAGES = {"en": "in English", "zh": "in Chinese"}


def gate_table(figures: dict[str, Any], base_label: str = "Base model") -> Table:
    """`figures` are those of `pretrain.gate.summary`."""
    rows = []
    for figure in FIGURES:
        if figure.key in figures:
            rows.append(_row(figure.heading, figures[figure.key]))
        for language, where in _LANGUAGES.items():
            key = f"{figure.key}/{language}"
            if key in figures:
                rows.append(_row(f"{figure.heading}, {where}", figures[key]))
    title = "In percent, with 95% intervals. The change is measured in pairs, on the same n items."
    return Table(title, ["Figure", "n", base_label, "This model", "Change"], rows)


def _row(heading: str, change: dict[str, Any]) -> list[str]:
    return [
        heading,
        f"{change['items']:,}",
        Share(**change["before"]).text(),
        Share(**change["after"]).text(),
        Share(**change["difference"]).text(sign="+"),
    ]
