"""How many right rewrites are kept, and how many of their wrong near copies are dropped.

The pairs are model-written. Nothing may be tuned on `report.yaml`, nor on the answers in
`benchmarks/checking/pairs-report.jsonl`, which `--answers` reads as questions with answers.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.checking.pairs import passage_of, share_cell
from data_prep.corpus.text.cleaning import clean
from tcrag.workflows.rewriting.checking import fault_of
from tcrag.workflows.rewriting.forms import question_text
from tcrag_core.output.tables import Table
from tcrag_core.text.language import is_chinese

_OF_A_QUANTITY = (
    *("amount", "dose", "unit", "frequency", "swap"),
    *("question", "limit", "range", "invented"),
)


class Pair(NamedTuple):
    passage: str
    fault: str
    right: str
    wrong: str

    @property
    def views(self) -> list[str]:
        kind = "any quantity" if self.fault in _OF_A_QUANTITY else "any other fault"
        return ["all", "Chinese" if is_chinese(self.passage) else "English", kind, self.fault]


def rewrite_pairs(split: str) -> Iterator[Pair]:
    file = Path(__file__).with_name(f"{split}.yaml")
    for entry in yaml.safe_load(file.read_text(encoding="utf-8")):
        for fault, right, wrong in entry["pairs"]:
            yield Pair(entry["passage"], fault, right, wrong)


def answer_pairs(split: str, data: Path) -> Iterator[Pair]:
    file = Path(__file__).parents[1] / "checking" / f"pairs-{split}.jsonl"
    for line in file.read_text(encoding="utf-8").splitlines():
        pair = json.loads(line)
        passage = "\n".join(clean(passage_of(stored, data)) for stored in pair["passages"])
        right = question_text(pair["question"], pair["right"])
        wrong = question_text(pair["question"], pair["wrong"])
        yield Pair(passage, pair["fault"], right, wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("dev", "report"), default="report")
    parser.add_argument("--answers", type=Path, metavar="DATA", help="the folder of public data")
    args = parser.parse_args()
    found = answer_pairs(args.split, args.answers) if args.answers else rewrite_pairs(args.split)
    pairs = list(found)

    fault_of(pairs[0].right, pairs[0].passage)  # This loads the units and the names.
    started = time.process_time()
    kept = {pair: fault_of(pair.right, pair.passage) is None for pair in pairs}
    dropped = {pair: fault_of(pair.wrong, pair.passage) is not None for pair in pairs}
    milliseconds = 1000 * (time.process_time() - started) / (2 * len(pairs))

    rows = []
    for view in dict.fromkeys(pair.views[level] for level in range(4) for pair in pairs):
        own = [pair for pair in pairs if view in pair.views]
        shares = [share_cell([side[pair] for pair in own]) for side in (kept, dropped)]
        rows.append([view, *shares])
    title = f"{milliseconds:.1f} ms of CPU for each rewrite"
    print(Table(title, ["Pairs", "Right that are kept", "Wrong that are dropped"], rows).markdown())


if __name__ == "__main__":
    main()
