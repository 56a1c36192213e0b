"""AUROC with intervals, and a log that lets a long measurement resume."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.monitors import auroc
from tcrag_core.output.progress import track

Measured = dict[str, Any]
_DRAWS = 2000


def resumable(
    log: Path, items: Mapping[str, Any], measure: Callable[[Any], Measured]
) -> list[Measured]:
    """Measure each item that `log` does not hold yet. Delete the log when the code has changed."""
    log.parent.mkdir(parents=True, exist_ok=True)
    lines = log.read_text().splitlines() if log.exists() else []
    done = {row["key"]: row for row in map(json.loads, lines)}
    missing = [key for key in items if key not in done]
    for key in track(missing, log.stem, len(missing)):
        done[key] = {"key": key} | measure(items[key])
        with log.open("a") as file:
            file.write(json.dumps(done[key]) + "\n")
    return [done[key] for key in items]


def auroc_cell(rows: Sequence[Measured], name: str, minus: str = "", label: str = "right") -> str:
    """Lower values are better. Rows of one `group` are drawn together, and a gain is paired."""
    right = np.array([row[label] for row in rows])
    values = np.array([row[name] for row in rows])
    others = np.array([row[minus] for row in rows]) if minus else None

    def figure(drawn: Any) -> float:
        own = auroc(values[drawn], right[drawn])
        return own if others is None else own - auroc(others[drawn], right[drawn])

    names = np.array([row["group"] for row in rows])
    groups = [np.flatnonzero(names == each) for each in dict.fromkeys(names)]
    picks = np.random.default_rng(0).integers(len(groups), size=(_DRAWS, len(groups)))
    draws = [figure(np.concatenate([groups[index] for index in pick])) for pick in picks]
    low, high = np.nanquantile(draws, [0.025, 0.975])
    sign = "+" if minus else ""
    return f"{figure(slice(None)):{sign}.2f} ({low:{sign}.2f} to {high:{sign}.2f})"
