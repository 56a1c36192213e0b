"""Clean, deduplicate, tokenize and pack files into a training corpus."""

import argparse

from tcrag import options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="the files, folders or globs to train on (default: data.paths)",
    )
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="DIR",
        help="the folder to write the corpus to (default: corpus/ in the recipe's run_dir)",
    )
    parser.add_argument(
        "--exclude",
        nargs="+",
        action="extend",
        default=[],
        metavar="BENCHMARK",
        help="files of test questions; a document that holds one is dropped. These add to "
        "data.exclude, and to the exclusions that this corpus was given before",
    )
    parser.add_argument(
        "--clear-exclusions",
        action="store_true",
        help="forget the exclusions that this corpus was given before",
    )
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from data_prep.corpus.mix import say_mix
    from tcrag.display import print_json
    from tcrag.workflows.preparation import run_preparation
    from tcrag_core.output.progress import say

    recipe = options.recipe_of(args, "qwen32b")
    out = args.out or recipe.corpus_dir
    manifest = run_preparation(
        recipe,
        paths=args.paths,
        out=out,
        exclude=args.exclude,
        clear_exclusions=args.clear_exclusions,
    )
    print_json(manifest.results)
    say_mix(out)
    say(f"the report is {out / 'report.html'}, and report.json beside it")
