"""The options and defaults by which a command finds its model."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from tcrag import options

if TYPE_CHECKING:
    from configs import Recipe
    from inference.engine import Engine
    from service.backend import Backend


def add_model(parser: argparse.ArgumentParser, *, served: bool = False) -> None:
    """With `served`, the default is the recipe's server, and otherwise its model in process."""
    where = parser.add_mutually_exclusive_group()
    defaults = ["", " (default: the recipe's export, or its base model)"]
    defaults = [" (default: where `tcrag serve` listens)", ""] if served else defaults
    where.add_argument("--url", help=f"a served model, such as http://127.0.0.1:8000{defaults[0]}")
    where.add_argument(
        "--model", metavar="NAME_OR_DIR", help=f"a model to run in process{defaults[1]}"
    )
    parser.add_argument("--draft", metavar="NAME_OR_DIR", help="a draft to speculate with")
    parser.set_defaults(served=served)
    options.add_recipe(parser, "qwen32b for a served model, otherwise laptop")


def recipe_of(args: argparse.Namespace) -> "Recipe":
    served = args.url or (args.served and not args.model)
    return options.recipe_of(args, "qwen32b" if served else "laptop")


def model_of(args: argparse.Namespace, recipe: "Recipe") -> str:
    """Its name, folder or URL."""
    from pretrain.stage import PRETRAINING, exported_model
    from tcrag_core.system.hardware import require_gpus

    if args.url or args.model:
        return str(args.url or args.model)
    require_gpus(min(recipe.hardware.gpus, 1), 0, f"Running {recipe.model} without --url")
    run = PRETRAINING.read(recipe.pretrain_dir)
    return str(exported_model(recipe) if run and run.complete else recipe.model)


def engine_of(args: argparse.Namespace, recipe: "Recipe") -> "Engine":
    from inference.opening import open_engine
    from tcrag_core.output.progress import say

    model = None if args.url else model_of(args, recipe)
    if model and not args.model:
        say(f"running {model} in process")
    return open_engine(
        url=args.url,
        model=model,
        draft=args.draft,
        speculative_tokens=recipe.serve.speculative_tokens,
        retry_seconds=recipe.serve.retry_seconds,
    )


def backend_of(args: argparse.Namespace) -> "Backend":
    """Its tools are opened from the settings that the knowledge base has at the time."""
    from inference.opening import open_engine
    from knowledge.base import open_tools
    from service.backend import Backend
    from tcrag_core.system.network import local_url

    recipe = recipe_of(args)
    engine = partial(
        open_engine,
        url=args.url or (None if args.model else local_url(recipe.serve.host, recipe.serve.port)),
        model=args.model,
        draft=args.draft,
        speculative_tokens=recipe.serve.speculative_tokens,
        retry_seconds=recipe.service.retry_seconds,
    )
    return Backend(
        engine, lambda: open_tools(args.kb, recipe_of(args).knowledge), recipe.agent, args.kb
    )
