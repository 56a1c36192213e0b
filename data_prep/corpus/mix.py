"""The mix of sources that a corpus's report states, as a table and as warnings."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tcrag_core.output.progress import say
from tcrag_core.output.tables import Table

_MANY_REPEATS = 4
_SHARE_TOLERANCE = 0.1  # A share may miss what was asked by this part of it, with no warning.
_HEADER = ["Source", "Kind", "Share", "Asked", "Repeats", "Tokens", "Predicted", "Sampled out"]


def mix_table(report: dict[str, Any]) -> Table:
    rows = []
    for name, source in report["sources"].items():
        kind = f"{source['kind']} (model-written)" if source["model_written"] else source["kind"]
        asked = f"weight {source['weight']:g}"
        if source["asked_share"]:
            asked = f"{source['asked_share']:.2%}"
        rows.append(
            [
                name,
                kind,
                f"{source['share']:.2%}",
                asked,
                f"{source['repeats']:.2f}",
                f"{source['train_tokens']:,}",
                f"{source['predicted_tokens']:,}",
                f"{source['dropped'].get('sampled_out', 0):,} documents",
            ]
        )
    return Table("The mix that is trained on, in one epoch:", _HEADER, rows)


def say_mix(corpus: Path) -> None:
    report = json.loads((corpus / "report.json").read_bytes())
    if "predicted_tokens" in report:  # The report of an older corpus states no mix.
        for line in mix_table(report).markdown().splitlines():
            say(line)


def mix_warnings(report: dict[str, Any], sequence_length: int) -> list[str]:
    return [
        f"source {name}: {warning}"
        for name, source in report["sources"].items()
        for warning in _warnings(source, sequence_length)
    ]


def _warnings(source: dict[str, Any], sequence_length: int) -> Iterator[str]:
    dropped = source["dropped"]
    asked = source["asked_share"]
    if asked and source["repeats"] > _MANY_REPEATS:
        yield (
            f"to reach its share, it is repeated {source['repeats']:.1f} times in each epoch, so "
            "the model may learn it by heart. Lower its share, or give it more text."
        )
    if asked and abs(source["share"] - asked) > _SHARE_TOLERANCE * asked:
        yield f"it has {source['share']:.2%} of the tokens, where {asked:.2%} was asked for."
    if dropped["too_long"] or source["shortened_chats"]:
        yield (
            f"{source['shortened_chats']:,} chat(s) lost their later turns, and "
            f"{dropped['too_long']:,} were dropped, as they are longer than data.sequence_length "
            f"({sequence_length:,} tokens)."
        )
    if dropped["not_a_chat"]:
        yield f"{dropped['not_a_chat']:,} record(s) are no chats. dropped.jsonl says why."
    if dropped["original_missing"]:
        yield (
            f"{dropped['original_missing']:,} rewrite(s) were dropped, as their `of` names no "
            "document of this corpus. A document gets another id when it is edited or moves in "
            "its file, or when the file is renamed."
        )
    if source["unlinked_rewrites"]:
        yield (
            f"{source['unlinked_rewrites']:,} rewrite(s) have no `of`, so they may retell a "
            "held-out document, which would flatter the validation loss."
        )
