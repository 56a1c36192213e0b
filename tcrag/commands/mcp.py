"""Offer `ask` and `search` to an MCP client, over standard input and output."""

import argparse

from tcrag import engines
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kb",
        type=user_path,
        metavar="DIR",
        help="the knowledge base to search, a folder that `tcrag index` wrote",
    )
    engines.add_model(parser, served=True)


def run(args: argparse.Namespace) -> None:
    import sys
    from contextlib import redirect_stdout

    from tcrag_core.errors import require_extra

    require_extra("service", "tcrag mcp", "mcp")
    from service.mcp_server import create_mcp

    with redirect_stdout(sys.stderr):  # Standard output is for the protocol alone.
        backend = engines.backend_of(args)
        server = create_mcp(backend, engines.recipe_of(args).service)
    server.run()
