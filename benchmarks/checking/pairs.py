"""How many right answers pass, and how many of their wrong near copies.

The pairs are model-written, and nothing may be tuned on those in `pairs-report.jsonl`. A real
passage stands there as a file of the public data, with the offsets of its text.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from agent import Verifier
from benchmarks.checking.ranking import Measured, resumable
from inference.opening import open_engine
from tcrag_core.intervals import wilson
from tcrag_core.output.tables import Table


def passage_of(stored: str | dict[str, Any], data: Path) -> str:
    if isinstance(stored, str):
        return stored
    text: str = (data / stored["file"]).read_text(encoding="utf-8")
    return text[stored["start"] : stored["end"]]


def share_cell(passed: list[bool]) -> str:
    low, high = wilson(sum(passed), len(passed))
    share = f"{sum(passed) / len(passed):.0%} ({100 * low:.0f} to {100 * high:.0f})"
    return f"{sum(passed)} of {len(passed)}: {share}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--split", choices=("dev", "report"), default="report")
    parser.add_argument("--url", help="a served model, which judges if it passes the exam")
    parser.add_argument("--work", type=Path, default=Path("runs/checking"))
    args = parser.parse_args()
    verifier = Verifier(open_engine(url=args.url) if args.url else None)

    def measure(pair: dict[str, Any]) -> Measured:
        passages = [passage_of(stored, args.data) for stored in pair["passages"]]
        started = time.monotonic()
        right = verifier.verify(pair["question"], pair["right"], passages)
        wrong = verifier.verify(pair["question"], pair["wrong"], passages)
        length = "several sentences" if len(passages) > 1 else "one sentence"
        return {
            "views": ["all", pair["id"][:2], length, pair["fault"]],
            "right": right.supported,
            "wrong": wrong.supported,
            "seconds": (time.monotonic() - started) / 2,
            "judge": right.judge,
        }

    file = Path(__file__).with_name(f"pairs-{args.split}.jsonl")
    lines = file.read_text(encoding="utf-8").splitlines()
    pairs = {pair["id"]: pair for pair in map(json.loads, lines)}
    judge = "served" if args.url else "local"
    rows = resumable(args.work / f"pairs-{args.split}-{judge}.jsonl", pairs, measure)
    table = []
    for view in dict.fromkeys(row["views"][level] for level in range(4) for row in rows):
        own = [row for row in rows if view in row["views"]]
        shares = [share_cell([row[side] for row in own]) for side in ("right", "wrong")]
        seconds = sorted(row["seconds"] for row in own)[len(own) // 2]
        table.append([view, *shares, f"{seconds:.1f}"])
    judges = ", ".join(sorted({row["judge"] for row in rows} - {""}))
    header = ["Pairs", "Right that pass", "Wrong that pass", "Median seconds"]
    print(Table(f"Judged by {judges}", header, table).markdown())


if __name__ == "__main__":
    main()
