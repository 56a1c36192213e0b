"""Check answers against their passages, claim by claim."""

import argparse

from tcrag import engines, options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=user_path,
        metavar="FILE",
        help="JSON Lines or a table, with question, answer and passages in each record",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the checks as a JSON list, in the file's order"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--url",
        help="a served model, which judges the claims if it passes the judge's exam (default: the "
        "entailment models judge)",
    )
    where.add_argument(
        "--model",
        metavar="NAME_OR_DIR",
        help="a model to run in this process, which judges on the same condition",
    )
    engines.add_served_model(parser)
    options.add_recipe(parser, "laptop")


def run(args: argparse.Namespace) -> None:
    from agent import Verifier
    from tcrag.display import print_checks, print_json
    from tcrag.workflows.verification import read_answers, require_checked, verify_all

    recipe = options.recipe_of(args, "laptop")
    answers = read_answers(args.file)
    engine = None
    if args.url or args.model or args.served_model:
        engine = engines.engine_of(args, recipe)
    verifier = Verifier(engine, recipe.agent)
    checks = verify_all(verifier, engine, answers, recipe.eval.concurrency)
    if args.json:
        print_json([check.to_dict() for check in checks])
    else:
        print_checks([answer.question for answer in answers], checks)
    require_checked(args.file, checks)
