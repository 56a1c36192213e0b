"""Serve the agent over HTTP: an OpenAI-compatible API and a web page, until Ctrl-C."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from tcrag import engines, options
from tcrag_core.text.given import user_path

if TYPE_CHECKING:
    from configs.schema import ServiceSettings
    from service.workers import Serve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kb",
        type=user_path,
        metavar="DIR",
        help="the knowledge base to search, a folder that `tcrag index` wrote",
    )
    parser.add_argument(
        "--host",
        help="the address to listen on; any but loopback needs TCRAG_API_KEY or service.keys "
        "(default: 127.0.0.1)",
    )
    parser.add_argument(
        "--port",
        type=options.whole_number,
        metavar="N",
        help="the port to listen on (default: 8080)",
    )
    parser.add_argument(
        "--workers",
        type=options.whole_number,
        metavar="N",
        help="how many processes answer requests (default: 1)",
    )
    engines.add_model(parser, served=True)
    parser.description = f"{__doc__} With TCRAG_API_KEY set, clients need that key."


def run(args: argparse.Namespace) -> None:
    from tcrag_core.errors import TcragError, require_extra
    from tcrag_core.output.progress import say
    from tcrag_core.system.network import listen

    require_extra("service", "tcrag api", "fastapi", "uvicorn", "prometheus_client")
    from service.running import KEY
    from service.workers import run_workers

    flags = {"service.host": args.host, "service.port": args.port, "service.workers": args.workers}
    options.flags_as_settings(args, flags)
    settings = engines.recipe_of(args).service
    if settings.workers > 1 and args.model:
        raise TcragError(
            f"With --model, each of the {settings.workers} workers would load the model again. "
            "Serve it once with `tcrag serve` and give --url, or keep to one worker."
        )

    # Any named key guards the port as well as the unnamed one does.
    key_variable = next((key.variable for key in settings.keys.values()), KEY)
    with listen(settings.host, settings.port, "service", key_variable) as listening:
        if settings.workers == 1:
            serve = _open_service(args, settings)
            serve(listening, partial(_announce, settings))
        else:
            run_workers(
                partial(_open_service, args, settings),
                listening,
                count=settings.workers,
                drain_seconds=settings.drain_seconds,
                on_start=partial(_announce, settings),
            )
    say("stopped")


def _open_service(args: argparse.Namespace, settings: "ServiceSettings") -> "Serve":
    """Each worker does this for itself."""
    from service.app import create_app
    from service.running import KEY, run_service
    from tcrag_core.system.network import api_key

    app = create_app(engines.backend_of(args), settings, api_key(KEY))
    return partial(run_service, app, settings)


def _announce(settings: "ServiceSettings") -> None:
    from tcrag_core.output.progress import say
    from tcrag_core.system.network import local_url

    url = local_url(settings.host, settings.port)
    print(url, flush=True)
    say(f"open {url} in a browser, or give {url}/v1 to an OpenAI client")
    if settings.workers > 1:
        say(
            f"{settings.workers} workers, each with up to {settings.concurrency} requests at work "
            f"and {settings.queue} in its queue"
        )
