"""ASGI middleware that guards every route, and describes the model to clients.

vLLM's own key covers /v1 only, and leaves /invocations and /tokenize open. vLLM may live in
another environment than tcrag, so this imports the standard library only.
"""

import hashlib
import hmac
import ipaddress
import json
import logging
import os
from collections.abc import Awaitable, Callable, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

ROUTE = "/tcrag/model"
EXPECTED = "x-tcrag-model"  # a header: the hash of the description that the client knows
DESCRIPTION_VARIABLE = "TCRAG_MODEL_DESCRIPTION"

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Refusal(NamedTuple):
    status: int
    reason: str


def refusal(scope: Message, key: str | None) -> Refusal | None:
    """With a key, refuse a request that lacks it. With none, refuse one from another web site."""
    headers = dict(scope["headers"])
    if key:
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), key.encode()):
            return None
        return Refusal(401, "Send this server's key in the header `Authorization: Bearer KEY`.")
    host = headers.get(b"host", b"").decode("latin-1")
    origin = headers.get(b"origin", b"").decode("latin-1")
    if not _names_this_machine(host):  # a site can point its own name at 127.0.0.1
        return Refusal(403, "Without a key, this server answers under a loopback name only.")
    if origin and origin.partition("://")[2] != host:
        return Refusal(403, "Without a key, this server takes no requests from other web sites.")
    return None


def _names_this_machine(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname
        return name == "localhost" or ipaddress.ip_address(name or "").is_loopback
    except ValueError:
        return False


class QuietStop(logging.Filter):
    """vLLM logs its engine's death as an error even when it has just stopped that engine itself."""

    def __init__(self) -> None:
        super().__init__()
        self._is_stopping = False

    def filter(self, record: logging.LogRecord) -> bool:
        if "shutdown triggered" in str(record.msg):
            self._is_stopping = True
        error = record.exc_info[1] if record.exc_info else None
        return not (self._is_stopping and type(error).__name__ == "EngineDeadError")

    def install(self) -> None:
        for name in ("vllm.entrypoints.launchers.launcher", "vllm.v1.engine.async_llm"):
            logging.getLogger(name).addFilter(self)


class Guard:
    def __init__(self, app: Callable[[Message, Receive, Send], Awaitable[None]]) -> None:
        self._app = app
        self._key = os.environ.get("VLLM_API_KEY")
        self._description = Path(os.environ[DESCRIPTION_VARIABLE]).read_bytes()
        self._description_hash = hashlib.sha256(self._description).hexdigest().encode()
        QuietStop().install()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == "/health":
            await self._app(scope, receive, send)
            return
        refused = refusal(scope, self._key)
        if refused and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif refused:
            await _reply_with_error(send, refused.status, refused.reason)
        elif scope["type"] == "http" and scope["path"] == ROUTE:
            await _reply(send, 200, self._description)
        elif self._expects_another_model(scope):
            await _reply_with_error(send, 412, "It now serves another model.")
        else:
            await self._app(scope, receive, send)

    def _expects_another_model(self, scope: Message) -> bool:
        expected = dict(scope["headers"]).get(EXPECTED.encode())
        return expected is not None and expected != self._description_hash


async def _reply_with_error(send: Send, status: int, message: str) -> None:
    await _reply(send, status, json.dumps({"error": {"message": message}}).encode())


async def _reply(send: Send, status: int, body: bytes) -> None:
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
