"""Parse the command line, run one command, and turn a user's mistake into a message."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from tcrag import __version__
from tcrag.help import add_example
from tcrag.options import parse_with_overrides

# Each is a module of `commands/`. The help lists them in this order.
_COMMANDS = (
    "demo",
    "doctor",
    "read",
    "prepare",
    "rewrite",
    "plan",
    "tune",
    "pretrain",
    "export",
    "distill",
    "serve",
    "bench",
    "index",
    "kb",
    "search",
    "ner",
    "ask",
    "verify",
    "score",
    "trace",
    "api",
    "mcp",
    "eval",
    "calibrate",
)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
    args = _parse(list(argv))
    # `--help` has exited by this point, and so does not wait for these imports.
    from data_prep.readers.notices import printing_once
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import say

    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8, whatever the locale says.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    # Unwind on SIGTERM as on Ctrl-C, so that workers are stopped and partial files removed.
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with printing_once():
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as in `tcrag read ... | head`. Python flushes standard output once
        # more as it exits, so point that at nothing.
        devnull = os.open(os.devnull, os.O_WRONLY)
        os.dup2(devnull, sys.stdout.fileno())
    except (TcragError, OSError) as error:
        say(f"tcrag: {error}", "red")
        return 2
    except KeyboardInterrupt:
        say("tcrag: interrupted")
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    return 0


def build_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The parser of `tcrag` itself, and that of each command by its name."""
    parser = argparse.ArgumentParser(
        prog="tcrag",
        description="Train, serve and question a medical model.",
        epilog="`tcrag COMMAND --help` gives a command's arguments and an example.",
    )
    parser.add_argument("--version", action="version", version=f"tcrag {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        command = import_module(f"tcrag.commands.{name}")
        subparser = subparsers.add_parser(
            name,
            help=command.__doc__,
            description=command.__doc__,
            allow_abbrev=False,  # An abbreviation would break when a flag is added.
        )
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    return parser, subparsers.choices


def _parse(argv: list[str]) -> argparse.Namespace:
    parser, commands = build_parsers()
    if not argv:
        argv = ["--help"]
    name = argv[0]
    if name not in commands:  # This prints the help, the version or an error.
        return parser.parse_args(argv)
    add_example(commands[name], name)
    return parse_with_overrides(commands[name], argv[1:])
