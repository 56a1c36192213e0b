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
    from pretrain.stage import exported_model
    from tcrag.display import print_json
    from tcrag.workflows.bench import bench_text, run_bench
    from tcrag_core.models import model_folder

    recipe = options.recipe_of(args, "qwen32b")
    remedy = "Run `make pretrain DATA=PATH`, or name any model with --model."
    model = model_folder(args.model) if args.model else exported_model(recipe, remedy)
    levels = args.concurrency or ([1, 8, 32] if recipe.hardware.gpus else [1, 4])
    report = run_bench(recipe, model, args.traces or (), args.mode, levels, args.limit)
    print_json(report) if args.json else print(bench_text(report))
