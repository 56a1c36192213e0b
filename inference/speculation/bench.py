"""Replay the agent's requests against a running server, and compare servers."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inference.engine import Generation, conversation
from inference.speculation.requests import Request
from inference.vllm.client import VllmEngine
from tcrag_core.intervals import ratio_interval
from tcrag_core.output.progress import Progress
from tcrag_core.system.tasks import for_each

_PROBE_TOKENS = 32
_CLEAR_GAIN = 1.05  # a smaller one does not pay for a second model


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
    accepted_length: float | None
    accepted_interval: tuple[float, float] | None  # over questions; they must run singly for it


@dataclass(frozen=True)
class Agreement:
    """Of a server's greedy replies with those of the plain one."""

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
                replies.append(await engine.generate(request.prompt, request.sampling(temperature)))
                latencies.append(time.monotonic() - started)
        if concurrency == 1:
            readings.append(engine.speculation_counters())
        progress.advance()

    started = time.monotonic()
    await for_each(ask, questions, concurrency)
    seconds = sum(latencies) if concurrency == 1 else time.monotonic() - started
    counters = {k: v - readings[0][k] for k, v in engine.speculation_counters().items()}
    drafts, accepted = (
        np.diff([r[key] for r in readings]) for key in ("drafts", "accepted_tokens")
    )
    tokens = sum(len(reply.tokens) + len(reply.ending) for reply in replies)
    prompts = sum(len(request.prompt) for question in questions for request in question)
    return Load(
        mode=mode,
        concurrency=concurrency,
        requests=len(replies),
        tokens=tokens,
        tokens_per_second=tokens / seconds,
        latency_seconds={f"p{p}": float(np.percentile(latencies, p)) for p in (50, 95, 99)},
        prefix_cache_hits=sum(reply.cached_tokens for reply in replies) / prompts,
        counters=counters,
        accepted_length=1 + counters["accepted_tokens"] / n if (n := counters["drafts"]) else None,
        accepted_interval=ratio_interval(drafts + accepted, drafts) if drafts.any() else None,
    )


async def probe(engine: VllmEngine, requests: Sequence[Request]) -> list[Generation]:
    """Greedy replies, to compare servers by. They also warm the server up."""
    short = [replace(r, max_tokens=min(r.max_tokens, _PROBE_TOKENS)) for r in requests]
    return await asyncio.gather(*(engine.generate(r.prompt, r.sampling(0)) for r in short))


def agreement(plain: Sequence[Generation], other: Sequence[Generation]) -> Agreement:
    gap, identical = 0.0, 0
    for ours, theirs in zip(plain, other, strict=True):
        identical += ours.text == theirs.text
        for a, b in zip(ours.tokens, theirs.tokens, strict=False):
            gap = max(gap, abs(a.logprob - b.logprob))  # where they part, a tie was that close
            if a.id != b.id:
                break
    return Agreement(len(plain), identical, gap)


def fastest(loads: Sequence[Load], trusted: Sequence[str]) -> dict[int, str]:
    """For each concurrency, the mode to use: plain, unless a trusted one is clearly faster."""
    chosen = {}
    for concurrency in dict.fromkeys(load.concurrency for load in loads):
        speeds = {
            load.mode: load.tokens_per_second * (_CLEAR_GAIN if load.mode == "plain" else 1)
            for load in loads
            if load.concurrency == concurrency and load.mode in trusted
        }
        chosen[concurrency] = max(speeds, key=speeds.__getitem__)
    return chosen
