"""What went in, what each step dropped and what came out, by source."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_prep.corpus.packing.splits import Group
from data_prep.corpus.sources import Source
from data_prep.corpus.steps import samples
from data_prep.corpus.workspace import Shard, Workspace
from tcrag_core.output.pages import render
from tcrag_core.storage.atomic import write_json, write_text

_SUMMED = (
    "documents_in",
    "documents_out",
    "bytes_in",
    "bytes_out",
    "tokens",
    "train_tokens",
    "validation_tokens",
)


def summarise(
    work: Workspace,
    sources: Sequence[Source],
    shards: Sequence[Shard],
    groups: Sequence[Group],
    sequence_length: int,
) -> dict[str, Any]:
    entries: list[dict[str, Any]] = [
        {"kind": s.settings.kind, "weight": s.settings.weight, "files": len(s.files)}
        | dict.fromkeys(_SUMMED, 0)
        | {"dropped": Counter(), "masked": Counter(), "samples": []}
        for s in sources
    ]
    for shard in shards:
        entry = entries[shard.source]
        figures = work.read_json(f"clean/{shard.name}.json") | work.read_json(
            f"tokens/{shard.name}.json"
        )
        entry["documents_in"] += shard.documents
        entry["documents_out"] += len(work.read_array(f"tokens/{shard.name}-lengths"))
        for name in ("bytes_in", "bytes_out", "tokens"):
            entry[name] += figures[name]
        for name in ("dropped", "masked"):
            entry[name].update(figures[name])
        entry["samples"] = samples(entry["samples"] + figures["samples"])
    sequences = 0
    for group in groups:
        packed = work.read_json(f"packed/{group.split}/{group.name}.json")
        sequences += packed["sequences"]
        for entry, tokens in zip(entries, packed["tokens"], strict=False):
            entry[f"{group.split}_tokens"] += tokens
    report: dict[str, Any] = {name: sum(entry[name] for entry in entries) for name in _SUMMED}
    for name in ("dropped", "masked"):
        report[name] = dict(sorted(sum((entry[name] for entry in entries), Counter()).items()))
    filled = report["train_tokens"] + report["validation_tokens"]
    return report | {
        "sequences": sequences,
        "padding_fraction": 1 - filled / (sequences * sequence_length),
        "sources": {source.name: entry for source, entry in zip(sources, entries, strict=True)},
    }


def write_report(folder: Path, report: dict[str, Any]) -> None:
    write_json(folder / "report.json", report)
    write_text(
        folder / "report.html", render(Path(__file__).with_name("report.html"), report=report)
    )
