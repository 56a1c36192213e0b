"""Read, deduplicate, tokenize and pack files into a training corpus."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files, folders or globs (default: data.paths)"
    )
    parser.add_argument(
        "--out", type=options.folder, metavar="DIR", help="default: corpus/ in the recipe's run_dir"
    )
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from data_prep.corpus import prepare
    from tcrag.display import print_json
    from tcrag_core.errors import TcragError

    recipe = options.recipe_of(args, "qwen32b")
    if not (paths := args.paths or recipe.data.paths):
        raise TcragError("Name your files: make data DATA=PATH (tcrag prepare PATH).")
    print_json(prepare(paths, args.out or recipe.corpus_dir, recipe).results)
