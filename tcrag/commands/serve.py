"""Serve the pretrained model and its draft with vLLM, until Ctrl-C."""

import argparse
import shlex
from contextlib import suppress
from typing import TYPE_CHECKING

from tcrag import options

if TYPE_CHECKING:
    from inference.vllm.deployment import Deployment


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME_OR_DIR",
        help="serve this model in place of the recipe's export; it gets no draft unless one won "
        "`tcrag bench` for it",
    )
    parser.add_argument(
        "--adapter",
        nargs="?",
        const="",
        metavar="DIR",
        help="serve a LoRA adapter beside its base model, to compare the two (default: the "
        "finished run's). --model then says where the base is",
    )
    parser.add_argument(
        "--draft", metavar="NAME_OR_DIR", help="the draft model to use for speculative decoding"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print the vLLM command and its variables, and stop"
    )
    options.add_recipe(parser, "qwen32b")
    parser.description = f"{__doc__} With VLLM_API_KEY set, every route but /health needs that key."


def run(args: argparse.Namespace) -> None:
    from inference.vllm.notices import announce, warn_as_a_start_would
    from inference.vllm.server import serve
    from tcrag.workflows.deployments import to_serve
    from tcrag_core.output.progress import say

    recipe = options.recipe_of(args, "qwen32b")
    deployment = to_serve(
        recipe,
        model=args.model,
        draft=args.draft,
        adapter=args.adapter,
        dry_run=args.dry_run,
        given=options.given_of(args, "qwen32b"),
    )
    announce(deployment)
    if args.dry_run:
        warn_as_a_start_would(deployment)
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
        _say_ready(deployment, ask)
        process.wait()  # If this returns, leaving the block says why vLLM stopped.
    say("stopped")


def _say_ready(deployment: "Deployment", ask: list[str]) -> None:
    from inference.vllm.adapter import SERVED_ADAPTER, SERVED_BASE
    from tcrag_core.output.progress import say

    if not deployment.adapter:
        say(f"ready. Try: {shlex.join(ask)}")
        return
    say(
        f"ready, with two models: `{SERVED_BASE}`, and `{SERVED_ADAPTER}`, which is the base with "
        f"{deployment.adapter.folder}. A client that names neither gets `{SERVED_BASE}`. Try:"
    )
    for name in (SERVED_BASE, SERVED_ADAPTER):
        say(f"  {shlex.join([*ask, '--served-model', name])}")


def _speculation(deployment: "Deployment") -> str:
    if deployment.draft:
        return f"with the draft {deployment.draft}"
    if deployment.settings.method == "own":
        return "with your serve.speculative_config"
    if deployment.settings.method == "ngram":
        return "with n-gram speculation"
    return "with no speculation"


def _print_command(deployment: "Deployment") -> None:
    from tcrag_core.output.progress import say

    print(shlex.join(deployment.command()))
    variables = [f"{name}={value}" for name, value in deployment.variables().items()]
    say(f"with the variables {shlex.join(variables)}")
    say("tcrag also adds the middleware that guards all routes", "dim")
