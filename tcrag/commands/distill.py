"""Distil a draft model on the agent's prompts, for speculative sampling."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="NAME_OR_DIR", help="the target (default: the recipe's export)"
    )
    parser.add_argument(
        "--url", help="a running server of the target (default: start vLLM, or run it in process)"
    )
    options.add_traces(parser, "draft.traces, or else the agent answers questions from the corpus")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from tcrag.display import print_distillation
    from tcrag.workflows.distillation import run_distillation

    options.flags_as_settings(args, {"draft.traces": args.traces})
    recipe = options.recipe_of(args, "qwen32b")
    manifest = run_distillation(recipe, args.model, args.url)
    print_distillation(manifest.results)
    print(f"Draft: {recipe.draft_dir / 'model'}")
