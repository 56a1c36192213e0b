"""AUROC on four public sets of claims, beside `grounded` and the bare entailment model."""

import argparse
import asyncio
import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agent import Citation, Verifier
from agent.monitors.grounded import grounding, risk
from agent.monitors.relevance import Judge
from benchmarks.checking.ranking import Measured, auroc_cell, resumable
from configs import load_recipe
from inference.engine import Generation, Token
from knowledge.models.entailment import LocalEntailment, Pair
from knowledge.models.reranking import open_reranker
from tcrag_core.output.tables import Table
from tcrag_core.storage.manifest import digest

_LOGPROB = -0.2  # No model wrote these claims, so `grounded` is given one confidence for all.


@dataclass(frozen=True)
class Item:
    group: str  # Items of one claim, or of one original, stay on one side of the split.
    claim: str
    passages: tuple[str, ...]
    right: bool
    topic: str = "What do the sources say?"  # `grounded` needs a question. The others get none.


def healthver(data: Path) -> Iterator[Item]:
    for row in _table(data / "healthver/healthver_dev.csv"):
        yield Item(
            row["claim"],
            row["claim"],
            (row["evidence"],),
            row["label"] == "Supports",
            row["question"],
        )


def kqa(data: Path) -> Iterator[Item]:
    for row in _table(data / "kqa/NLI_medical_annotator.csv"):
        right = row["majority_label"] == "Entailment"
        yield Item(row["claim"], row["claim"], (row["answer"],), right, row["Question"])


def nli4ct(data: Path) -> Iterator[Item]:
    folder = data / "nli4ct"
    for key, row in json.loads((folder / "gold_practice_test.json").read_bytes()).items():
        passages = []
        for role in ("Primary", "Secondary"):
            if row.get(f"{role}_id"):
                trial = json.loads((folder / "trials" / f"{row[f'{role}_id']}.json").read_bytes())
                passages.append(f"{role} trial: {' '.join(trial[row['Section_id']])}")
        original = row["Causal_type"][1] if row.get("Intervention") else key
        yield Item(original, row["Statement"], tuple(passages), row["Label"] == "Entailment")


def ocnli(data: Path) -> Iterator[Item]:
    for line in (data / "ocnli/dev.json").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        if row["label"] != "-":
            right = row["label"] == "entailment"
            yield Item(
                row["sentence1"], row["sentence2"], (row["sentence1"],), right, "资料说了什么？"
            )


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def sample(items: Iterator[Item], split: str, count: int) -> dict[str, Item]:
    """A hash splits the groups in two, and puts the items in an order that is as good as random."""
    wanted = int(split == "report")
    half = [item for item in items if int(digest(item.group), 16) % 2 == wanted]
    by_key = {digest([item.claim, item.passages]): item for item in half}
    return {key: by_key[key] for key in sorted(by_key)[:count]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--split", choices=("dev", "report"), default="report")
    parser.add_argument("--count", type=int, default=300, help="the most pairs of each set")
    parser.add_argument("--work", type=Path, default=Path("runs/checking"))
    args = parser.parse_args()
    recipe = load_recipe("laptop")
    assert recipe.agent.entailment_model
    verifier = Verifier(settings=recipe.agent)
    bare = LocalEntailment(recipe.agent.entailment_model)
    reranker = open_reranker(recipe.knowledge, embedder=None)

    def measure(item: Item) -> Measured:
        check = verifier.verify("", item.claim, item.passages)
        [chances] = bare.chances([Pair(" ".join(item.passages), item.claim)])
        body = Generation(item.claim, (Token(0, _LOGPROB),), truncated=False, cached_tokens=0)
        passages = [Citation(n, "", text, "") for n, text in enumerate(item.passages, 1)]
        figures = asyncio.run(grounding(body, passages, Judge(reranker, item.topic)))
        return {
            "group": digest(item.group),
            "right": item.right,
            "supported": check.supported,
            "verified": check.risk if check.kind == "answer" else 1.0,
            "bare": 1 - chances.entailment,
            "grounded": risk(figures),
        }

    lines = []
    for read in (ocnli, healthver, kqa, nli4ct):
        items = sample(read(args.data), args.split, args.count)
        rows = resumable(args.work / f"{read.__name__}-{args.split}.jsonl", items, measure)
        cells = [auroc_cell(rows, name) for name in ("verified", "bare", "grounded")]
        for right in (True, False):
            passed = [row["supported"] for row in rows if row["right"] == right]
            cells.append(f"{sum(passed)} of {len(passed)}")
        lines.append([read.__name__, *cells])
    header = [
        "Set",
        "verified",
        "Bare model",
        "grounded",
        "Supported that pass",
        "Others that pass",
    ]
    print(Table("AUROC", header, lines).markdown())


if __name__ == "__main__":
    main()
