"""The cost of an answer in one run, or in two with the paired difference."""

from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.round_trips.answering import Row
from tcrag_core.errors import TcragError
from tcrag_core.intervals import bootstrap, ratio_interval

_COSTS = ("requests", "round_trips", "prefilled_tokens", "generated_tokens", "seconds", "steps")


def report(runs: Mapping[str, Sequence[Row]]) -> str:
    """A Markdown table of the means for an answer, with 95% intervals over the questions."""
    shared = set.intersection(*({row.id for row in rows} for rows in runs.values()))
    if not shared:
        raise TcragError(f"The runs {' and '.join(runs)} have no question in common.")
    paired = []
    for rows in runs.values():
        paired.append(sorted((row for row in rows if row.id in shared), key=lambda row: row.id))

    heads = [f"For an answer (n = {len(shared)})", *runs]
    if len(runs) == 2:
        heads.append("Change")
    table = [heads, ["---"] * len(heads)]
    for figure in (*_COSTS, "f1"):
        columns = [np.array([getattr(row, figure) for row in rows]) for rows in paired]
        cells = [figure, *map(_mean, columns)]
        if len(columns) == 2:
            before, after = columns
            cells.append(_mean(after - before) if figure == "f1" else _change(before, after))
        table.append(cells)
    lines = [f"| {' | '.join(cells)} |" for cells in table]
    lines += [_repairs(name, rows) for name, rows in zip(runs, paired, strict=True)]
    return "\n".join(lines)


def _mean(values: np.ndarray) -> str:
    low, high = bootstrap(values)
    return f"{values.mean():.2f} ({low:.2f} to {high:.2f})"


def _change(before: np.ndarray, after: np.ndarray) -> str:
    low, high = ratio_interval(after, before)
    return f"{after.sum() / before.sum() - 1:+.1%} ({low - 1:+.1%} to {high - 1:+.1%})"


def _repairs(name: str, rows: Sequence[Row]) -> str:
    repaired = [row.malformed for row in rows]
    steps = [row.steps for row in rows]
    low, high = ratio_interval(repaired, steps)
    share = f"{sum(repaired) / sum(steps):.0%} ({low:.0%} to {high:.0%})"
    return f"\n{name}: {sum(repaired)} of {sum(steps)} steps needed a repair, {share}."
