"""Score methods on a file of questions. A run that is stopped resumes."""

import argparse
from typing import TYPE_CHECKING

from tcrag import engines, options
from tcrag_core.text.given import user_path

if TYPE_CHECKING:
    from evaluation.datasets.benchmark import Benchmark
    from evaluation.datasets.questions import Question

_NOISES = [
    f"{how}-{what}"
    for how in ("structural", "partial")
    for what in ("irrelevant", "relevant", "mixed")
]
_BROKEN_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a benchmark as published, or your own questions")
    add(
        "--kb",
        type=user_path,
        metavar="DIR",
        help="a knowledge base (default: one made of the passages in the files)",
    )
    add(
        "--method",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="base, cot, sr-rag, fl-rag, fs-rag, cok, sure, hykge, react, self-rag, flare, dragin, "
        "tcrag, tcrag-paper, tcrag-no-backtrack, tcrag-no-summary, tcrag-no-monitor or all "
        "(default: base and tcrag)",
    )
    add(
        "--type",
        nargs="+",
        action="extend",
        metavar="T",
        help="only questions of these types, such as factoid",
    )
    add("--skip", type=options.whole_number, default=0, metavar="N", help="leave out the first N")
    add("--limit", type=options.whole_number, metavar="N", help="ask only N questions")
    add("--noise", choices=_NOISES, help="poison the first search of each question")
    add(
        "--against",
        type=user_path,
        metavar="DIR",
        help="an earlier evaluation to compare with, such as another checkpoint's",
    )
    add(
        "--out",
        type=user_path,
        metavar="DIR",
        help="gets the answers and the reports (default: RUN_DIR/eval/FILE)",
    )
    engines.add_model(parser)


def run(args: argparse.Namespace) -> None:
    from data_prep.readers.files import find_files
    from evaluation.datasets.benchmark import PUBMEDQA_KEY, read_benchmark
    from evaluation.job import Job
    from evaluation.methods import METHODS
    from evaluation.reporting.tables import report_tables
    from evaluation.runs import evaluate
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import printable, say, warn

    names = [
        name.casefold() for given in args.method or ("base", "tcrag") for name in given.split(",")
    ]
    if unknown := [name for name in names if name not in (*METHODS, "all")]:
        raise TcragError(
            f"There is no method {unknown[0]!r}. Choose among {', '.join(METHODS)}, all."
        )
    recipe = engines.recipe_of(args)
    files = [path for path in find_files(args.files) if path.name != PUBMEDQA_KEY]
    if not (benchmarks := list(map(read_benchmark, files))):
        raise TcragError(f"{args.files[0]} holds no questions. PubMedQA's are in ori_pqal.json.")
    questions = _chosen(benchmarks, args)
    out = args.out or recipe.run_dir / "eval" / benchmarks[0].path.name.partition(".")[0]
    model = engines.model_of(args, recipe)
    job = Job(benchmarks, questions, names, recipe, out, model, args.kb, args.noise, args.against)
    report = evaluate(job, lambda: engines.engine_of(args, recipe))
    print(printable("\n\n".join(table.markdown() for table in report_tables(report))))
    say(f"the report is {out / 'report.html'}, and report.json beside it")
    if searches := sum(entry["failed_searches"] for entry in report["methods"].values()):
        warn(
            f"{searches} searches failed or timed out, which lowers these scores. The traces say "
            "why. For timeouts, lower eval.concurrency or raise agent.tool_seconds."
        )
    failed = [report["methods"][name]["failed"] for name in report["methods"]]
    if all(count == report["questions"] for count in failed):
        raise TcragError("Every question failed, as the warnings above say.")
    if any(failed):
        say(f"{sum(failed)} answers failed and count as wrong. A rerun tries them again.", "yellow")


def _chosen(benchmarks: list["Benchmark"], args: argparse.Namespace) -> list["Question"]:
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import say, warn

    for each in benchmarks:
        say(f"{each.path}: {len(each.questions):,} questions ({each.name})")
        for place, cause in list(each.broken.items())[:_BROKEN_SHOWN]:
            warn(f"{each.path}, {place} is left out: {cause}")
        if len(each.broken) > _BROKEN_SHOWN:
            warn(f"{len(each.broken)} records are left out in all; the report lists them")
    questions = [question for each in benchmarks for question in each.questions]
    if args.type:
        present = {question.type.casefold() for question in questions}
        if unknown := [kind for kind in args.type if kind.casefold() not in present]:
            listed = ", ".join(sorted(present - {""})[:40]) or "none"
            raise TcragError(f"No question is of type {unknown[0]!r}. Their types: {listed}.")
        questions = [q for q in questions if q.type.casefold() in map(str.casefold, args.type)]
    if not (chosen := questions[args.skip :][: args.limit]):
        raise TcragError(f"--skip and --limit leave none of the {len(questions):,} questions.")
    return chosen
