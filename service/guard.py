"""What every request passes: the key, the limits, and an end to its work if its client leaves."""

import asyncio
import time
from collections.abc import Collection

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from configs.schema import ServiceSettings
from inference.vllm.server_hook.tcrag_vllm_hook import refusal
from service.admission import Admission, Busy
from service.monitoring import Monitoring
from service.replies import CRASHED, problem_reply

PROBES = ("/health", "/ready")
_BODY_SECONDS = 60
_CLIENT_LEFT = 499
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class _Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status, reason)
        self.status = status
        self.reason = reason


class _Reply:
    """Sends one reply with our headers added, and remembers how far it has got."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self.status: int | None = None  # None until the reply has begun
        self.finished = False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [*message["headers"], *_HEADERS]
        else:
            self.finished = not message.get("more_body")
        await self._send(message)


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: ServiceSettings,
        key: str | None,
        monitoring: Monitoring,
        routes: Collection[str],
    ) -> None:
        self._app = app
        self._settings = settings
        self._key = key
        self._monitoring = monitoring
        self._routes = routes
        self._admission = Admission(settings)
        monitoring.running.set_function(lambda: self._admission.running)
        monitoring.queued.set_function(lambda: self._admission.queued)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.monotonic()
        reply = _Reply(send)
        try:
            self._require_access(scope)
            body = await self._read_body(scope, receive)
            if body is not None:
                await self._work_until_the_client_leaves(scope, body, receive, reply.send)
        except _Refused as refused:
            response = problem_reply(refused.status, refused.reason)
            await response(scope, receive, reply.send)
        except Exception as error:
            self._monitoring.crashed(error)
            if reply.status is None:
                response = problem_reply(500, CRASHED)
                await response(scope, receive, reply.send)
            elif not reply.finished:  # It is a stream, whose last event has told of the crash.
                await reply.send({"type": "http.response.body"})
        finally:
            route = scope["path"] if scope["path"] in self._routes else "other"
            status = reply.status if reply.status and reply.finished else _CLIENT_LEFT
            self._monitoring.served(route, status, time.monotonic() - started)

    def _require_access(self, scope: Scope) -> None:
        """The probes and the page need no key. The page holds no data, and asks for the key."""
        path = scope["path"]
        is_page = path == "/" or path.startswith("/page/")
        if self._key and (is_page or path in PROBES):
            return
        refused = refusal(scope, self._key)
        if refused:
            raise _Refused(refused.status, refused.reason)

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes | None:
        """None if the client left before it had sent it all."""
        stated_size = int(dict(scope["headers"]).get(b"content-length", 0))
        self._require_within_limit(stated_size)
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                while True:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        return None
                    body += message.get("body", b"")
                    self._require_within_limit(len(body))
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise _Refused(408, f"The body did not arrive in {_BODY_SECONDS} s.") from None

    def _require_within_limit(self, body_bytes: int) -> None:
        limit = self._settings.max_body_bytes
        if body_bytes > limit:
            raise _Refused(413, f"The body is over {limit:,} bytes (service.max_body_bytes).")

    async def _work_until_the_client_leaves(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        # 1. The app gets the body from a queue, since we have already read it.
        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body})

        # 2. The only message that can still come from the client says that it has left.
        working = asyncio.create_task(self._work(scope, unread.get, send))
        leaving = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            working.cancel()

        # 3. Let the work clean up, and raise its error if it had one.
        await asyncio.wait([working])
        if not working.cancelled():
            working.result()

    async def _work(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Only a POST waits for its turn, so the probes answer however busy the service is."""
        if scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        try:
            async with self._admission.turn():
                await self._app(scope, receive, send)
        except Busy as busy:
            raise _Refused(429, str(busy)) from None
