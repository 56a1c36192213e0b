"""Answer public questions with the strong profile on a running vLLM, and count what that costs.

To compare two versions of the code, copy this folder into the older checkout, run it in both with
the same server and `--work`, and give the second run the name of the first as `--against`.
A run that was stopped goes on where it was.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.round_trips.answering import Asker, read_rows
from benchmarks.round_trips.report import report
from benchmarks.splits import question_sets
from configs import Recipe, load_recipe
from evaluation.datasets.questions import Question
from knowledge.documents.indexing import index_documents
from knowledge.store.catalog import writing
from tcrag import Tool, open_tools
from tcrag_core.storage.atomic import write_json

# Greedy decoding pairs the runs, since vLLM takes no seed on a CPU.
_SETTINGS = (
    "agent.profile=strong",
    "agent.temperature=0",
    "agent.max_seconds=3600",
    "agent.tool_seconds=3600",
)


def tools_for(questions: Sequence[Question], recipe: Recipe, work: Path) -> Sequence[Tool]:
    """One knowledge base has the evidence and the distractors of all the questions."""
    texts = set()
    for question in questions:
        texts |= {passage.text for passage in (*question.evidence, *question.distractors)}
    write_json(work / "pool.json", [{"text": text} for text in sorted(texts)])
    with writing(work / "kb", recipe.knowledge) as catalog:
        index_documents(catalog, [work / "pool.json"])
    return open_tools(catalog.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("overrides", nargs="*", help="such as agent.monitor=cppl")
    parser.add_argument("--url", required=True, help="a `tcrag serve` that nobody else uses")
    parser.add_argument("--name", required=True, help="of this run, such as before or after")
    parser.add_argument("--against", help="the name of an earlier run")
    parser.add_argument("--split", choices=("dev", "report"), default="dev")
    parser.add_argument("--questions", type=int, default=40, help="half from each data set")
    parser.add_argument("--at-once", type=int, default=8)
    parser.add_argument("--recipe", default="laptop")
    parser.add_argument("--work", type=Path, default=Path("runs/round_trips"))
    args = parser.parse_intermixed_args()
    recipe = load_recipe(args.recipe, [*_SETTINGS, *args.overrides])
    work = args.work / f"{args.split}-{args.questions}"

    pairs = zip(*question_sets(args.data, args.split).values(), strict=False)
    questions = [question for pair in pairs for question in pair][: args.questions]
    warm_up = question_sets(args.data, "dev")["BioASQ"][-1]
    asker = Asker(args.url, tools_for([*questions, warm_up], recipe, work), recipe.agent)
    asker.answer_all(questions, warm_up, work / f"{args.name}.json", args.at_once)

    names = [args.against, args.name] if args.against else [args.name]
    print(report({name: read_rows(work / f"{name}.json") for name in names}))


if __name__ == "__main__":
    main()
