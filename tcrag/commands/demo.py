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
        help="default: runs/demo, or runs/demo-NAME with --data",
    )
    parser.add_argument("--question", help="default: one that the files answer")
    options.add_recipe(parser, "laptop")


def run(args: argparse.Namespace) -> None:
    import re
    from pathlib import Path

    from tcrag.workflows.demo import run_demo

    recipe = options.recipe_of(args, "laptop")
    data = args.data or recipe.data.paths
    name = re.sub(r"\W+", "-", f"demo {Path(data[0]).stem if data else ''}").strip("-")
    overridden = any(override.startswith("run_dir=") for override in args.overrides)
    out = args.out or (recipe.run_dir if overridden else Path("runs", name))
    run_demo(recipe.model_copy(update={"run_dir": out}), data, args.question)
