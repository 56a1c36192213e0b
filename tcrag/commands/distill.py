"""Train a small draft model on the agent's prompts, so that the large model is served faster."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME_OR_DIR",
        help="the large model that is served (default: the recipe's exported model)",
    )
    parser.add_argument(
        "--url",
        help="a server that already runs that model (default: start vLLM, or run the model in "
        "this process)",
    )
    parser.add_argument(
        "--questions",
        nargs="+",
        metavar="PATH",
        help="files of your own questions, for the agent to answer: tables, JSON, one question a "
        "line, chat logs or audit logs (default: draft.question_files)",
    )
    parser.add_argument(
        "--kb",
        metavar="DIR",
        help="the knowledge base that the agent searches (default: draft.kb, or else the passages "
        "that came with the questions, or else the corpus)",
    )
    options.add_traces(
        parser, "draft.traces; with no questions either, the model writes some on the corpus"
    )
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from tcrag.display import print_distillation
    from tcrag.workflows.distillation import run_distillation

    flags = {
        "draft.traces": args.traces,
        "draft.question_files": args.questions,
        "draft.kb": args.kb,
    }
    options.flags_as_settings(args, flags)
    recipe = options.recipe_of(args, "qwen32b")
    manifest = run_distillation(recipe, args.model, args.url)
    print_distillation(manifest.results)
    print(f"Draft: {recipe.draft_dir / 'model'}")
