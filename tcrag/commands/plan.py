"""Say what pretraining and distillation will take in memory, disk and time, and what fits."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--gpus", type=options.whole_number, metavar="N", help="of one node (default: the recipe's)"
    )
    parser.add_argument("--gpu-memory", type=float, metavar="GIB", help="default: the recipe's")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from draft_model.plan import draft_plan_for
    from pretrain.planning.plan import plan_for
    from pretrain.planning.shapes import config_of, shape_of
    from pretrain.trainer.launching.launch import require_even_batches
    from pretrain.tuning.results import with_tuned_layout
    from tcrag.display import print_json
    from tcrag_core.errors import TcragError, require_extra
    from tcrag_core.output.progress import warn

    flags = {"hardware.gpus": args.gpus, "hardware.gpu_memory_gib": args.gpu_memory}
    options.flags_as_settings(args, flags)
    recipe = options.recipe_of(args, "qwen32b")
    require_extra("train", "Planning", "torch", "transformers")
    recipe = with_tuned_layout(recipe, options.given_of(args, "qwen32b"))
    shape = shape_of(config_of(recipe.model))
    plan = plan_for(recipe, shape)
    draft_plan = None
    try:
        draft_plan = draft_plan_for(recipe, shape)
        draft_plan.require_fit()
    except TcragError as error:  # pretraining can go ahead all the same
        warn(f"distillation cannot run as it is set: {error}")
    if args.json:
        print_json(asdict(plan) | {"distillation": asdict(draft_plan) if draft_plan else None})
    else:
        print("\n".join(plan.lines()))
        if draft_plan:
            print("\n".join(["", *draft_plan.lines()]))
    plan.require_fit()
    require_even_batches(recipe, recipe.pretrain, f"Pretraining {recipe.model}")
