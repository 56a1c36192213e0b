"""Measure how uncertain the model is of a reply, by the paper's `cppl` and `uct`."""

import argparse

from tcrag import engines


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION", help="what was asked")
    parser.add_argument("text", metavar="TEXT", help="the reply to score")
    parser.add_argument("--json", action="store_true", help="print cppl, uct and tokens as JSON")
    engines.add_model(parser)


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from agent import Agent
    from tcrag.display import print_json

    recipe = engines.recipe_of(args)
    scores = Agent(engines.engine_of(args, recipe)).score(args.question, args.text)
    if args.json:
        print_json(asdict(scores))
    else:
        print(f"cppl {scores.cppl:.3f}, uct {scores.uct:.3f}, over {scores.tokens} tokens")
