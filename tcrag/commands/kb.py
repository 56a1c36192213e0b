"""List the files of a knowledge base, remove some, or erase what was removed."""

import argparse
from typing import Any

from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("list", "remove", "compact"),
        help="`list` shows the indexed files, `remove` takes the PATHs out of the knowledge base, "
        "and `compact` erases removed text from the disk",
    )
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="the files, folders or globs to remove, which need not be on disk",
    )
    parser.add_argument(
        "--kb", type=user_path, required=True, metavar="DIR", help="the knowledge base's folder"
    )
    parser.add_argument("--json", action="store_true", help="print the list as JSON")


def run(args: argparse.Namespace) -> None:
    from knowledge.upkeep import compact, list_files, remove_files
    from tcrag.display import print_json
    from tcrag_core.errors import TcragError

    if args.action == "remove":
        if not args.paths or "" in args.paths:
            raise TcragError("Name the files or folders to remove.")
        print_json(remove_files(args.kb, args.paths))
    elif args.paths:
        raise TcragError(f"`tcrag kb {args.action}` takes no path, but got {args.paths[0]}.")
    elif args.action == "compact":
        print_json(compact(args.kb))
    elif args.json:
        print_json(list_files(args.kb))
    else:
        _print_files(list_files(args.kb))


def _print_files(files: list[dict[str, Any]]) -> None:
    from tcrag_core.output.progress import printable

    for file in files:
        lines = [f"{file['path']} ({file['collection']})"]
        for key, value in file["metadata"].items():
            lines.append(f"    {key}: {', '.join(value.splitlines())}")
        lines += [f"    warning: {notice}" for notice in file["notices"]]
        print(printable("\n".join(lines)))
    print(f"{len(files):,} file(s)")
