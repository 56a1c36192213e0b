"""Print the text that tcrag reads from files, as JSON lines."""

import argparse
import json

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="the files, folders or globs to read"
    )
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from data_prep.readers.files import find_files
    from data_prep.readers.reading import Reader
    from tcrag_core.output.progress import say

    recipe = options.recipe_of(args, "qwen32b")
    reader = Reader(recipe.data.columns)
    files = find_files(args.paths)
    count = 0
    for document in reader.documents(files):
        count += 1
        fields = {key: getattr(document, key) for key in ("id", "title", "text", "source")}
        print(json.dumps(fields, ensure_ascii=False))
    if count == 0:
        raise reader.nothing_read(args.paths)
    say(f"{count:,} documents from {len(files):,} files, {len(reader.unreadable):,} unreadable")
