"""Say what pretraining and distillation will take in memory, disk and time, and what fits."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--gpus",
        type=options.whole_number,
        metavar="N",
        help="plan for this many GPUs on each node (default: the recipe's)",
    )
    parser.add_argument(
        "--gpu-memory",
        type=float,
        metavar="GIB",
        help="plan for GPUs with this much memory (default: the recipe's)",
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from tcrag.display import print_json
    from tcrag.workflows.planning import plan_training

    flags = {"hardware.gpus": args.gpus, "hardware.gpu_memory_gib": args.gpu_memory}
    options.flags_as_settings(args, flags)
    recipe = options.recipe_of(args, "qwen32b")
    plans = plan_training(recipe, given=options.given_of(args, "qwen32b"))
    if args.json:
        figures = asdict(plans.pretraining)
        figures["distillation"] = asdict(plans.distillation) if plans.distillation else None
        print_json(figures)
    else:
        print("\n".join(plans.pretraining.lines()))
        if plans.distillation:
            print()
            print("\n".join(plans.distillation.lines()))
    plans.require_pretraining_fits()
