"""The options that commands share."""

import argparse
import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from configs import Recipe

_OVERRIDE = re.compile(r"(?:[A-Za-z_]+(?:\.[^\W\d][\w-]*)+|model|run_dir)=.*", re.DOTALL)


def add_recipe(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--recipe",
        metavar="NAME_OR_PATH",
        help=f"qwen32b, qwen32b-full, laptop or a YAML file (default: {default})",
    )
    parser.epilog = "Change any setting of the recipe by adding section.key=value."


def add_traces(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--traces",
        nargs="+",
        metavar="PATH",
        help=f"output of `tcrag ask --json` or `tcrag eval` (default: {default})",
    )


def parse_with_overrides(
    parser: argparse.ArgumentParser, argv: Sequence[str]
) -> argparse.Namespace:
    """Overrides may stand anywhere before `--`. `pH=7.2, is that low?` is no override."""
    end = argv.index("--") if "--" in argv else len(argv)
    settings = filter(_OVERRIDE.fullmatch, argv[:end])
    overrides = [word for word in settings if not os.path.lexists(word)]
    args = parser.parse_intermixed_args(
        [*(w for w in argv[:end] if w not in overrides), *argv[end:]]
    )
    if overrides and "recipe" not in args:
        parser.error(f"this command takes no settings: {overrides[0]}")
    args.overrides = overrides
    return args


def flags_as_settings(args: argparse.Namespace, flags: dict[str, object]) -> None:
    """Those that were given become overrides, and are checked like any other."""
    args.overrides += [
        f"{k}={json.dumps(value, ensure_ascii=False)}"
        for k, value in flags.items()
        if value is not None
    ]


def recipe_of(args: argparse.Namespace, default: str) -> "Recipe":
    """With no --recipe, a knowledge base keeps the settings that it was built with."""
    from configs import load_recipe

    recorded = {}
    if args.recipe is None and getattr(args, "kb", None):
        from knowledge.store.catalog import recorded_settings

        recorded = recorded_settings(args.kb)
    kept = [f"knowledge.{key}={json.dumps(value)}" for key, value in recorded.items()]
    return load_recipe(args.recipe or default, [*kept, *args.overrides])


def given_of(args: argparse.Namespace, default: str) -> set[str]:
    """The names of the settings that the user gave, and no shipped recipe."""
    from configs.loader import given_settings

    return given_settings(args.recipe or default, args.overrides)


def count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("give a whole number from 1 to 1000")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number")
    return int(text)
