"""Run the whole chain, small: data, pretrain, distill, index, serve, ask."""

import argparse

from tcrag import options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", nargs="+", metavar="PATH", help="your own files (default: the sample notes)"
    )
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="DIR",
        help="the folder for all that the demo makes (default: runs/demo, or runs/demo-NAME "
        "with --data)",
    )
    parser.add_argument(
        "--question", help="the question to ask at the end (default: one that the files answer)"
    )
    options.add_recipe(parser, "demo")


def run(args: argparse.Namespace) -> None:
    from configs import load_recipe
    from tcrag.workflows.demo.chain import run_demo
    from tcrag.workflows.demo.folder import default_folder, default_recipe

    recipe = options.recipe_of(args, "demo")
    data = args.data or recipe.data.paths
    overrides_run_dir = any(override.startswith("run_dir=") for override in args.overrides)
    if args.out:
        out = args.out
    elif overrides_run_dir:
        out = recipe.run_dir
    else:
        out = default_folder(data)
    name = args.recipe or default_recipe(out, args.overrides)
    recipe = load_recipe(name, args.overrides).model_copy(update={"run_dir": out})
    run_demo(recipe, data, args.question, recipe_name=name, overrides=args.overrides)
