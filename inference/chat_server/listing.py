"""Meet the server at a URL: where its routes are, which key is its own, and what it serves."""

import os
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

import httpx

from inference.engine import EngineError, Unreachable
from inference.vllm.server_hook.tcrag_vllm_hook import ROUTE, refusal
from tcrag_core.errors import first_line
from tcrag_core.system.network import MODEL_KEY, api_key, bearer
from tcrag_core.system.proxies import HTTP_ERRORS, Route, route_to

CHAT_KEY = "TCRAG_CHAT_KEY"  # The key of any model server that `tcrag serve` did not start.
WANTS_A_KEY = (401, 403)
TEMPORARY = (408, 429, 502, 503, 504, 529)
_NO_SUCH_ROUTE = (*WANTS_A_KEY, 404, 405, 501)
# vLLM and SGLang; OpenRouter and Together; Groq; Mistral. llama.cpp has `meta.n_ctx`.
_CONTEXT_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")
_NAMES_SHOWN = 20
_ONLY_THE_BASE = "Give the server's base URL, with no route such as /chat/completions after it."


@dataclass(frozen=True)
class ModelCard:
    id: str
    context_length: int | None
    parameters: int | None
    build: str  # This tells apart two files that llama.cpp serves under one name.
    may_be_vllm: bool


