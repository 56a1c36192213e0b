"""Train a W2NER model that finds entities for the graph and the encyclopedia."""

import argparse

from tcrag import options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="CMeEE or PubTator files; those named *test* are held out, or else a fifth of all",
    )
    parser.add_argument(
        "--out", type=user_path, required=True, metavar="DIR", help="gets the model"
    )
    parser.add_argument(
        "--encoder",
        default="google-bert/bert-base-multilingual-cased",
        metavar="NAME_OR_DIR",
        help="default: %(default)s",
    )
    parser.add_argument("--epochs", type=options.count, default=5, metavar="N", help="default: 5")


def run(args: argparse.Namespace) -> None:
    from tcrag.display import print_json
    from tcrag_core.errors import require_extra
    from tcrag_core.output.progress import say

    require_extra("local", "Training W2NER", "torch", "transformers")
    from knowledge.entities.training import train_ner

    report = train_ner(args.paths, args.out, args.encoder, args.epochs)
    print_json(report)
    say(f"To search with it, set knowledge.ner_model={args.out}")
