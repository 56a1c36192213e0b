"""What every request passes: the key, the limits, and an end to its work if its client leaves."""

import asyncio
import time
from collections.abc import Collection
from contextlib import nullcontext

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from configs.schema import ServiceSettings
from inference.vllm.server_hook.tcrag_vllm_hook import refusal
from service.admission import Admission, Busy
from service.monitoring import Monitoring
from service.replies import CRASHED, problem_reply

_BODY_SECONDS = 60
_CLIENT_LEFT = 499
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class _Refused(Exception):
    """(status, reason)"""


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: ServiceSettings,
        key: str | None,
        monitoring: Monitoring,
        routes: Collection[str],
    ) -> None:
        self._app, self._settings, self._key = app, settings, key
        self._monitoring, self._routes = monitoring, routes
        self._admission = admission = Admission(settings)
        monitoring.running.set_function(lambda: admission.running)
        monitoring.queued.set_function(lambda: admission.admitted - admission.running)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, answered = time.monotonic(), None, False

        async def sending(message: Message) -> None:
            nonlocal status, answered
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            else:
                answered = not message.get("more_body")
            await send(message)

        try:
            self._require_access(scope)
            if (body := await self._body(scope, receive)) is not None:
                await self._until_the_client_leaves(scope, body, receive, sending)
        except _Refused as refused:
            await problem_reply(*refused.args)(scope, receive, sending)
        except Exception as error:
            self._monitoring.crashed(error)
            if status is None:
                await problem_reply(500, CRASHED)(scope, receive, sending)
            elif not answered:  # a stream, which has said so in its last event
                await sending({"type": "http.response.body"})
        finally:
            route = scope["path"] if scope["path"] in self._routes else "other"
            outcome = status if status and answered else _CLIENT_LEFT
            self._monitoring.served(route, outcome, time.monotonic() - started)
        return None

    def _require_access(self, scope: Scope) -> None:
        """The page holds no data, and is what asks a person for the key."""
        path = scope["path"]
        if self._key and (path in ("/", "/health", "/ready") or path.startswith("/page/")):
            return
        if refused := refusal(scope, self._key):
            raise _Refused(*refused)

    async def _body(self, scope: Scope, receive: Receive) -> bytes | None:
        """None if the client left before it had sent it all."""
        limit, body = self._settings.max_body_bytes, bytearray()
        stated = int(dict(scope["headers"]).get(b"content-length", 0))
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while max(stated, len(body)) <= limit:
                    if (message := await receive())["type"] == "http.disconnect":
                        return None
                    body += message.get("body", b"")
                    if not message.get("more_body") and len(body) <= limit:
                        return bytes(body)
        except TimeoutError:
            raise _Refused(408, f"The body did not arrive in {_BODY_SECONDS} s.") from None
        raise _Refused(413, f"The body is over {limit:,} bytes (service.max_body_bytes).")

    async def _until_the_client_leaves(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body})

        async def work() -> None:
            try:
                async with self._admission.turn() if scope["method"] == "POST" else nullcontext():
                    await self._app(scope, unread.get, send)
            except Busy as busy:
                raise _Refused(429, str(busy)) from None

        working, leaving = asyncio.create_task(work()), asyncio.ensure_future(receive())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            working.cancel()
        await asyncio.wait([working])
        if not working.cancelled():
            working.result()
