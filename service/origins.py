"""Which web sites' pages may call the service (CORS)."""

import re

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from configs.schema import ServiceSettings
from service.guard import REQUEST_ID
from tcrag_core.errors import TcragError

_ANY = "*"
# An origin is as a browser writes it: in lower case, and with no path.
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9._\[\]:-]+")
_WITH_DEFAULT_PORT = re.compile(r"http://.*:80|https://.*:443")


def allow_origins(app: FastAPI, settings: ServiceSettings, *, has_keys: bool) -> None:
    """Call this after the guard is added, since a browser's preflight carries no key."""
    for origin in settings.allowed_origins:
        _require_usable(origin, has_keys=has_keys)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.allowed_origins,
        allow_methods=("GET", "POST", "DELETE"),
        allow_headers=(_ANY,),  # OpenAI's and MCP's clients each send a few of their own.
        allow_private_network=True,
        expose_headers=(REQUEST_ID, "retry-after"),
    )


def _require_usable(origin: str, *, has_keys: bool) -> None:
    if origin == _ANY:
        if not has_keys:
            raise TcragError(
                "service.allowed_origins=* would let any web site ask, so it needs a key. Set "
                "TCRAG_API_KEY, or name the sites."
            )
    elif not _ORIGIN.fullmatch(origin) or _WITH_DEFAULT_PORT.fullmatch(origin):
        raise TcragError(
            f"service.allowed_origins: {origin!r} is no origin that a browser sends. Write it as "
            "https://chat.example.org or http://localhost:3000, in lower case, with no default "
            "port and no slash at the end."
        )
