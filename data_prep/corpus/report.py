"""What went in, what each step dropped and what came out, by source."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_prep.corpus.mix import mix_table
from data_prep.corpus.packing.splits import Group
from data_prep.corpus.sources import Source
from data_prep.corpus.workspace import Shard, Workspace
from tcrag_core.output.pages import render
from tcrag_core.storage.atomic import write_json, write_text

SAMPLES = 3  # The report shows this many documents for each source and reason.
_TOTALS = (
    "documents_in",
    "documents_out",
    "bytes_in",
    "bytes_out",
    "tokens",
    "train_tokens",
    "validation_tokens",
    "predicted_tokens",
    "shortened_chats",
    "unlinked_rewrites",
)
_TALLIES = ("dropped", "masked")  # These are counted by reason, and by kind of identifier.


def summarise(
    work: Workspace,
    sources: Sequence[Source],
    shards: Sequence[Shard],
    groups: Sequence[Group],
    sequence_length: int,
) -> dict[str, Any]:
    # 1. Add up the figures of each source's shards.
    entries = [_empty_entry(source) for source in sources]
    for shard in shards:
        _add_shard(entries[shard.source], work, shard)

    # 2. Add the tokens that were packed for each source.
    sequences = 0
    for group in groups:
        packed = work.read_json(f"packed/{group.path}.json")
        sequences += packed["sequences"]
        for source_number, tokens in enumerate(packed["tokens"]):
            entries[source_number][f"{group.split}_tokens"] += tokens
        if group.split == "train":
            for source_number, tokens in enumerate(packed["predicted"]):
                entries[source_number]["predicted_tokens"] += tokens

    # 3. Add up the sources.
    report: dict[str, Any] = {}
    for name in _TOTALS:
        report[name] = sum(entry[name] for entry in entries)
    for name in _TALLIES:
        tally: Counter[str] = Counter()
        for entry in entries:
            tally += entry[name]
        report[name] = dict(sorted(tally.items()))
    packed_tokens = report["train_tokens"] + report["validation_tokens"]
    report["sequences"] = sequences
    report["padding_fraction"] = 1 - packed_tokens / (sequences * sequence_length)
    for entry in entries:
        distinct_tokens = entry["tokens"] - entry["validation_tokens"]
        entry["share"] = entry["train_tokens"] / report["train_tokens"]
        entry["repeats"] = entry["train_tokens"] / max(distinct_tokens, 1)
    report["sources"] = {source.name: entry for source, entry in zip(sources, entries, strict=True)}
    return report


def choose_samples(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """For each reason, the rows with the lowest ids. Ids are hashes, so that is a fair sample."""
    taken: Counter[str] = Counter()
    chosen = []
    for row in sorted(rows, key=lambda row: (row["reason"], row["id"])):
        if taken[row["reason"]] < SAMPLES:
            taken[row["reason"]] += 1
            chosen.append(row)
    return chosen


def write_report(folder: Path, report: dict[str, Any]) -> None:
    write_json(folder / "report.json", report)
    template = Path(__file__).with_name("report.html")
    write_text(folder / "report.html", render(template, report=report, mix=mix_table(report)))


def _empty_entry(source: Source) -> dict[str, Any]:
    return {
        "kind": source.settings.kind,
        "weight": source.settings.weight,
        "asked_share": source.settings.share,
        "model_written": source.settings.kind == "rewrite",
        "files": len(source.files),
        **dict.fromkeys(_TOTALS, 0),
        "dropped": Counter(),
        "masked": Counter(),
        "samples": [],
    }


def _add_shard(entry: dict[str, Any], work: Workspace, shard: Shard) -> None:
    refined = work.read_json(f"clean/{shard.name}.json")
    tokenized = work.read_json(f"tokens/{shard.name}.json")
    entry["documents_in"] += shard.documents
    entry["documents_out"] += tokenized["documents_out"]
    entry["shortened_chats"] += work.read_json(f"tokens/{shard.name}-shortened.json")
    entry["unlinked_rewrites"] += refined["unlinked_rewrites"]
    entry["bytes_in"] += refined["bytes_in"]
    entry["bytes_out"] += tokenized["bytes_out"]
    entry["tokens"] += tokenized["tokens"]
    entry["dropped"].update(tokenized["dropped"])
    entry["masked"].update(refined["masked"])
    entry["samples"] = choose_samples(entry["samples"] + tokenized["samples"])
