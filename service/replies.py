"""Errors and server-sent events, as they go over the wire."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from starlette.responses import Response, StreamingResponse

from agent import Event, Result
from inference.engine import EngineError
from service.errors import ServiceError
from service.schemas import Problem
from tcrag_core.errors import TcragError

Listener = Callable[[Event], None]
Work = Callable[[Listener | None], Coroutine[Any, Any, Result]]
CRASHED = "The service failed. See its log."
_KEEP_ALIVE_SECONDS = 10  # Proxies close a connection that stays silent.
_KEEP_ALIVE = b": working\n\n"  # a comment, which clients skip
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}


def _encoded(value: object) -> bytes:
    """Half of a surrogate pair, which a client's JSON can hold, becomes `?`."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace")


def json_reply(value: object, status: int = 200) -> Response:
    return Response(
        _encoded(value),
        status_code=status,
        headers=_HEADERS.get(status),
        media_type="application/json",
    )


def _problem(status: int, message: str) -> dict[str, object]:
    return {"error": {"message": message, "type": _error_type(status), "code": status}}


def _error_type(status: int) -> str:
    """OpenAI's name for an error of this status."""
    if status == 401:
        return "authentication_error"
    if status == 429:
        return "rate_limit_error"
    if status >= 500:
        return "server_error"
    return "invalid_request_error"


def problem_reply(status: int, message: str) -> Response:
    return json_reply(_problem(status, message), status)


def status_of(error: TcragError) -> int:
    if isinstance(error, ServiceError):
        return error.status
    if isinstance(error, EngineError):
        return 503
    return 400


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI spec: these errors, and those that any route can give."""
    return {status: {"model": Problem} for status in sorted({401, 403, *statuses})}


def frame(data: object, event: str = "") -> bytes:
    """One server-sent event. JSON holds no raw line break, so no text can end it or forge one."""
    # FastAPI's format_sse_event also breaks lines at U+2028, which JSON leaves raw in a string.
    lines = b"data: " + _encoded(data) + b"\n"
    if event:
        lines = f"event: {event}\n".encode() + lines
    return lines + b"\n"


def event_stream(
    opening: bytes, work: Work, render: Callable[[Event | Result], bytes], error_event: str = ""
) -> StreamingResponse:
    """Send `opening`, each event of `work`, and then its result or else its error."""

    async def frames() -> AsyncIterator[bytes]:
        # 1. Start the work, which queues a frame for each event.
        unsent: asyncio.Queue[bytes] = asyncio.Queue()
        unsent.put_nowait(opening)

        def on_event(event: Event) -> None:
            unsent.put_nowait(render(event))

        working = asyncio.create_task(work(on_event))
        working.add_done_callback(lambda _: unsent.put_nowait(b""))  # This wakes the loop below.
        try:
            # 2. Send the frames as they come.
            while not working.done() or not unsent.empty():
                pending = await _next_frames(unsent)
                if pending:
                    yield pending
            # 3. Send the result. The status 200 has gone out, so an error must be an event too.
            yield render(working.result())
        except TcragError as error:
            yield frame(_problem(status_of(error), str(error)), error_event)
        except Exception:
            yield frame(_problem(500, CRASHED), error_event)
            raise
        finally:
            working.cancel()

    headers = {"X-Accel-Buffering": "no"}  # Otherwise nginx holds the events back.
    return StreamingResponse(frames(), headers=headers, media_type="text/event-stream")


async def _next_frames(unsent: asyncio.Queue[bytes]) -> bytes:
    """Wait for a frame, and join it with all that follow. After a silence, give a keep-alive."""
    try:
        async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
            frames = [await unsent.get()]
    except TimeoutError:
        frames = [_KEEP_ALIVE]
    while not unsent.empty():
        frames.append(unsent.get_nowait())
    return b"".join(frames)
