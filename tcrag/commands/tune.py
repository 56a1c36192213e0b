"""Time the training layouts that fit this machine, and store the fastest for `tcrag pretrain`."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the trials as JSON")
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from pretrain.tuning.results import fastest
    from pretrain.tuning.stage import tune
    from tcrag.display import print_json, print_tuning

    recipe = options.recipe_of(args, "qwen32b")
    given = options.given_of(args, "qwen32b")
    trials = tune(recipe, given)
    best = fastest(trials, recipe, given)
    assert best, "tune fails unless a layout ran"
    if args.json:
        print_json({"trials": [asdict(trial) for trial in trials], "fastest": asdict(best.layout)})
    else:
        print_tuning(trials)
        print(f"\n`make pretrain` will take: {best.layout}")
