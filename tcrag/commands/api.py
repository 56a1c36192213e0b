"""Serve the agent over HTTP: an OpenAI-compatible API and a web page, until Ctrl-C."""

import argparse

from tcrag import engines, options
from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kb", type=user_path, metavar="DIR", help="a knowledge base")
    parser.add_argument("--host", help="default: 127.0.0.1; any other needs TCRAG_API_KEY")
    parser.add_argument("--port", type=options.whole_number, metavar="N", help="default: 8080")
    engines.add_model(parser, served=True)
    parser.description = f"{__doc__} With TCRAG_API_KEY set, clients need that key."


def run(args: argparse.Namespace) -> None:
    from tcrag_core.errors import require_extra
    from tcrag_core.output.progress import say
    from tcrag_core.system.network import api_key, listen, local_url

    require_extra("service", "tcrag api", "fastapi", "uvicorn", "prometheus_client")
    from service.app import create_app
    from service.running import KEY, run_service

    options.flags_as_settings(args, {"service.host": args.host, "service.port": args.port})
    settings = engines.recipe_of(args).service
    with listen(settings.host, settings.port, "service", KEY) as listening:
        app = create_app(engines.backend_of(args), settings, api_key(KEY))
        url = local_url(settings.host, settings.port)
        print(url, flush=True)
        say(f"open {url} in a browser, or give {url}/v1 to an OpenAI client")
        run_service(app, settings, listening)
    say("stopped")
