"""The rows of the packed corpus that a run uses."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.compute
from datasets import Dataset, load_from_disk

_COLUMNS = ["input_ids", "lengths", "sources"]


def corpus_rows(corpus: Path, split: str, limit: int | None) -> Dataset:
    """The first rows, up to `limit` tokens but at least one row.

    Held-out rows are taken from each source in turn, so that a small limit still covers them all.
    """
    dataset = load_from_disk(str(corpus))[split].select_columns(_COLUMNS)
    if limit is None:
        return dataset
    order = np.arange(len(dataset))
    if split == "validation":
        first_sources = [sources[0] for sources in dataset["sources"]]
        order = np.argsort(_turns(first_sources), kind="stable")
    lengths = pyarrow.compute.list_value_length(dataset.data.column("input_ids")).to_numpy()
    rows_that_fit = int(np.searchsorted(lengths[order].cumsum(), limit, side="right"))
    return dataset.select(order[: max(1, rows_that_fit)])


def sources_left_out(corpus: Path, limit: int) -> list[str]:
    """The sources that have training rows, but none within the first `limit` tokens."""
    held = _sources_in(corpus_rows(corpus, "train", limit=None))
    used = _sources_in(corpus_rows(corpus, "train", limit))
    names = list(source_kinds(corpus))
    return [names[number] for number in sorted(held - used)]


def _sources_in(rows: Dataset) -> set[int]:
    of_each_row = rows.with_format("arrow")[:]["sources"]
    numbers = pyarrow.compute.list_flatten(of_each_row)
    return set(numbers.unique().to_pylist())


def source_kinds(corpus: Path) -> dict[str, str]:
    """Each source's name and kind, in the order by which the rows number them."""
    report = json.loads((corpus / "report.json").read_bytes())
    return {name: source["kind"] for name, source in report["sources"].items()}


def _turns(sources: list[int]) -> list[int]:
    """For each row, how many rows of the same source came before it."""
    seen: Counter[int] = Counter()
    turns = []
    for source in sources:
        turns.append(seen[source])
        seen[source] += 1
    return turns
