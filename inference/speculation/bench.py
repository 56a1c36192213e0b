"""Replay the agent's requests against a running server, and compare servers."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from inference.engine import Generation, conversation
from inference.speculation.requests import Request
from inference.vllm.client import VllmEngine
from tcrag_core.intervals import ratio_interval
from tcrag_core.output.progress import Progress
from tcrag_core.system.tasks import for_each

_PROBE_TOKENS = 32
_CLEAR_GAIN = 1.05  # A smaller gain in speed does not pay for a second model.


@dataclass(frozen=True)
class Load:
    """One server at one concurrency."""

    mode: str
    concurrency: int
    requests: int
    tokens: int
    tokens_per_second: float
    latency_seconds: dict[str, float]  # of a request, by percentile
    prefix_cache_hits: float  # the share of the prompts' tokens
    counters: dict[str, int]  # vLLM's own
    accepted_length: float | None  # the tokens that one step of the target gives, on average
    accepted_interval: tuple[float, float] | None  # only where the questions ran one at a time


@dataclass(frozen=True)
class Agreement:
    """How far a server's greedy replies equal those of the server with no speculation."""

    replies: int
    identical: int
    logprob_gap: float  # the largest, up to where two replies part


async def replay(
    engine: VllmEngine,
    mode: str,
    questions: Sequence[Sequence[Request]],
    concurrency: int,
    temperature: float,
) -> Load:
    """A question's requests go one after the other, as the agent sends them."""
    latencies: list[float] = []
    replies: list[Generation] = []
    progress = Progress(f"{mode}, {concurrency} at a time: questions", len(questions))
    readings = [engine.speculation_counters()]

    async def ask(question: Sequence[Request]) -> None:
        with conversation():
            for request in question:
                started = time.monotonic()
                reply = await engine.generate(request.prompt, request.sampling(temperature))
                replies.append(reply)
                latencies.append(time.monotonic() - started)
        if concurrency == 1:  # Only then do the counters tell one question from another.
            readings.append(engine.speculation_counters())
        progress.advance()

    started = time.monotonic()
    await for_each(ask, questions, concurrency)
    seconds = sum(latencies) if concurrency == 1 else time.monotonic() - started
    totals = engine.speculation_counters()
    counters = {name: total - readings[0][name] for name, total in totals.items()}
    tokens = sum(len(reply.tokens) + len(reply.ending) for reply in replies)
    prompt_tokens = sum(len(request.prompt) for request in chain.from_iterable(questions))
    return Load(
        mode=mode,
        concurrency=concurrency,
        requests=len(replies),
        tokens=tokens,
        tokens_per_second=tokens / seconds,
        latency_seconds={f"p{p}": float(np.percentile(latencies, p)) for p in (50, 95, 99)},
        prefix_cache_hits=sum(reply.cached_tokens for reply in replies) / prompt_tokens,
        counters=counters,
        accepted_length=_accepted_length(counters),
        accepted_interval=_accepted_interval(readings),
    )


def _accepted_length(counters: dict[str, int]) -> float | None:
    """Each step gives the draft's accepted tokens, and one of the target's own."""
    if not counters["drafts"]:
        return None
    return 1 + counters["accepted_tokens"] / counters["drafts"]


def _accepted_interval(readings: Sequence[dict[str, int]]) -> tuple[float, float] | None:
    """`readings` has vLLM's counters at the start, and after each question."""
    drafts = np.diff([reading["drafts"] for reading in readings])
    accepted = np.diff([reading["accepted_tokens"] for reading in readings])
    if not drafts.any():
        return None
    return ratio_interval(drafts + accepted, drafts)


async def probe(engine: VllmEngine, requests: Sequence[Request]) -> list[Generation]:
    """Greedy replies, to compare servers by. They also warm the server up."""
    replies = []
    for request in requests:
        short = replace(request, max_tokens=min(request.max_tokens, _PROBE_TOKENS))
        replies.append(engine.generate(short.prompt, short.sampling(temperature=0)))
    return await asyncio.gather(*replies)


def agreement(plain: Sequence[Generation], other: Sequence[Generation]) -> Agreement:
    gap = 0.0
    identical = 0
    for plain_reply, other_reply in zip(plain, other, strict=True):
        if plain_reply.text == other_reply.text:
            identical += 1
        for plain_token, other_token in zip(plain_reply.tokens, other_reply.tokens, strict=False):
            # The first tokens that differ count too: their gap shows how near a tie it was.
            gap = max(gap, abs(plain_token.logprob - other_token.logprob))
            if plain_token.id != other_token.id:
                break
    return Agreement(replies=len(plain), identical=identical, logprob_gap=gap)


def fastest(loads: Sequence[Load], trusted: Sequence[str]) -> dict[int, str]:
    """For each concurrency, the mode to use: plain, unless a trusted one is clearly faster."""
    chosen = {}
    for concurrency in dict.fromkeys(load.concurrency for load in loads):
        speeds = {}
        for load in loads:
            if load.concurrency == concurrency and load.mode in trusted:
                speeds[load.mode] = _speed_favouring_plain(load)
        chosen[concurrency] = max(speeds, key=lambda mode: speeds[mode])
    return chosen


def _speed_favouring_plain(load: Load) -> float:
    if load.mode == "plain":
        return load.tokens_per_second * _CLEAR_GAIN
    return load.tokens_per_second
