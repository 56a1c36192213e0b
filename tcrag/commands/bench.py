"""Find the fastest way to serve the model on this machine, and store it for `tcrag serve`."""

import argparse
import math

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME_OR_DIR",
        help="the large model that is served (default: the recipe's exported model)",
    )
    options.add_traces(parser, "the draft's held-out requests")
    parser.add_argument(
        "--mode",
        nargs="+",
        default=[],
        choices=("plain", "ngram", "stock", "distilled", "own"),
        help="the kinds of speculation to compare with plain decoding: stock is the draft before "
        "distillation, and own is your serve.speculative_config (default: all that are "
        "available)",
    )
    lists = {
        "--speculative-tokens": "the numbers of tokens to draft at a time; every mode is timed "
        "with the first, and the fastest mode with the others (default: the draft's own number, "
        "half of it, and two more)",
        "--tensor-parallel": "the numbers of GPUs for each replica; every mode is timed with the "
        "first, and plain decoding and the fastest mode with the others (default: all that suit "
        "the model, the largest first)",
        "--concurrency": "the loads to time, in questions at a time (default: 1 8 32 on GPUs, "
        "1 4 on a CPU)",
    }
    for flag, text in lists.items():
        parser.add_argument(flag, nargs="+", type=options.count, default=[], metavar="N", help=text)
    parser.add_argument(
        "--limit",
        type=options.count,
        metavar="N",
        help="how many questions to time (default: four times each concurrency, and at least 20 "
        "for each)",
    )
    parser.add_argument(
        "--probes",
        type=options.count,
        metavar="N",
        help="how many greedy replies to compare with those of plain decoding, to check that "
        "speculation changes nothing (default: 16 on GPUs, 4 on a CPU)",
    )
    parser.add_argument(
        "--tolerance",
        type=_above_zero,
        metavar="X",
        help="how far a token's log-probability may be from that of plain decoding; cppl may "
        "differ by the share X/2, and uct by 2X (default: 0.25 on GPUs, 0.001 on a CPU)",
    )
    parser.add_argument(
        "--fresh",
        action="store_true",
        help="measure everything again, in place of resuming an interrupted bench",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from tcrag.display import print_json
    from tcrag.workflows.bench.run import BenchOptions, run_bench
    from tcrag.workflows.bench.text import bench_text
    from tcrag_core.errors import TcragError

    wanted = BenchOptions(
        model=args.model,
        traces=args.traces or (),
        modes=args.mode,
        concurrencies=args.concurrency,
        tokens=args.speculative_tokens,
        layouts=args.tensor_parallel,
        limit=args.limit,
        probes=args.probes,
        tolerance=args.tolerance,
        fresh=args.fresh,
    )
    recipe = options.recipe_of(args, "qwen32b")
    report = run_bench(recipe, options.given_of(args, "qwen32b"), wanted)
    if args.json:
        print_json(report)
    else:
        print(bench_text(report))
    if not report["baseline"]:
        raise TcragError(
            "No plain server ran, so no mode could be checked against it, and none has won. Mend "
            "the cause above and run this again: what was measured is kept."
        )


def _above_zero(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError("give a number above 0")
    return number
