"""Train a W2NER model that finds entities for the graph and the encyclopedia."""

import argparse

from tcrag import options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="labelled files in CMeEE's or PubTator's format; those named *test* are held out, or "
        "else a fifth of all",
    )
    parser.add_argument(
        "--out",
        type=user_path,
        required=True,
        metavar="DIR",
        help="the folder to write the model to",
    )
    parser.add_argument(
        "--encoder",
        default="google-bert/bert-base-multilingual-cased",
        metavar="NAME_OR_DIR",
        help="the encoder to start from (default: %(default)s)",
    )
    parser.add_argument(
        "--epochs",
        type=options.count,
        default=5,
        metavar="N",
        help="passes over the data (default: 5)",
    )


def run(args: argparse.Namespace) -> None:
    from tcrag.display import print_json
    from tcrag_core.errors import require_extra
    from tcrag_core.output.progress import say

    require_extra("local", "Training W2NER", "torch", "transformers")
    from knowledge.entities.training import train_ner

    report = train_ner(args.paths, args.out, args.encoder, args.epochs)
    print_json(report)
    say(f"To search with it, set knowledge.ner_model={args.out}")