@dataclass(frozen=True)
class Server:
    route: Route
    base: str  # `/models` and `/chat/completions` follow this.
    options: dict[str, Any] = field(repr=False)  # for an HTTP client
    key: str | None = field(default=None, repr=False)
    cards: tuple[ModelCard, ...] = ()

    @property
    def url(self) -> str:
        """For messages. It has no password."""
        return f"{urlsplit(self.base).scheme}://{self.address}"

    @property
    def address(self) -> str:
        parts = urlsplit(self.base)
        return parts.netloc.rpartition("@")[2] + parts.path.removesuffix("/v1")

    @property
    def may_be_vllm(self) -> bool:
        return bool(self.cards) and self.cards[0].may_be_vllm

    def card(self, name: str | None) -> ModelCard:
        if not self.cards:
            raise EngineError(f"{self.url} lists no model. Load one there.")
        if name is None and len(self.cards) == 1:
            return self.cards[0]
        by_name = {card.id: card for card in self.cards}
        # Ollama and Gemini list a model under a longer name than the one that people use.
        for spelling in (name, f"{name}:latest", f"models/{name}"):
            if spelling in by_name:
                return by_name[spelling]
        names = ", ".join(sorted(by_name)[:_NAMES_SHOWN])
        if len(by_name) > _NAMES_SHOWN:
            names += f" and {len(by_name) - _NAMES_SHOWN:,} more"
        problem = "serves several models" if name is None else f"does not list {name}"
        raise EngineError(f"{self.url} {problem}. Choose one with --served-model: {names}.")

    def refreshed(self, seconds: float = 30) -> "Server":
        """The same, with the models that it lists now."""
        return self.with_listing(self.request("GET", "/models", seconds))

    def is_ours(self) -> bool:
        """Whether `tcrag serve` started it."""
        root = replace(self, base=self.base.removesuffix("/v1"))
        return root.request("GET", ROUTE).is_success

    def has_completions(self) -> bool:
        """A gateway in front of vLLM may pass on only the chat route."""
        if self.request("GET", "/completions").status_code in (200, 405):
            return True
        return self.request("POST", "/completions").status_code not in _NO_SUCH_ROUTE

    def request(self, method: str, path: str, seconds: float = 30) -> httpx.Response:
        try:
            return httpx.request(
                method, self.base + path, headers=bearer(self.key), timeout=seconds, **self.options
            )
        except HTTP_ERRORS as error:
            raise self.unreachable(error) from error

    def with_listing(self, reply: httpx.Response) -> "Server":
        if reply.status_code == 401:
            raise self.wrong_key()
        if not reply.is_success:
            kind = Unreachable if reply.status_code in TEMPORARY else EngineError
            remedy = f" {_ONLY_THE_BASE}" if reply.status_code == 404 else ""
            raise kind(
                f"{self.url} answered {reply.status_code} when asked for /v1/models: "
                f"{words_of(reply.text)}{remedy}{self.route.note}"
            )
        try:
            listed = reply.json()
            if isinstance(listed, dict):
                listed = listed["data"] or []
            return replace(self, cards=tuple(map(_card, listed)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise EngineError(
                f"{self.url} is neither vLLM nor an OpenAI-compatible server: its /v1/models is "
                f"no list of models.{self.route.note}"
            ) from error

    def unreachable(self, error: BaseException) -> Unreachable:
        return Unreachable(
            f"No model server answers at {self.url} ({first_line(error)}). "
            f"Start one with `make serve`, or check the URL.{self.route.note}"
        )

    def wrong_key(self) -> EngineError:
        return EngineError(
            f"{self.url} needs its API key. Set {MODEL_KEY} to it for vLLM, or {CHAT_KEY} for any "
            f"other server. {self._what_was_sent()}{self.route.note}"
        )

    def _what_was_sent(self) -> str:
        if not self.key:
            return "No key was sent."
        for variable in (CHAT_KEY, MODEL_KEY):
            if os.environ.get(variable, "").strip() == self.key:
                return f"It refused the one in {variable}."
        return "It refused the one that was given."


def find_server(url: str, *, key: str | None, is_named: bool) -> Server:
    """Unless a `key` is given, the first request has none, and its reply says which to send.

    `is_named` says that the user has named the model.
    """
    route = route_to(url)
    server = Server(route, route.url.removesuffix("/v1") + "/v1", route.client_options(), key)
    server, reply = _first_listing(server)
    if key:
        return server.with_listing(reply)
    if reply.status_code in WANTS_A_KEY:
        server = replace(server, key=_key_for_a_closed_list(reply, is_named=is_named))
        if server.key:
            server, reply = _first_listing(server)
        return server.with_listing(reply)
    server = server.with_listing(reply)
    return replace(server, key=_key_for_an_open_list(server))


def _first_listing(server: Server) -> tuple[Server, httpx.Response]:
    """Some hosted APIs have their routes under another path than /v1, such as /api/paas/v4."""
    reply = server.request("GET", "/models")
    has_own_path = urlsplit(server.route.url).path and server.base != server.route.url
    if reply.status_code == 404 and has_own_path:
        server = replace(server, base=server.route.url)
        reply = server.request("GET", "/models")
    return server, reply


def _key_for_an_open_list(server: Server) -> str | None:
    """llama.cpp and some hosted APIs list their models to anyone, and want a key for the rest."""
    if not server.may_be_vllm:
        return api_key(CHAT_KEY)
    if api_key(CHAT_KEY) and not server.is_ours():
        return api_key(CHAT_KEY)
    return api_key(MODEL_KEY)


def _key_for_a_closed_list(reply: httpx.Response, *, is_named: bool) -> str | None:
    our_refusal = refusal({"headers": []}, key="any")
    assert our_refusal
    if our_refusal.reason in reply.text:
        return api_key(MODEL_KEY)
    # A gateway may guard vLLM in words of its own. A hosted API is asked for a model by name.
    may_be_vllm = not is_named or reply.text == '{"error":"Unauthorized"}'
    return api_key(CHAT_KEY) or (api_key(MODEL_KEY) if may_be_vllm else None)


def _card(listed: dict[str, Any]) -> ModelCard:
    meta = listed.get("meta") or {}
    lengths = [listed.get(name) for name in _CONTEXT_FIELDS] + [meta.get("n_ctx")]
    size = _count(meta.get("size"))
    has_vllms_fields = "root" in listed and "max_model_len" in listed
    return ModelCard(
        id=str(listed["id"]),
        context_length=next(filter(_count, lengths), None),
        parameters=_count(meta.get("n_params")),
        build=f" ({size:,} bytes)" if size else "",
        may_be_vllm=has_vllms_fields and listed.get("owned_by", "vllm") == "vllm",
    )


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def words_of(body: object) -> str:
    """What a server has said of a failure, on one short line."""
    if isinstance(body, dict):
        return words_of(body.get("error") or body.get("message") or body.get("detail") or str(body))
    return " ".join(str(body)[:500].split())
