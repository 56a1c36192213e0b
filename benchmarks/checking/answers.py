"""`verified` against `grounded` on the 360M model's answers, from relevant evidence only.

`labels.json` says which answers are right, by the digest of each. They are model-labelled, by a
model that saw the gold answers and no state value. An answer that it lacks counts by `contains`.
"""

import argparse
import asyncio
import json
from pathlib import Path

from agent import Verifier
from agent.monitors.grounded import risk
from benchmarks.checking.ranking import Measured, auroc_cell, resumable
from benchmarks.monitors import JudgedAnswer, add_grounding, collect
from benchmarks.splits import question_sets
from tcrag_core.output.tables import Table
from tcrag_core.storage.manifest import digest

_COVERAGES = (0.2, 0.4, 0.6, 0.8, 1.0)
_SIGMAS = {"verified": 0.5, "grounded": 0.64}


def key_of(answer: JudgedAnswer) -> str:
    return digest([answer["question"], answer["text"].strip()])


def risk_cells(rows: list[Measured], name: str) -> list[str]:
    """The wrong answers among the best ones by this monitor, and among those that pass its σ."""
    ranked = sorted(rows, key=lambda row: row[name])
    chosen = [ranked[: round(coverage * len(rows))] for coverage in _COVERAGES]
    chosen.append([row for row in rows if row[name] < _SIGMAS[name]])
    return [f"{sum(not row['right'] for row in each)} of {len(each)}" for each in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--split", choices=("dev", "report"), default="report")
    parser.add_argument("--work", type=Path, default=Path("runs/checking"))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    sets = question_sets(args.data, args.split)
    answers = asyncio.run(collect(sets, args.work / f"written-{args.split}.jsonl", owns=[True]))
    asyncio.run(add_grounding(answers))
    verifier = Verifier()

    def measure(answer: JudgedAnswer) -> Measured:
        check = verifier.verify(answer["question"], answer["text"], answer["evidence"])
        return {
            "group": answer["id"],
            "set": answer["set"],
            "contains": answer["right"],
            "verified": check.risk if check.kind == "answer" else 1.0,
            "grounded": risk(answer),
        }

    by_key = {key_of(answer): answer for answer in answers}
    rows = resumable(args.work / f"answers-{args.split}.jsonl", by_key, measure)
    labels = json.loads(Path(__file__).with_name("labels.json").read_bytes())
    for row in rows:
        row["right"] = labels.get(row["key"], row["contains"])
    print(f"{sum(row['key'] in labels for row in rows)} of {len(rows)} answers have a label.")

    views = [("both", "right", rows), ("both, by contains", "contains", rows)]
    views += [(name, "right", [row for row in rows if row["set"] == name]) for name in sets]
    lines = []
    for title, label, own in views:
        cells = [auroc_cell(own, name, label=label) for name in _SIGMAS]
        gain = auroc_cell(own, "verified", minus="grounded", label=label)
        lines.append([title, f"{sum(row[label] for row in own)} of {len(own)}", *cells, gain])
    print(Table("AUROC", ["Answers", "Right", *_SIGMAS, "Paired gain"], lines).markdown())
    header = ["Monitor", *(f"{coverage:.0%}" for coverage in _COVERAGES), "At its σ"]
    curves = [[name, *risk_cells(rows, name)] for name in _SIGMAS]
    print(Table("Wrong answers at each coverage", header, curves).markdown())


if __name__ == "__main__":
    main()
