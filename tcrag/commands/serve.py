"""Serve the pretrained model and its draft with vLLM, until Ctrl-C."""

import argparse
import shlex
from contextlib import suppress

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="NAME_OR_DIR", help="serve this model, with no draft")
    parser.add_argument("--draft", metavar="NAME_OR_DIR", help="speculate with this draft")
    parser.add_argument(
        "--dry-run", action="store_true", help="print the vLLM command and its variables, and stop"
    )
    options.add_recipe(parser, "qwen32b")
    parser.description = f"{__doc__} With VLLM_API_KEY set, every route but /health needs that key."


def run(args: argparse.Namespace) -> None:
    from inference.vllm.deployment import require_vllm
    from inference.vllm.server import serve
    from tcrag.workflows.deployments import any_model, trained
    from tcrag_core.output.progress import say

    recipe = options.recipe_of(args, "qwen32b")
    if not args.dry_run:
        require_vllm(recipe.serve)
    if args.model:
        deployment = any_model(recipe, args.model, args.draft, dry_run=args.dry_run)
    else:
        deployment = trained(recipe, args.draft, dry_run=args.dry_run)
    if args.dry_run:
        print(shlex.join(deployment.command()))
        variables = [f"{name}={value}" for name, value in deployment.variables().items()]
        say(f"with the variables {shlex.join(variables)}")
        say("tcrag also adds the middleware that guards all routes", "dim")
        if deployment.gpus:
            deployment.budget.require_room_to_score()
        return
    log = recipe.run_dir / "serve.log"
    with serve(deployment, log) as process, suppress(KeyboardInterrupt):
        print(deployment.url, flush=True)
        say(f'ready. Try: tcrag ask "What is metformin for?" --url {deployment.url}')
        process.wait()  # if this returns, leaving the block says why vLLM stopped
    say("stopped")
