"""What every request passes: the key, the limits, and an end to its work if its client leaves."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import replace

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from configs.schema import ServiceSettings
from inference.vllm.server_hook.tcrag_vllm_hook import refusal
from service.answering import Answering
from service.binding import Binding
from service.caller import Caller
from service.errors import Busy
from service.keys import Keys
from service.replies import CRASHED, problem_reply
from tcrag_core.telemetry import request_span

PROBES = ("/health", "/ready")
REQUEST_ID = "x-request-id"
_ANSWERING_ROUTES = ("/v1/ask", "/v1/chat/completions")
_NO_KEY = "Send this server's key in the header `Authorization: Bearer KEY`."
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

    def __init__(self, send: Send, request_id: str) -> None:
        self._send = send
        self._request_id = (REQUEST_ID.encode(), request_id.encode())
        self.status: int | None = None  # None until the reply has begun
        self.finished = False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [*message["headers"], *_HEADERS, self._request_id]
        else:
            self.finished = not message.get("more_body")
        await self._send(message)


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: ServiceSettings,
        keys: Keys,
        answering: Answering,
        routes: Collection[str],
    ) -> None:
        self._app = app
        self._settings = settings
        self._keys = keys
        self._answering = answering
        self._monitoring = answering.monitoring
        self._routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.monotonic()
        route = scope["path"] if scope["path"] in self._routes else "other"
        stranger = Caller(route)
        reply = _Reply(send, stranger.request_id)
        with request_span(scope["method"], route, scope["headers"], stranger.request_id) as span:
            try:
                await self._serve(scope, receive, reply, stranger)
            finally:
                status = reply.status if reply.status and reply.finished else _CLIENT_LEFT
                span.replied(status)
                self._monitoring.served(route, status, time.monotonic() - started)

    async def _serve(self, scope: Scope, receive: Receive, reply: _Reply, stranger: Caller) -> None:
        caller = None
        try:
            caller = self._identified(scope, stranger)
            # The server gives each request its own copy of the state.
            scope.setdefault("state", {})["caller"] = caller
            body = await self._read_body(scope, receive)
            if body is not None:
                await self._work_until_the_client_leaves(scope, body, receive, reply.send)
        except _Refused as refused:
            stranger.record.refusal = refused.reason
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
            is_a_question = scope["method"] == "POST" and stranger.route in _ANSWERING_ROUTES
            if caller and (is_a_question or caller.record.ask):
                self._put_on_record(caller, reply)

    def _put_on_record(self, caller: Caller, reply: _Reply) -> None:
        """Most questions have their line by now. This is for those that broke off before it."""
        if caller.record.refusal:
            self._answering.record_no_answer(caller, "refused", caller.record.refusal)
        elif reply.status == 500:
            self._answering.record_no_answer(caller, "failed", CRASHED)
        elif caller.record.ask or not reply.finished:  # A chat's title needs no answer.
            self._answering.record_no_answer(caller, "left")

    def _identified(self, scope: Scope, stranger: Caller) -> Caller:
        """The probes and the page need no key. The page holds no data, and asks for the key."""
        if not self._keys:
            self._require_this_machine(scope)
            return stranger
        path = scope["path"]
        if path == "/" or path.startswith("/page/") or path in PROBES:
            return replace(stranger, binding=Binding(tools=frozenset()))
        key = self._keys.named_by(dict(scope["headers"]).get(b"authorization", b""))
        if key is None:
            raise _Refused(401, _NO_KEY)
        return replace(stranger, key_name=key.name, binding=key.binding)

    def _require_this_machine(self, scope: Scope) -> None:
        """A site of `service.allowed_origins` may call, though only under a loopback name."""
        headers = dict(scope["headers"])
        if headers.get(b"origin", b"").decode("latin-1") in self._settings.allowed_origins:
            del headers[b"origin"]
        refused = refusal({"headers": headers.items()}, key=None)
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
        """Only a POST takes a place, so the probes answer however busy the service is."""
        if scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        try:
            with self._answering.admission.place():
                await self._app(scope, receive, send)
        except Busy as busy:
            raise _Refused(busy.status, str(busy)) from None
