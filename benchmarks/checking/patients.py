"""How many right and wrong answers pass beside a chart, instructions or a tool's result.

The pairs are model-written, and nothing may be tuned on those in `patients-report.jsonl`.
"""

import argparse
import asyncio
import json
from pathlib import Path
from typing import Any

from agent import Citation, Verifier
from agent.checking.judges.judge import Cost
from benchmarks.checking.pairs import share_cell
from inference.opening import open_engine
from tcrag_core.output.tables import Table


def passages_of(pair: dict[str, Any]) -> list[Citation]:
    """As they would stand on the agent's stack."""
    passages: list[Citation] = []
    for origin in ("instructions", "context", "search"):
        if origin in pair:
            passages.append(
                Citation(len(passages) + 1, origin, pair[origin], origin, origin=origin)
            )
    if "tool" in pair:
        name = pair["tool"]
        arguments = json.dumps(pair["arguments"], ensure_ascii=False)
        text = f"{name}({arguments}): {pair['result']}"
        metadata = {"arguments": arguments, "description": pair["description"]}
        passages.append(Citation(len(passages) + 1, name, text, name, metadata, origin="tool"))
    return passages


async def measure(split: str, url: str | None) -> Table:
    engine = open_engine(url=url) if url else None
    verifier = Verifier(engine)
    file = Path(__file__).with_name(f"patients-{split}.jsonl")
    passed: dict[str, dict[str, list[bool]]] = {}
    judges = set()
    for pair in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        for side in ("right", "wrong"):
            check = await verifier.check(
                pair["question"], pair[side], passages_of(pair), "sentence", Cost()
            )
            judges.add(check.judge)
            for view in ("all", pair["id"][:2], pair["kind"]):
                passed.setdefault(view, {"right": [], "wrong": []})[side].append(check.supported)
            if check.supported != (side == "right"):
                reasons = " ".join(claim.reason for claim in check.claims)
                print(f"{pair['id']}, {side}: {pair[side]} {reasons}")
    if engine:
        await engine.aclose()
    rows = [[view, *map(share_cell, sides.values())] for view, sides in passed.items()]
    title = f"Judged by {', '.join(sorted(judges - {''}))}"
    return Table(title, ["Pairs", "Right that pass", "Wrong that pass"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("dev", "report"), default="report")
    parser.add_argument("--url", help="a served model, which judges if it passes the exam")
    args = parser.parse_args()
    print(asyncio.run(measure(args.split, args.url)).markdown())


if __name__ == "__main__":
    main()
