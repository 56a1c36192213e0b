"""Have a model rewrite sources of the corpus as paraphrases and questions, so that facts stick."""

import argparse

from tcrag import engines, options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="the sources to rewrite, as the packed corpus's report names them (default: "
        "rewrite.sources)",
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--url",
        help="vLLM or any OpenAI-compatible chat server to write with; the sources' text is sent "
        "there",
    )
    where.add_argument(
        "--model",
        metavar="NAME_OR_DIR",
        help="a model to start on this machine instead (default: the recipe's)",
    )
    engines.add_served_model(parser)
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from tcrag.display import print_json
    from tcrag.workflows.rewriting.publishing import dropped_file
    from tcrag.workflows.rewriting.stage import run_rewriting
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import say

    if args.served_model and not args.url:
        raise TcragError("--served-model picks one of a server's models, so give its --url too.")
    flags = {"rewrite.sources": args.sources or None, "serve.served_model": args.served_model}
    options.flags_as_settings(args, flags)
    recipe = options.recipe_of(args, "qwen32b")
    reports = run_rewriting(recipe, model=args.model, url=args.url)

    print_json({source: vars(report) for source, report in reports.items()})
    for source, report in reports.items():
        say(
            f"{source}: {report.kept.total():,} rewrites kept, and {report.dropped.total():,} "
            f"dropped, which are in {dropped_file(recipe.rewrites_dir, source)}"
        )
    empty = [source for source, report in reports.items() if not report.kept]
    if empty:
        raise TcragError(
            f"No rewrite of {', '.join(empty)} passed the checks, so any earlier ones stay. "
            "Read the dropped ones, and try a stronger model."
        )
    say("Run `make data` again, with the same files, to pack the rewrites into the corpus.")
