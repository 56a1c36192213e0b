"""An embedder or reranker behind vLLM's HTTP API."""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import httpx

from tcrag_core.errors import TcragError, explained, first_line
from tcrag_core.system.network import MODEL_KEY, api_key, bearer
from tcrag_core.system.proxies import HTTP_ERRORS, route_to
from tcrag_core.text.given import user_path


class ServedModel:
    def __init__(self, name: str, url: str, setting: str) -> None:
        self._name = name
        self._setting = setting  # the setting that names this model, for messages
        route = route_to(url)
        self._url = route.url.removesuffix("/v1")
        self._proxy_note = route.note
        self._client = httpx.Client(
            timeout=300, headers=bearer(api_key(MODEL_KEY)), **route.client_options()
        )

    def post(self, route: str, body: dict[str, Any]) -> Any:
        # With -1, the server cuts a text that is too long for its model, and does not refuse it.
        options = {"model": self._card["id"], "truncate_prompt_tokens": -1}
        return self._request("POST", route, body | options)

    def reading(self) -> AbstractContextManager[None]:
        """Report a reply of the wrong shape as a wrong URL."""
        what = f"{self._url} does not answer as vLLM does"
        remedy = f"Check {self._setting}_url.{self._proxy_note}"
        return explained(what, remedy, LookupError, TypeError, ValueError)

    @property
    def origin(self) -> str:
        """Where the model's files are: a folder here, or else what the server loaded."""
        if user_path(self._name).is_dir():
            return self._name
        return str(self._card.get("root") or self._name)

    @cached_property
    def _card(self) -> dict[str, Any]:
        with self.reading():
            cards = self._request("GET", "/v1/models", None)["data"]
            for card in cards:
                if self._name in (card["id"], card.get("root")):
                    return dict(card)
            served = ", ".join(card["id"] for card in cards)
        raise TcragError(f"{self._url} serves {served}, but {self._setting} is {self._name}.")

    def _request(self, method: str, route: str, body: object) -> Any:
        try:
            reply = self._client.request(method, self._url + route, json=body)
            if reply.is_success:
                return reply.json()
            cause = f"HTTP {reply.status_code}: {reply.text[:300]}"
        except (*HTTP_ERRORS, ValueError) as error:
            cause = first_line(error)
        raise TcragError(
            f"{self._setting}_url: {self._url}{route} failed ({cause}).{self._proxy_note}"
        )
