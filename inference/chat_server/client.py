"""One chat completion through the `openai` client, and its failures in words with a remedy."""

import asyncio
import json
import re
from typing import Any
from weakref import WeakKeyDictionary

import openai

from inference.chat_server.listing import TEMPORARY, Server, words_of
from inference.chat_server.replies import Reply, read_reply
from inference.chat_server.transport import PoolTransport
from inference.engine import EngineError, Unreachable
from inference.pool import Pool
from tcrag_core.output.progress import warn
from tcrag_core.system.proxies import HTTP_ERRORS
from tcrag_core.telemetry import trace_headers

_TIMEOUT = openai.Timeout(600, connect=10)
_BAD_REQUEST = (400, 413, 422, 500)  # llama.cpp answers 500 when a chat template refuses.
_TOO_LONG = re.compile(r"context|too long|too many tokens|max_model_len", re.IGNORECASE)
# These two are llama.cpp's. The requests that it runs at once share one context.
_CROWDED = "Context size has been exceeded"
_NOT_UTF8 = "Failed to parse input"


class Refused(EngineError):
    """The server does not take this request, but may take another."""


class Busy(Unreachable):
    """The server is still the same, and asks for fewer requests."""


class _OpenAI(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The usual ones take an account's names and keys from OPENAI_* in the environment."""
        return {"Accept": "application/json", "Content-Type": "application/json"}


class ChatClient:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._clients: WeakKeyDictionary[object, _OpenAI] = WeakKeyDictionary()
        self._warned_of_bytes = False

    async def complete(self, model: str, request: dict[str, Any]) -> Reply:
        server = self._server
        authorization = f"Bearer {server.key}" if server.key else openai.omit
        try:
            # `chat.completions.create` would spend milliseconds on an object for each token.
            body = await self._client().post(
                "/chat/completions",
                body={"model": model, **request},
                options={"headers": {"Authorization": authorization, **trace_headers()}},
                cast_to=bytes,
            )
        except openai.APIStatusError as error:
            if _NOT_UTF8 not in words_of(error.body):
                raise self._failure(error) from error
            if not self._warned_of_bytes:
                self._warned_of_bytes = True
                warn(f"{server.url} could not read a reply of its model, which counts as empty")
            return Reply()
        except (openai.APIConnectionError, *HTTP_ERRORS) as error:
            raise server.unreachable(error.__cause__ or error) from error
        try:
            return read_reply(json.loads(body))
        except (ValueError, RecursionError) as error:
            said = words_of(body[:500].decode(errors="replace"))
            raise EngineError(
                f"{server.url} did not answer with a chat completion: {said}{server.route.note}"
            ) from error

    async def aclose(self) -> None:
        client = self._clients.pop(asyncio.get_running_loop(), None)
        if client:
            await client.close()

    def _client(self) -> _OpenAI:
        loop = asyncio.get_running_loop()  # A connection pool belongs to one event loop.
        if loop not in self._clients:
            pool = Pool(self._server.route.proxy, self._server.options["verify"])
            # A redirect would take the patient's text to an address that the user never gave.
            http = openai.DefaultAsyncHttpxClient(
                transport=PoolTransport(pool), follow_redirects=False, trust_env=False
            )
            self._clients[loop] = _OpenAI(
                base_url=self._server.base,
                api_key="unused",  # Without one, the client would read OPENAI_API_KEY.
                timeout=_TIMEOUT,
                max_retries=0,
                http_client=http,
            )
        return self._clients[loop]

    def _failure(self, error: openai.APIStatusError) -> EngineError:
        server = self._server
        status = error.status_code
        if status == 401:
            return server.wrong_key()
        said = words_of(error.body)
        if server.key:
            said = said.replace(server.key, "[the key]")
        complaint = f"{server.url} answered {status}: {said}{server.route.note}"
        if error.code == "insufficient_quota":  # Waiting does not mend this 429.
            return EngineError(complaint)
        if status == 429 or _CROWDED in said:
            return Busy(complaint)
        if status in TEMPORARY:
            return Unreachable(complaint)
        if status not in _BAD_REQUEST:
            return EngineError(complaint)
        if _TOO_LONG.search(said):
            complaint += " Give the server a longer context, or lower serve.context_length."
        return Refused(complaint)
