"""Learn what a vLLM server runs, or that the server is none that tcrag can send tokens to."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from inference.engine import EngineError, Unreachable
from inference.tokenizer import TokenizerFiles
from inference.vllm.connection import Connection
from inference.vllm.quantisation import Quantisation, cache_type, parts_of, served_fingerprint
from inference.vllm.server_hook.tcrag_vllm_hook import EXPECTED, ROUTE
from tcrag_core import models
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import warn

Card = dict[str, Any]  # an entry of /v1/models


class NotOurVllm(EngineError):
    """The server answers, but is no vLLM, or its tokenizer is not to be had. It may still chat."""


@dataclass(frozen=True)
class Identity:
    model: str  # the name that requests give
    context_length: int
    fingerprint: str
    files: TokenizerFiles
    description: dict[str, Any]  # Only a server that `tcrag serve` started has one.
    headers: dict[str, str]  # With these, the server refuses a request once it has changed.


def identify(server: Connection, served_model: str | None) -> Identity:
    cards = _cards(server)
    card = _chosen(cards, served_model, server.url)
    base = next((other for other in cards if other["id"] == card.get("parent")), card)
    description, headers = _description(server)
    fingerprint = str(description.get("fingerprint", base["root"]))
    if not description:
        fingerprint = served_fingerprint(fingerprint, _visible_quantisation(server).label)
    # A LoRA adapter has its base's tokenizer and context, but not its weights.
    if base is not card:
        # Only `tcrag serve` knows the adapter's own weights. Elsewhere its folder stands for them.
        weights, label = parts_of(fingerprint)
        by_folder = served_fingerprint(f"{weights}+{card['root']}", label)
        fingerprint = description.get("adapters", {}).get(card["id"], by_folder)
    if description:
        other_tokens = {"other_tokens": description.get("other_tokens", {})}
        files = TokenizerFiles(**other_tokens | description["tokenizer"])
    else:
        files = _find_tokenizer(base["root"], server.url)
    return Identity(
        model=card["id"],
        context_length=int(base["max_model_len"]),
        fingerprint=fingerprint,
        files=files,
        description=description,
        headers=headers,
    )


def _cards(server: Connection) -> list[Card]:
    listed = server.get("/v1/models")
    try:
        cards: list[Card] = (listed.json() if listed else {})["data"]
        owner = cards[0].get("owned_by", "vllm")
        has_vllms_fields = all(map(_has_vllms_fields, cards))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it lists no models: {first_line(error)}"
        raise NotOurVllm(f"{server.url} is not a vLLM server ({cause}).{server.note}") from error
    # SGLang has the same fields, but gives no token ids.
    if owner != "vllm" or not has_vllms_fields:
        raise NotOurVllm(f"{server.url} is not a vLLM server.{server.note}")
    return cards


def _has_vllms_fields(card: Card) -> bool:
    has_context = bool(card.get("max_model_len") or card.get("parent"))
    return has_context and "id" in card and "root" in card


def _chosen(cards: list[Card], served_model: str | None, url: str) -> Card:
    """A model is named as the server lists it, or by the folder or hub name that it loaded."""
    names = ", ".join(card["id"] for card in cards)
    if not served_model:
        if len({card["root"] for card in cards}) > 1:
            warn(f"{url} serves {names}. The first is used; choose another with --served-model.")
        return cards[0]
    for key in ("id", "root"):
        for card in cards:
            if card[key] == served_model:
                return card
    raise EngineError(
        f"{url} does not serve {served_model}. Give one of these with --served-model: {names}."
    )


def _description(server: Connection) -> tuple[dict[str, Any], dict[str, str]]:
    """What `tcrag serve` adds to a server, and the headers that name it."""
    try:
        described = server.get(ROUTE)
        description = described.json() if described else None
    except Unreachable:
        raise
    except (EngineError, ValueError):  # A gateway may refuse the route, or show its own page.
        return {}, {}
    if not described or not isinstance(description, dict) or "tokenizer" not in description:
        return {}, {}
    return description, {EXPECTED: sha256(described.content).hexdigest()}


def _visible_quantisation(server: Connection) -> Quantisation:
    """A vLLM that was started otherwise shows the type of its KV cache, but not of its weights."""
    try:
        metrics = server.get("/metrics")
    except Unreachable:
        raise
    except EngineError:  # A gateway may refuse the route.
        metrics = None
    found = re.search(r'[{,]cache_dtype="(\w+)"', metrics.text) if metrics else None
    return Quantisation(cache=cache_type(found[1]) if found else "")


def _find_tokenizer(model: str, url: str) -> TokenizerFiles:
    """Look on this machine or the hub, for a server that says only which model it loaded."""
    try:
        return TokenizerFiles.read(models.model_folder(model, weights=False))
    except TcragError as error:
        raise NotOurVllm(
            f"{url} serves {model}, whose tokenizer is not to be had on this machine: {error} "
            "Or start the server with `tcrag serve`, which hands the tokenizer to clients."
        ) from error
