"""Search a knowledge base, as the agent would."""

import argparse

from tcrag import options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="a question, or a few words")
    parser.add_argument(
        "--kb",
        type=user_path,
        metavar="DIR",
        help="the knowledge base to search, a folder that `tcrag index` wrote",
    )
    parser.add_argument(
        "--tool",
        metavar="NAME",
        help="which search to use: documents, graph, encyclopedia, web or records (default: the "
        "first that is available)",
    )
    parser.add_argument(
        "-k",
        type=options.count,
        default=5,
        metavar="N",
        help="how many passages to print (default: 5)",
    )
    parser.add_argument(
        "--json",
        action="store_true",
        help="print each passage's id, text, source, score, notice and metadata as JSON",
    )
    options.add_filter(parser)
    options.add_recipe(parser, "the knowledge base's own settings")


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from knowledge.filter_parsing import parse_conditions
    from knowledge.filters import SUPERSEDED
    from knowledge.labels import labelled_source
    from tcrag.display import print_json
    from tcrag.workflows.search import run_search
    from tcrag_core.output.progress import printable, say
    from tcrag_core.text.language import is_chinese

    only = parse_conditions(args.filter)
    recipe = options.recipe_of(args, "laptop")
    passages = run_search(
        args.query,
        kb=args.kb,
        settings=recipe.knowledge,
        tool_name=args.tool,
        count=args.k,
        only=only,
    )
    if not passages and args.filter:
        say(f"nothing found within the filter: {only.describe()}")
        if SUPERSEDED not in only.any_of:
            say("superseded passages are searched only with --filter superseded=true")
    elif not passages and not args.json:
        say("nothing found")
    if args.json:
        print_json([asdict(passage) for passage in passages])
        return
    language = "zh" if is_chinese(args.query) else "en"
    for passage in passages:
        source = labelled_source(passage.source, passage.metadata, language)
        print(printable(f"{passage.score:.3f}  {source}\n{passage.text}\n"))
    notices = [notice for passage in passages for notice in passage.notice.splitlines()]
    for notice in dict.fromkeys(notices):
        print(printable(f"Note: {notice}"))
