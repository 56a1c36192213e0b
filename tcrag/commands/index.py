"""Add files to a knowledge base. Files that have not changed cost nothing."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files, folders or globs")
    parser.add_argument(
        "--kb", type=options.folder, required=True, metavar="DIR", help="the knowledge base"
    )
    parser.add_argument("--prune", action="store_true", help="remove files that no longer exist")
    options.add_recipe(parser, "the knowledge base's own settings, or laptop")


def run(args: argparse.Namespace) -> None:
    from knowledge.catalog import writing
    from knowledge.indexing import Prune, index_documents
    from tcrag.display import print_json

    recipe = options.recipe_of(args, "laptop")
    prune: Prune = "deleted" if args.prune else "nothing"
    with writing(args.kb, recipe.knowledge) as catalog:
        print_json(index_documents(catalog, args.paths, recipe.data.columns, prune))
