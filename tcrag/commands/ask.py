"""Answer a question with the agent, and show its stack at work."""

import argparse
from typing import TYPE_CHECKING

from tcrag import options

if TYPE_CHECKING:
    from configs import Recipe
    from inference.engine import Engine


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument("--kb", type=options.folder, metavar="DIR", help="a knowledge base")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--url", help="a served model, such as http://127.0.0.1:8000")
    where.add_argument(
        "--model",
        metavar="NAME_OR_DIR",
        help="a model to run in process (default: the recipe's export, or its base model)",
    )
    parser.add_argument("--draft", metavar="NAME_OR_DIR", help="a draft to speculate with")
    parser.add_argument(
        "--json", action="store_true", help="print the whole result, with its trace"
    )
    options.add_recipe(parser, "qwen32b with --url, otherwise laptop")


def run(args: argparse.Namespace) -> None:
    from agent import Agent
    from knowledge.base import open_tools
    from tcrag.display import print_answer, print_json, show_event
    from tcrag_core.errors import TcragError

    if not args.question.strip():
        raise TcragError("The question is empty.")
    recipe = options.recipe_of(args, "qwen32b" if args.url else "laptop")
    tools = open_tools(args.kb, recipe.knowledge)
    result = Agent(_engine(args, recipe), tools, recipe.agent).ask(
        args.question, on_event=show_event
    )
    if args.json:
        print_json(result.to_dict())
    if result.error:
        raise TcragError(result.error)
    if not args.json:
        print_answer(result)


def _engine(args: argparse.Namespace, recipe: "Recipe") -> "Engine":
    from inference.opening import open_engine
    from pretrain.stage import PRETRAINING, exported_model
    from tcrag_core.hardware import require_gpus
    from tcrag_core.progress import say

    model = args.model
    if not (args.url or model):
        require_gpus(min(recipe.hardware.gpus, 1), 0, f"Running {recipe.model} without --url")
        run_manifest = PRETRAINING.read(recipe.pretrain_dir)
        model = exported_model(recipe) if run_manifest and run_manifest.complete else recipe.model
        say(f"running {model} in process")
    lookahead = recipe.serve.speculative_tokens
    return open_engine(url=args.url, model=model, draft=args.draft, speculative_tokens=lookahead)
