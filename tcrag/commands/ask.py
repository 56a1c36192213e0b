"""Answer a question with checked claims and citations, and show the agent's steps."""

import argparse

from tcrag import engines, options
from tcrag_core.errors import TcragError
from tcrag_core.text.given import user_path

_FORMS = ("sentence", "phrase", "list", "yes_no", "yes_no_maybe", "option", "options", "text")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION", help="the question, in English or Chinese")
    parser.add_argument(
        "--kb",
        type=user_path,
        metavar="DIR",
        help="the knowledge base to search, a folder that `tcrag index` wrote",
    )
    parser.add_argument(
        "--form",
        choices=_FORMS,
        default="sentence",
        help="the kind of answer to give (default: sentence)",
    )
    parser.add_argument(
        "--json",
        action="store_true",
        help="print the whole result as JSON, with its claims and its trace",
    )
    parser.add_argument(
        "--context",
        action="append",
        default=[],
        metavar="TEXT",
        help="facts about the patient, such as 'eGFR 20, penicillin allergy'; may be repeated",
    )
    parser.add_argument(
        "--instructions",
        default="",
        metavar="TEXT",
        help="how to answer, such as 'Give the route with each dose'",
    )
    parser.add_argument(
        "--language",
        choices=("en", "zh"),
        help="the language of the answer (default: the question's)",
    )
    parser.add_argument(
        "--approve",
        action="append",
        default=[],
        metavar="TOOL",
        help="allow every call of this tool, which otherwise needs approval; may be repeated",
    )
    options.add_filter(parser)
    engines.add_model(parser)


def run(args: argparse.Namespace) -> None:
    import asyncio

    from agent import Agent
    from agent.tools import open_recipe_tools
    from knowledge.base import open_tools
    from knowledge.filter_parsing import parse_conditions
    from knowledge.scope import scope_of
    from tcrag.display import print_answer, print_json, show_event

    if not args.question.strip():
        raise TcragError("The question is empty.")
    only = parse_conditions(args.filter)
    recipe = engines.recipe_of(args)
    tools = open_tools(args.kb, recipe.knowledge)
    asyncio.run(scope_of(tools, only))  # A wrong key is refused before a model is loaded.
    functions = open_recipe_tools(recipe.tools)
    for name in args.approve:
        if name not in [function.name for function in functions]:
            raise TcragError(f"--approve names {name}, and the recipe has no such tool.")
    engine = engines.engine_of(args, recipe)
    agent = Agent(engine, [*tools, *functions], recipe.agent, instructions=args.instructions)
    result = agent.ask(
        args.question,
        on_event=show_event,
        form=args.form,
        filters=only,
        context=args.context,
        language=args.language,
        approve=lambda call: call.tool in args.approve,
    )
    if args.json:
        print_json(result.to_dict())
    if result.error:
        raise TcragError(result.error)
    if not args.json:
        print_answer(result)
