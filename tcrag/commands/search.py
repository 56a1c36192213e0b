"""Search a knowledge base, as the agent would."""

import argparse

from tcrag import options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="a question, or a few words")
    parser.add_argument("--kb", type=user_path, metavar="DIR", help="the knowledge base")
    parser.add_argument(
        "--tool",
        metavar="NAME",
        help="documents, graph, encyclopedia, web or records (default: the first that there is)",
    )
    parser.add_argument("-k", type=options.count, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--json", action="store_true", help="print id, text, source, score and notice"
    )
    options.add_recipe(parser, "the knowledge base's own settings")


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from tcrag.display import print_json
    from tcrag.workflows.search import run_search
    from tcrag_core.output.progress import printable, say

    recipe = options.recipe_of(args, "laptop")
    passages = run_search(
        args.query, kb=args.kb, settings=recipe.knowledge, tool_name=args.tool, count=args.k
    )
    if args.json:
        print_json([asdict(passage) for passage in passages])
        return
    if not passages:
        say("nothing found")
    for passage in passages:
        print(printable(f"{passage.score:.3f}  {passage.source}\n{passage.text}\n"))
    for notice in dict.fromkeys(passage.notice for passage in passages if passage.notice):
        print(f"Note: {notice}")
