"""Search a knowledge base, as the agent would."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY")
    parser.add_argument(
        "--kb", type=options.folder, required=True, metavar="DIR", help="the knowledge base"
    )
    parser.add_argument("-k", type=options.count, default=5, metavar="N", help="default: 5")
    parser.add_argument("--json", action="store_true", help="print id, text, source and score")
    options.add_recipe(parser, "the knowledge base's own settings")


def run(args: argparse.Namespace) -> None:
    import asyncio
    from dataclasses import asdict

    from knowledge.base import open_tools
    from tcrag.display import print_json
    from tcrag_core.progress import printable

    [tool] = open_tools(args.kb, options.recipe_of(args, "laptop").knowledge)
    passages = asyncio.run(tool.search(args.query, args.k))
    if args.json:
        print_json([asdict(passage) for passage in passages])
        return
    for passage in passages:
        print(printable(f"{passage.score:.3f}  {passage.source}\n{passage.text}\n"))
