"""ASGI middleware that hands clients the tokenizer and the fingerprint of the weights.

vLLM may live in another environment than tcrag, so this imports the standard library only.
"""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

ROUTE = "/tcrag/model"
DESCRIPTION_VARIABLE = "TCRAG_MODEL_DESCRIPTION"

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class DescribeModel:
    def __init__(self, app: Callable[[Message, Receive, Send], Awaitable[None]]) -> None:
        self._app = app
        self._description = Path(os.environ[DESCRIPTION_VARIABLE]).read_bytes()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] != ROUTE:
            return await self._app(scope, receive, send)
        headers = [(b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": self._description})
