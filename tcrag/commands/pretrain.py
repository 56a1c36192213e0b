"""Continue a model's pretraining on a corpus, and export it."""

import argparse
from typing import Any

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        nargs="+",
        metavar="PATH",
        help="files to pack into the corpus first (default: data.paths, or else the corpus that "
        "is already packed)",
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
        _warn_of_the_export(pretrained.results, recipe.pretrain.export)
        print(f"Model: {pretrained.model}")


def _warn_of_the_export(results: dict[str, Any], wanted: str) -> None:
    """These also hold for a run that is skipped, whose own warnings are long gone."""
    from tcrag_core.output.progress import warn

    step = results["step"]
    last = results.get("steps", step)  # A run of version 1 does not say.
    if step != last and wanted != "best":
        warn(f"this model is step {step} of {last}, which pretrain.export=best chose")
    if results["regressions"]:
        warn(f"this model failed the gate: {'; '.join(results['regressions'])}")
