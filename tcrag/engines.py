"""The options and defaults by which a command finds its model."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from tcrag import options
from tcrag_core.errors import TcragError

if TYPE_CHECKING:
    from configs import Recipe
    from inference.engine import Engine
    from knowledge.tool import Tool
    from service.backend import Backend


def add_model(parser: argparse.ArgumentParser, *, served: bool = False) -> None:
    """With `served`, the default is the recipe's server, and otherwise its model in process."""
    url_help = "the model server: vLLM or any OpenAI-compatible one, such as http://127.0.0.1:8000"
    model_help = "a model to run in this process, as a hub name or a folder"
    if served:
        url_help += " (default: where `tcrag serve` listens)"
    else:
        model_help += " (default: the recipe's export, or its base model)"
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--url", help=url_help)
    where.add_argument("--model", metavar="NAME_OR_DIR", help=model_help)
    add_served_model(parser)
    parser.add_argument(
        "--draft",
        metavar="NAME_OR_DIR",
        help="a draft model for speculative decoding, when the model runs in this process",
    )
    parser.set_defaults(served=served)
    options.add_recipe(parser, "qwen32b for a served model, otherwise laptop")


def add_served_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--served-model", metavar="NAME", help="which model to ask, if the server lists several"
    )


def open_server(
    args: argparse.Namespace, recipe: "Recipe", url: str, retry_seconds: float
) -> "Engine":
    from inference.opening import open_engine

    return open_engine(
        url=url,
        draft=getattr(args, "draft", None),  # This is refused, since a server has its own.
        served_model=args.served_model or recipe.serve.served_model,
        context_length=recipe.serve.context_length,
        thinking_tokens=recipe.serve.thinking_tokens,
        retry_seconds=retry_seconds,
    )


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

    served_model = args.served_model or recipe.serve.served_model
    if args.url and served_model:
        return f"{served_model} at {args.url}"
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

    if args.url:
        return open_server(args, recipe, args.url, recipe.serve.retry_seconds)
    if args.served_model:
        raise TcragError("--served-model picks one of a server's models, so give its --url too.")
    model = model_of(args, recipe)
    if not args.model:
        say(f"running {model} in process")
    return open_engine(
        model=model,
        draft=getattr(args, "draft", None),
        speculative_tokens=recipe.serve.speculative_tokens,
        thinking_tokens=recipe.serve.thinking_tokens,
    )


def backend_of(args: argparse.Namespace) -> "Backend":
    """What `tcrag api` and `tcrag mcp` answer with."""
    from agent.tools import open_recipe_tools
    from knowledge.base import open_tools
    from service.backend import Backend
    from tcrag_core.system.network import local_url

    recipe = recipe_of(args)
    if args.model:
        connect = partial(engine_of, args, recipe)
    else:
        url = args.url or local_url(recipe.serve.host, recipe.serve.port)
        connect = partial(open_server, args, recipe, url, recipe.service.retry_seconds)

    def current_tools() -> list["Tool"]:
        # Load the settings again, because the knowledge base may have been rebuilt.
        return open_tools(args.kb, recipe_of(args).knowledge)

    functions = open_recipe_tools(recipe.tools)
    return Backend(connect, current_tools, recipe.agent, args.kb, functions=functions)
