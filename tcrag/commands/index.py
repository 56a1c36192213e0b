"""Add files to a knowledge base. Files that have not changed are skipped."""

import argparse

from tcrag import options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="the files, folders or globs to add"
    )
    parser.add_argument(
        "--kb",
        type=user_path,
        required=True,
        metavar="DIR",
        help="the knowledge base's folder, which is made if it does not exist",
    )
    parser.add_argument(
        "--as",
        dest="collection",
        choices=("documents", "graph", "records", "encyclopedia"),
        default="documents",
        help="the collection that the files go into; records are patient records (default: "
        "documents)",
    )
    parser.add_argument(
        "--meta",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="metadata for these files, which later runs keep; supersedes=PATH retires that older "
        "file; may be repeated",
    )
    parser.add_argument(
        "--drop-meta",
        action="append",
        default=[],
        metavar="KEY",
        help="remove the metadata that --meta gave these files under this key; may be repeated",
    )
    parser.add_argument(
        "--prune",
        action="store_true",
        help="remove indexed files that are no longer on disk: those under the paths, or all of "
        "them if no path is given",
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="with --prune, go ahead even if a folder is absent, empty or mostly missing",
    )
    options.add_recipe(parser, "the knowledge base's own settings, or laptop")


def run(args: argparse.Namespace) -> None:
    from knowledge.adding import index_as
    from knowledge.metadata import known_key, parse_meta
    from knowledge.store.catalog import recorded_settings, writing
    from knowledge.store.labelling import Labelling
    from tcrag.display import print_json
    from tcrag_core.errors import TcragError

    # With no files named, those that older readers read are read again.
    if not (args.paths or args.prune or recorded_settings(args.kb)):
        raise TcragError("Name the files to index, or give --prune.")
    if (args.meta or args.drop_meta) and not args.paths:
        raise TcragError("Name the files whose metadata is to change.")
    if args.force and not args.prune:
        raise TcragError("--force has a meaning only with --prune.")
    dropped = frozenset(map(known_key, args.drop_meta))
    labelling = Labelling(given=parse_meta(args.meta), dropped=dropped)
    recipe = options.recipe_of(args, "laptop")
    with writing(args.kb, recipe.knowledge) as catalog:
        report = index_as(
            args.collection,
            catalog,
            args.paths,
            recipe.data.columns,
            args.prune,
            force=args.force,
            labelling=labelling,
        )
    print_json(report)
