"""Export a model from a checkpoint of pretraining, even while the run goes on."""

import argparse
import math
import shlex

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--step",
        type=options.whole_number,
        metavar="N",
        help="the step to export, whose checkpoint must have been kept (default: the newest, or "
        "the one that a finished run exported)",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        help="a new or empty folder to write to (default: exports/step-N in run_dir)",
    )
    parser.add_argument(
        "--adapter-share",
        type=_share,
        default=1.0,
        metavar="SHARE",
        help="how much of the training to keep, from 0 (the base model) to 1 (default: 1)",
    )
    parser.add_argument(
        "--adapter-only",
        action="store_true",
        help="write only the LoRA adapter, for `tcrag serve --adapter`, and no merged model",
    )
    options.add_recipe(parser, "qwen32b")
    parser.epilog = (
        "The recipe, or run_dir=DIR, only says which run to export. The settings stored with that "
        "run apply. If its base model has moved, add model=DIR."
    )


def run(args: argparse.Namespace) -> None:
    from tcrag_core.errors import require_extra
    from tcrag_core.output.progress import say
    from tcrag_core.text.given import user_path

    recipe = options.recipe_of(args, "qwen32b")
    require_extra("train", "Exporting a model", "torch")
    from pretrain.step_export import export_step
    from tcrag.display import print_gate

    exported = export_step(
        recipe,
        given=options.given_of(args, "qwen32b"),
        step=args.step,
        out=user_path(args.out) if args.out else None,
        share=args.adapter_share,
        merged=not args.adapter_only,
    )
    if exported.gate:
        print_gate(exported.gate)
    serve = ["tcrag", "serve"]
    if args.recipe:
        serve += ["--recipe", args.recipe]
    if exported.model:
        print(f"Model: {exported.model}")
        command = shlex.join([*serve, "--model", str(exported.model)])
        say(f"To serve it: {command}")
    if exported.adapter:
        print(f"Adapter: {exported.adapter}")
        command = shlex.join([*serve, "--adapter", str(exported.adapter)])
        say(f"To serve it beside its base: {command}")


def _share(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError("give a number from 0 to 1, such as 0.5")
    return share
