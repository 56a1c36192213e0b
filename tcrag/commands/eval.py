"""Compare methods on questions with known answers. Run it again to resume after a stop."""

import argparse
from typing import Any

from tcrag import engines, options
from tcrag_core.text.given import user_path

_DEFAULT_METHODS = ("base", "tcrag")
_NOISES = (
    "structural-irrelevant",
    "structural-relevant",
    "structural-mixed",
    "partial-irrelevant",
    "partial-relevant",
    "partial-mixed",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="files of questions with their answers: a benchmark as published, or your own",
    )
    parser.add_argument(
        "--kb",
        type=user_path,
        metavar="DIR",
        help="the knowledge base to search (default: one made of the passages in the files)",
    )
    parser.add_argument(
        "--method",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="the methods to compare, such as base, sr-rag, react, tcrag or all; `--method '?'` "
        "gives an error that lists every name (default: base and tcrag)",
    )
    parser.add_argument(
        "--type",
        nargs="+",
        action="extend",
        metavar="T",
        help="ask only the questions of these types, such as factoid",
    )
    parser.add_argument(
        "--skip",
        type=options.whole_number,
        default=0,
        metavar="N",
        help="leave out the first N questions",
    )
    parser.add_argument(
        "--limit", type=options.whole_number, metavar="N", help="ask only N questions"
    )
    parser.add_argument(
        "--noise",
        choices=_NOISES,
        help="test robustness by putting noise into each question's first search: structural "
        "replaces the passages found, and partial adds to them",
    )
    parser.add_argument(
        "--against",
        type=user_path,
        metavar="DIR",
        help="an earlier evaluation to compare with, such as another checkpoint's",
    )
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="DIR",
        help="the folder for the answers and the reports (default: RUN_DIR/eval/FILE)",
    )
    engines.add_model(parser)


def run(args: argparse.Namespace) -> None:
    from evaluation.datasets.selection import read_benchmarks, select_questions
    from evaluation.job import Job, default_folder
    from evaluation.methods import method_names
    from evaluation.reporting.tables import report_tables
    from evaluation.runs import evaluate
    from tcrag_core.output.progress import printable, say

    methods = method_names(args.method or _DEFAULT_METHODS)
    recipe = engines.recipe_of(args)
    benchmarks = read_benchmarks(args.files)
    questions = select_questions(
        benchmarks, types=args.type or (), skip=args.skip, limit=args.limit
    )
    job = Job(
        benchmarks=benchmarks,
        questions=questions,
        methods=methods,
        recipe=recipe,
        out=args.out or default_folder(recipe, benchmarks[0]),
        model_name=engines.model_of(args, recipe),
        kb=args.kb,
        noise=args.noise,
        against=args.against,
    )
    report = evaluate(job, lambda: engines.engine_of(args, recipe))
    tables = [table.markdown() for table in report_tables(report)]
    print(printable("\n\n".join(tables)))
    say(f"the report is {job.out / 'report.html'}, and report.json beside it")
    _say_failures(report)


def _say_failures(report: dict[str, Any]) -> None:
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import say, warn

    methods = report["methods"].values()
    failed_searches = sum(figures["failed_searches"] for figures in methods)
    if failed_searches:
        warn(
            f"{failed_searches} searches failed or timed out, which lowers these scores. "
            "The traces say why. For timeouts, lower eval.concurrency or raise agent.tool_seconds."
        )
    if all(figures["failed"] == report["questions"] for figures in methods):
        raise TcragError("Every question failed, as the warnings above say.")
    failed = sum(figures["failed"] for figures in methods)
    if failed:
        say(f"{failed} answers failed and count as wrong. A rerun tries them again.", "yellow")
