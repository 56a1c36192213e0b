"""Distil a draft model from the pretrained model, for speculative sampling."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="a server of the pretrained model (default: in process)")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from draft_model.stage import distill
    from tcrag.display import print_distillation

    recipe = options.recipe_of(args, "qwen32b")
    print_distillation(distill(recipe, args.url).results)
    print(f"Draft: {recipe.draft_dir / 'model'}")
