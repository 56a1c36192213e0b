"""ASGI middleware that guards every route, and describes the model to clients.

vLLM's own key covers /v1 only, and leaves /invocations and /tokenize open. vLLM may live in
another environment than tcrag, so this imports the standard library only.
"""

import hashlib
import hmac
import ipaddress
import json
import os
from collections.abc import Awaitable, Callable, MutableMapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

ROUTE = "/tcrag/model"
EXPECTED = "x-tcrag-model"  # a header: the hash of the description that the client knows
DESCRIPTION_VARIABLE = "TCRAG_MODEL_DESCRIPTION"

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


def refusal(scope: Message, key: str | None) -> tuple[int, str] | None:
    """The status and reason for a request without the key or, keyless, from another web site."""
    headers = dict(scope["headers"])
    if key:
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), key.encode()):
            return None
        return 401, "Send this server's key in the header `Authorization: Bearer KEY`."
    host, origin = (headers.get(name, b"").decode("latin-1") for name in (b"host", b"origin"))
    if not _names_this_machine(host):  # a site can point its own name at 127.0.0.1
        return 403, "Without a key, this server answers under a loopback name only."
    if origin and origin.partition("://")[2] != host:
        return 403, "Without a key, this server takes no requests from other web sites."
    return None


def _names_this_machine(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname
        return name == "localhost" or ipaddress.ip_address(name or "").is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: Callable[[Message, Receive, Send], Awaitable[None]]) -> None:
        self._app, self._key = app, os.environ.get("VLLM_API_KEY")
        self._description = Path(os.environ[DESCRIPTION_VARIABLE]).read_bytes()
        self._current = hashlib.sha256(self._description).hexdigest().encode()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == "/health":
            await self._app(scope, receive, send)
        elif (refused := refusal(scope, self._key)) and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif refused:
            await _reply(send, refused[0], json.dumps({"error": {"message": refused[1]}}).encode())
        elif scope["type"] == "http" and scope["path"] == ROUTE:
            await _reply(send, 200, self._description)
        elif dict(scope["headers"]).get(EXPECTED.encode(), self._current) != self._current:
            await _reply(send, 412, b'{"error": {"message": "It now serves another model."}}')
        else:
            await self._app(scope, receive, send)


async def _reply(send: Send, status: int, body: bytes) -> None:
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
