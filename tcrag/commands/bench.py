"""Measure plain, n-gram and draft speculation on the agent's requests, and recommend one."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="NAME_OR_DIR", help="the target (default: the recipe's export)"
    )
    options.add_traces(parser, "the draft's held-out requests")
    parser.add_argument(
        "--mode",
        nargs="+",
        default=[],
        choices=("plain", "ngram", "stock", "distilled"),
        help="what to compare with plain (default: all that there are)",
    )
    parser.add_argument(
        "--concurrency",
        nargs="+",
        type=options.count,
        metavar="N",
        help="questions at a time (default: 1 8 32 on GPUs, 1 4 on a CPU)",
    )
    parser.add_argument("--limit", type=options.count, metavar="N", help="questions in all")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from tcrag.display import print_json
    from tcrag.workflows.bench import bench_text, run_bench

    report = run_bench(
        options.recipe_of(args, "qwen32b"),
        model_name=args.model,
        traces=args.traces or (),
        modes=args.mode,
        concurrencies=args.concurrency or (),
        limit=args.limit,
    )
    if args.json:
        print_json(report)
    else:
        print(bench_text(report))
