"""Replay the trace that `tcrag ask --json` printed."""

import argparse

from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=user_path, metavar="FILE", help="the saved JSON")


def run(args: argparse.Namespace) -> None:
    from agent.result import read_trace
    from agent.trace.text import event_lines
    from tcrag.display import print_answer

    result = read_trace(args.file)
    for event in result.trace:
        print(*event_lines(event), sep="\n")
    print()
    print_answer(result)
