"""Run the HTTP service until a signal, and let the requests in progress finish."""

import gc
import logging
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from configs.schema import ServiceSettings

KEY = "TCRAG_API_KEY"
LOGGER = "tcrag.service"


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_start: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_start = on_start

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._on_start()


def http_server(
    app: ASGIApp, settings: ServiceSettings, on_start: Callable[[], None] = lambda: None
) -> uvicorn.Server:
    """`on_start` is called once the app has warmed up, and takes requests."""
    config = uvicorn.Config(
        app,
        http="h11",  # httptools would read headers of any size
        ws="none",
        log_level="warning",
        access_log=False,  # it would hold whatever a client put in the URL
        server_header=False,
        timeout_keep_alive=75,  # longer than a proxy's or a client's own
        timeout_graceful_shutdown=settings.drain_seconds,
    )
    return _Server(config, on_start)


def run_service(
    app: ASGIApp,
    settings: ServiceSettings,
    listening: socket.socket,
    on_start: Callable[[], None] = lambda: None,
) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log = logging.getLogger(LOGGER)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False

    def started() -> None:
        # What has been loaded by now stays, so the garbage collector need not look at it again.
        gc.collect()
        gc.freeze()
        on_start()

    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has drained
        http_server(app, settings, started).run([listening])
