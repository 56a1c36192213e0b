"""Serve the pretrained model and its draft with vLLM, until Ctrl-C."""

import argparse
import shlex
from contextlib import suppress
from typing import TYPE_CHECKING

from tcrag import options

if TYPE_CHECKING:
    from configs import Recipe
    from inference.server import Deployment


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="NAME_OR_DIR", help="serve this model, with no draft")
    parser.add_argument("--dry-run", action="store_true", help="print the vLLM command and stop")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from inference.server import require_vllm, serve, vllm_command
    from tcrag_core.errors import TcragError
    from tcrag_core.processes import log_tail
    from tcrag_core.progress import say

    recipe = options.recipe_of(args, "qwen32b")
    if not args.dry_run:
        require_vllm(recipe.serve)
    deployment = _any_model(recipe, args.model, args.dry_run) if args.model else trained(recipe)
    if args.dry_run:
        print(shlex.join(vllm_command(deployment)))
        return
    log = recipe.run_dir / "serve.log"
    with serve(deployment, log) as process, suppress(KeyboardInterrupt):
        print(deployment.url, flush=True)
        say(f'ready. Try: tcrag ask "What is metformin for?" --url {deployment.url}')
        raise TcragError(f"vLLM stopped with code {process.wait()}. {log_tail(log)}")
    say("stopped")


def trained(recipe: "Recipe") -> "Deployment":
    """The recipe's own export and draft."""
    from inference.draft import draft_for
    from inference.server import Deployment
    from pretrain.stage import exported_model

    model = exported_model(
        recipe, "Run `make pretrain DATA=PATH`, or serve any model: make serve MODEL=NAME."
    )
    draft = draft_for(model, recipe.draft_dir) if recipe.serve.speculative_tokens else None
    return Deployment(model, draft, recipe.hardware.gpus, recipe.serve)


def _any_model(recipe: "Recipe", name: str, dry_run: bool) -> "Deployment":
    from inference.server import Deployment
    from tcrag_core.hardware import gpu_memory_gib
    from tcrag_core.models import model_folder
    from tcrag_core.progress import say

    gpus = min(recipe.hardware.gpus, len(gpu_memory_gib()))
    if gpus != recipe.hardware.gpus:
        say(f"serving on {f'the {gpus} GPU(s) here' if gpus else 'the CPU: there is no GPU here'}")
    return Deployment(model_folder(name, weights=not dry_run), None, gpus, recipe.serve, name)
