"""Serve the pretrained model and its draft with vLLM, until Ctrl-C."""

import argparse
import shlex
from contextlib import suppress
from typing import TYPE_CHECKING

from tcrag import options

if TYPE_CHECKING:
    from inference.vllm.deployment import Deployment


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="NAME_OR_DIR", help="serve this model, with no draft")
    parser.add_argument("--draft", metavar="NAME_OR_DIR", help="speculate with this draft")
    parser.add_argument(
        "--dry-run", action="store_true", help="print the vLLM command and its variables, and stop"
    )
    options.add_recipe(parser, "qwen32b")
    parser.description = f"{__doc__} With VLLM_API_KEY set, every route but /health needs that key."


def run(args: argparse.Namespace) -> None:
    from inference.vllm.server import serve
    from tcrag.workflows.deployments import to_serve
    from tcrag_core.output.progress import say

    recipe = options.recipe_of(args, "qwen32b")
    deployment = to_serve(recipe, model=args.model, draft=args.draft, dry_run=args.dry_run)
    if args.dry_run:
        _print_command(deployment)
        if deployment.gpus:
            deployment.budget.require_room_to_score()
        return
    log = recipe.run_dir / "serve.log"
    with serve(deployment, log) as process, suppress(KeyboardInterrupt):
        print(deployment.url, flush=True)
        say(f"serving {deployment.model}, {_speculation(deployment)}")
        ask = ["tcrag", "ask", "What is metformin for?", "--url", deployment.url]
        if args.recipe:
            ask += ["--recipe", args.recipe]
        say(f"ready. Try: {shlex.join(ask)}")
        process.wait()  # If this returns, leaving the block says why vLLM stopped.
    say("stopped")


def _speculation(deployment: "Deployment") -> str:
    if deployment.draft:
        return f"with the draft {deployment.draft}"
    if deployment.settings.method == "ngram":
        return "with n-gram speculation"
    return "with no speculation"


def _print_command(deployment: "Deployment") -> None:
    from tcrag_core.output.progress import say

    print(shlex.join(deployment.command()))
    variables = [f"{name}={value}" for name, value in deployment.variables().items()]
    say(f"with the variables {shlex.join(variables)}")
    say("tcrag also adds the middleware that guards all routes", "dim")
