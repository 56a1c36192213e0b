"""Add files to a knowledge base. Files that have not changed cost nothing."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files, folders or globs")
    parser.add_argument(
        "--kb", type=options.folder, required=True, metavar="DIR", help="the knowledge base"
    )
    parser.add_argument(
        "--as",
        dest="collection",
        choices=("documents", "graph", "records", "encyclopedia"),
        default="documents",
        help="what the files are (default: documents)",
    )
    parser.add_argument("--prune", action="store_true", help="remove files that no longer exist")
    options.add_recipe(parser, "the knowledge base's own settings, or laptop")


def run(args: argparse.Namespace) -> None:
    from knowledge.catalog import writing
    from knowledge.encyclopedia import encyclopedia
    from knowledge.graph.building import GRAPH
    from knowledge.records.building import RECORDS
    from knowledge.staging import index_collection
    from tcrag.display import print_json
    from tcrag_core.errors import TcragError

    if not (args.paths or args.prune):
        raise TcragError("Name the files to index, or give --prune.")
    recipe = options.recipe_of(args, "laptop")
    columns = recipe.data.columns
    with writing(args.kb, recipe.knowledge) as catalog:
        if args.collection == "documents":
            from knowledge.indexing import index_documents

            report = index_documents(
                catalog, args.paths, columns, "deleted" if args.prune else "nothing"
            )
        else:
            built = {c.name: c for c in (GRAPH, RECORDS, encyclopedia(recipe.knowledge, columns))}
            report = index_collection(catalog, built[args.collection], args.paths, args.prune)
    print_json(report)
