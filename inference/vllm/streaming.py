"""Follow a streamed reply of vLLM's /v1/completions, so that the client can end it early."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from inference.engine import Token
from inference.pool import Reply
from inference.vllm.replies import tokens_of

# The first token comes at once, and the others a few at a time, which spares both sides work.
STREAMED = {"stream": True, "stream_options": {"include_usage": True}, "stream_interval": 4}
_LISTS = ("tokens", "token_logprobs", "top_logprobs")


class Stream:
    """Joins the events into a reply of the shape that the server gives when it does not stream."""

    def __init__(self, until: Callable[[Sequence[Token]], bool]) -> None:
        self._until = until
        self._tokens: list[Token] = []
        self._logprobs: dict[str, list[Any]] = {name: [] for name in _LISTS}
        self._finish_reason: str | None = None
        self._usage: dict[str, Any] | None = None
        self._has_hung_up = False
        self.error: Reply | None = None  # This is the event that says that the server has failed.

    def take(self, event: bytes) -> bool:
        """Read one event's data. Returns whether to hang up, at which vLLM stops writing."""
        if event in (b"", b"[DONE]"):  # A gateway may send empty events to keep the line open.
            return False
        chunk = json.loads(event)
        if not isinstance(chunk, dict) or chunk.get("error") or "choices" not in chunk:
            self.error = Reply(_status_of(chunk), event)
            return True
        self._usage = chunk.get("usage") or self._usage
        if not chunk["choices"]:
            return False
        choice = chunk["choices"][0]
        if choice.get("logprobs"):
            self._tokens += tokens_of(chunk)
            for name, values in self._logprobs.items():
                values += choice["logprobs"][name]
        self._finish_reason = choice.get("finish_reason")
        # A reply that has ended by itself is read to its last event, which has the token counts.
        self._has_hung_up = not self._finish_reason and self._until(self._tokens)
        return self._has_hung_up

    @property
    def is_complete(self) -> bool:
        return bool(self._finish_reason) or self._has_hung_up

    def reply(self) -> dict[str, Any]:
        """After a hang-up the server has not said how much of the prompt was in its cache."""
        choice = {"logprobs": self._logprobs, "finish_reason": self._finish_reason}
        usage = self._usage or {"completion_tokens": len(self._tokens)}
        return {"choices": [choice], "usage": usage}


def _status_of(failure: object) -> int:
    """The status that the server would have given, had its stream not begun already."""
    match failure:
        case {"error": {"code": int(status)}} | {"code": int(status)} if 400 <= status < 600:
            return status
    return 500
