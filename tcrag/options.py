"""The options that commands share."""

import argparse
import json
import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from configs import Recipe

# `section.key=value`, `model=value` or `run_dir=value`.
_OVERRIDE = re.compile(r"(?:[A-Za-z_]+(?:\.[^\W\d][\w-]*)+|model|run_dir)=.*", re.DOTALL)
_TAKE_A_PAIR = ("--filter", "--meta")  # After these, `model=x` is metadata and no setting.
_LARGEST_COUNT = 1000
SETTINGS_HINT = "Change any setting of the recipe by adding section.key=value."


def add_recipe(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--recipe",
        metavar="NAME_OR_PATH",
        help="the settings to use: qwen32b, qwen32b-full, laptop, demo or a YAML file "
        f"(default: {default})",
    )
    parser.epilog = SETTINGS_HINT


def add_traces(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--traces",
        nargs="+",
        metavar="PATH",
        help="earlier answers to take the prompts from: audit logs, or the output of "
        f"`tcrag ask --json` or `tcrag eval` (default: {default})",
    )


def add_filter(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--filter",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="search only passages with this metadata; repeat a key to allow several values. "
        "Dates take 'date>=2020', 'date<=2024-06' or date=2020..2024, and superseded=true "
        "searches retired editions",
    )


def parse_with_overrides(
    parser: argparse.ArgumentParser, argv: Sequence[str]
) -> argparse.Namespace:
    """Parse the arguments, and put the settings among them into `args.overrides`.

    Settings may stand anywhere before `--`.
    """
    end = argv.index("--") if "--" in argv else len(argv)
    overrides = []
    arguments = []
    for previous, word in pairwise(["", *argv[:end]]):
        if _is_override(word) and previous not in _TAKE_A_PAIR:
            overrides.append(word)
        else:
            arguments.append(word)
    arguments += argv[end:]
    args = parser.parse_intermixed_args(arguments)
    if overrides and "recipe" not in args:
        parser.error(f"this command takes no settings: {overrides[0]}")
    args.overrides = overrides
    return args


def _is_override(word: str) -> bool:
    """The name of a file is not one, and nor is a question such as `pH=7.2, is that low?`."""
    return bool(_OVERRIDE.fullmatch(word)) and not os.path.lexists(word)


def flags_as_settings(args: argparse.Namespace, flags: dict[str, object]) -> None:
    """Turn the flags that were given into overrides, so that they are checked like any setting."""
    for setting, value in flags.items():
        if value is not None:
            args.overrides.append(f"{setting}={json.dumps(value, ensure_ascii=False)}")


def recipe_of(args: argparse.Namespace, default: str) -> "Recipe":
    """With no --recipe, a knowledge base keeps the settings that it was built with."""
    from configs import load_recipe

    recorded = []
    if args.recipe is None and getattr(args, "kb", None):
        from knowledge.store.catalog import recorded_settings

        for key, value in recorded_settings(args.kb).items():
            recorded.append(f"knowledge.{key}={json.dumps(value)}")
    return load_recipe(args.recipe or default, [*recorded, *args.overrides])


def given_of(args: argparse.Namespace, default: str) -> set[str]:
    """The names of the settings that come from the user, and not from a shipped recipe."""
    from configs.loader import given_settings

    return given_settings(args.recipe or default, args.overrides)


def count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _LARGEST_COUNT:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to {_LARGEST_COUNT}")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("give a whole number")
    return int(text)
