"""Continue a model's pretraining on a corpus, and export it."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        nargs="+",
        metavar="PATH",
        help="files to pack first (default: data.paths, or else the run's packed corpus)",
    )
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from tcrag.workflows.pretraining import run_pretraining

    recipe = options.recipe_of(args, "qwen32b")
    given = options.given_of(args, "qwen32b")
    pretrained = run_pretraining(recipe, data=args.data or (), given=given)
    if pretrained:
        from tcrag.display import print_pretraining  # A refusal need not wait for this import.

        print_pretraining(pretrained.results)
        print(f"Model: {pretrained.model}")
