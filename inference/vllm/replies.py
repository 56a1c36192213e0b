"""Read the tokens out of a reply of vLLM's /v1/completions."""

from typing import Any

from inference.engine import Token


def cached_tokens_of(reply: Any) -> int:
    details = reply["usage"].get("prompt_tokens_details") or {}
    return int(details.get("cached_tokens") or 0)


def tokens_of(reply: Any, *, start: int = 0, top_k: int = 0) -> tuple[Token, ...]:
    """The reply's tokens from position `start` on, each with its `top_k` alternatives."""
    found = reply["choices"][0]["logprobs"]
    names = found["tokens"][start:]
    logprobs = found["token_logprobs"][start:]
    all_alternatives = found["top_logprobs"][start:]
    tokens = []
    for name, logprob, alternatives in zip(names, logprobs, all_alternatives, strict=True):
        tokens.append(Token(_token_id(name), logprob, _likeliest(alternatives or {}, top_k)))
    return tuple(tokens)


def _likeliest(logprobs: dict[str, float], top_k: int) -> tuple[tuple[int, float], ...]:
    """vLLM lists the actual token too, even where it is not among the `top_k` likeliest."""
    names = sorted(logprobs, key=lambda name: logprobs[name], reverse=True)
    return tuple((_token_id(name), logprobs[name]) for name in names[:top_k])


def _token_id(name: str) -> int:
    return int(name.removeprefix("token_id:"))
