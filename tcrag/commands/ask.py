"""Answer a question with the agent, and show its stack at work."""

import argparse

from tcrag import engines
from tcrag_core.text.given import user_path

_FORMS = ("sentence", "phrase", "list", "yes_no", "yes_no_maybe", "option", "options", "text")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION", help="in English or Chinese")
    parser.add_argument("--kb", type=user_path, metavar="DIR", help="a knowledge base")
    parser.add_argument(
        "--form", choices=_FORMS, default="sentence", help="of the answer (default: sentence)"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the whole result, with its trace"
    )
    engines.add_model(parser)


def run(args: argparse.Namespace) -> None:
    from agent import Agent
    from knowledge.base import open_tools
    from tcrag.display import print_answer, print_json, show_event
    from tcrag_core.errors import TcragError

    if not args.question.strip():
        raise TcragError("The question is empty.")
    recipe = engines.recipe_of(args)
    tools = open_tools(args.kb, recipe.knowledge)
    engine = engines.engine_of(args, recipe)
    agent = Agent(engine, tools, recipe.agent)
    result = agent.ask(args.question, on_event=show_event, form=args.form)
    if args.json:
        print_json(result.to_dict())
    if result.error:
        raise TcragError(result.error)
    if not args.json:
        print_answer(result)
