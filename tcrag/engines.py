"""The options and defaults by which a command finds its model."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from tcrag import options

if TYPE_CHECKING:
    from configs import Recipe
    from inference.engine import Engine
    from knowledge.tool import Tool
    from service.backend import Backend


def add_model(parser: argparse.ArgumentParser, *, served: bool = False) -> None:
    """With `served`, the default is the recipe's server, and otherwise its model in process."""
    url_help = "a served model, such as http://127.0.0.1:8000"
    model_help = "a model to run in process"
    if served:
        url_help += " (default: where `tcrag serve` listens)"
    else:
        model_help += " (default: the recipe's export, or its base model)"
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--url", help=url_help)
    where.add_argument("--model", metavar="NAME_OR_DIR", help=model_help)
    parser.add_argument("--draft", metavar="NAME_OR_DIR", help="a draft to speculate with")
    parser.set_defaults(served=served)
    options.add_recipe(parser, "qwen32b for a served model, otherwise laptop")


def recipe_of(args: argparse.Namespace) -> "Recipe":
    return options.recipe_of(args, "qwen32b" if _uses_server(args) else "laptop")


def _uses_server(args: argparse.Namespace) -> bool:
    if args.url:
        return True
    return bool(args.served) and not args.model


def model_of(args: argparse.Namespace, recipe: "Recipe") -> str:
    """The name, folder or URL of the model that the command will use."""
    from pretrain.stage import PRETRAINING, exported_model
    from tcrag_core.system.hardware import require_gpus

    if args.url or args.model:
        return str(args.url or args.model)
    gpus = min(recipe.hardware.gpus, 1)  # A recipe for GPUs needs one, of any size.
    require_gpus(gpus, 0, f"Running {recipe.model} without --url")
    run = PRETRAINING.read(recipe.pretrain_dir)
    if run and run.complete:
        return str(exported_model(recipe))
    return str(recipe.model)


def engine_of(args: argparse.Namespace, recipe: "Recipe") -> "Engine":
    from inference.opening import open_engine
    from tcrag_core.output.progress import say

    model = None
    if not args.url:
        model = model_of(args, recipe)
        if not args.model:
            say(f"running {model} in process")
    return open_engine(
        url=args.url,
        model=model,
        draft=args.draft,
        speculative_tokens=recipe.serve.speculative_tokens,
        retry_seconds=recipe.serve.retry_seconds,
    )


def backend_of(args: argparse.Namespace) -> "Backend":
    """What `tcrag api` and `tcrag mcp` answer with."""
    from inference.opening import open_engine
    from knowledge.base import open_tools
    from service.backend import Backend
    from tcrag_core.system.network import local_url

    recipe = recipe_of(args)
    url = args.url or None
    if not url and not args.model:
        url = local_url(recipe.serve.host, recipe.serve.port)
    connect = partial(
        open_engine,
        url=url,
        model=args.model,
        draft=args.draft,
        speculative_tokens=recipe.serve.speculative_tokens,
        retry_seconds=recipe.service.retry_seconds,
    )

    def current_tools() -> list["Tool"]:
        # Load the settings again, because the knowledge base may have been rebuilt.
        return open_tools(args.kb, recipe_of(args).knowledge)

    return Backend(connect, current_tools, recipe.agent, args.kb)
