"""Replay the agent's requests against a running server, and time the answers."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inference.engine import Generation, Sampling, conversation
from inference.speculation.counters import Counted
from inference.speculation.requests import Request
from inference.vllm.client import VllmEngine
from tcrag_core.intervals import ratio_interval
from tcrag_core.output.progress import Progress
from tcrag_core.system.tasks import for_each, together

_WARM_UP_TOKENS = 16


@dataclass(frozen=True)
class Reply:
    seconds: float
    tokens: int  # those of its text


@dataclass(frozen=True)
class Answer:
    """The replies to one question's requests."""

    question: str  # its digest
    rounds: list[list[Reply]]  # The requests of a round go together, after the round before.
    counters: dict[str, int] | None  # vLLM's own; only where the questions ran one at a time

    @property
    def seconds(self) -> float:
        return sum(max(reply.seconds for reply in replies) for replies in self.rounds)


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
    seconds_per_token: float  # what one more token adds to a request
    answers: list[Answer]  # in the order of the questions


async def warm_up(engine: VllmEngine, requests: Sequence[Request], temperature: float) -> None:
    """Have the server load its kernels. The end of a prompt leaves no useful prefix cached."""

    async def send(request: Request) -> None:
        sampling = Sampling(max_tokens=_WARM_UP_TOKENS, temperature=temperature)
        with conversation():
            await engine.generate(request.prompt[-_WARM_UP_TOKENS:], sampling)

    await together(*map(send, requests))


async def replay(
    engine: VllmEngine,
    mode: str,
    questions: Sequence[Sequence[Request]],
    concurrency: int,
    temperature: float,
) -> Load:
    """A question's requests go in the order in which the agent sends them."""
    generations: list[Generation] = []
    answers: dict[int, Answer] = {}
    progress = Progress(f"{mode}, {concurrency} at a time: questions", len(questions), concurrency)

    async def send(request: Request) -> Reply:
        sampling = replace(request.sampling(temperature), until=request.until(engine.tokenizer))
        started = time.monotonic()
        generation = await engine.generate(request.prompt, sampling)
        generations.append(generation)
        return Reply(time.monotonic() - started, len(generation.tokens))

    async def ask(index: int) -> None:
        # Only with one question at a time do the counters tell one from another.
        before = engine.metrics() if concurrency == 1 else None
        rounds = []
        with conversation():
            for requests in _rounds(questions[index]):
                rounds.append(list(await together(*map(send, requests))))
        counters = None if before is None else Counted(before, engine.metrics()).speculation()
        answers[index] = Answer(questions[index][0].question, rounds, counters)
        progress.advance()

    at_start = engine.metrics()
    started = time.monotonic()
    await for_each(ask, range(len(questions)), concurrency)
    seconds = time.monotonic() - started
    at_end = engine.metrics()

    in_order = [answers[index] for index in range(len(questions))]
    if concurrency == 1:  # This leaves out the time that reading the counters took.
        seconds = sum(answer.seconds for answer in in_order)
    latencies = [reply.seconds for each in in_order for replies in each.rounds for reply in replies]
    tokens = sum(len(each.tokens) + len(each.ending) for each in generations)
    prompt_tokens = sum(len(request.prompt) for question in questions for request in question)
    cached_share = sum(each.cached_tokens for each in generations) / prompt_tokens
    counted = Counted(at_start, at_end)
    counters = counted.speculation()
    return Load(
        mode=mode,
        concurrency=concurrency,
        requests=len(generations),
        tokens=tokens,
        tokens_per_second=tokens / seconds,
        latency_seconds={f"p{p}": float(np.percentile(latencies, p)) for p in (50, 95, 99)},
        prefix_cache_hits=counted.prefix_cache_hits() or cached_share,
        counters=counters,
        accepted_length=_accepted_length(counters),
        accepted_interval=_accepted_interval(in_order),
        # With its statistics turned off, vLLM does not say which part of the time is decoding.
        seconds_per_token=counted.seconds_per_token() or sum(latencies) / max(tokens, 1),
        answers=in_order,
    )


def seconds_at_lengths_of(load: Load, reference: Load) -> list[float]:
    """Each answer's seconds, had each of its replies been as long as in `reference`.

    Sampled replies differ in length, and a server must not win because it happened to say less.
    Each token more or less is counted at the server's own time for decoding one.
    """
    all_seconds = []
    for answer, wanted in zip(load.answers, reference.answers, strict=True):
        seconds = 0.0
        for replies, wanted_replies in zip(answer.rounds, wanted.rounds, strict=True):
            seconds += max(
                reply.seconds + (wanted_reply.tokens - reply.tokens) * load.seconds_per_token
                for reply, wanted_reply in zip(replies, wanted_replies, strict=True)
            )
        all_seconds.append(max(seconds, 0.0))
    return all_seconds


def _rounds(requests: Sequence[Request]) -> list[list[Request]]:
    rounds: list[list[Request]] = []
    for request in requests:
        if rounds and request.is_alongside:
            rounds[-1].append(request)
        else:
            rounds.append([request])
    return rounds


def _accepted_length(counters: dict[str, int]) -> float | None:
    """Each step gives the draft's accepted tokens, and one of the target's own."""
    if not counters["drafts"]:
        return None
    return 1 + counters["accepted_tokens"] / counters["drafts"]


def _accepted_interval(answers: Sequence[Answer]) -> tuple[float, float] | None:
    counted = [answer.counters for answer in answers if answer.counters]
    drafts = np.array([counters["drafts"] for counters in counted])
    accepted = np.array([counters["accepted_tokens"] for counters in counted])
    if not drafts.any():
        return None
    return ratio_interval(drafts + accepted, drafts)
