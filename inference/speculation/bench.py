"""Replay the agent's requests against a running server, and time the answers."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.engine import Generation, Sampling, conversation
from inference.speculation.requests import Request
from inference.vllm.client import VllmEngine
from tcrag_core.intervals import ratio_interval
from tcrag_core.output.progress import Progress
from tcrag_core.system.tasks import for_each, together

_WARM_UP_TOKENS = 16
_COUNTERS = {
    "drafts": "vllm:spec_decode_num_drafts_total",
    "draft_tokens": "vllm:spec_decode_num_draft_tokens_total",
    "accepted_tokens": "vllm:spec_decode_num_accepted_tokens_total",
}
_ACCEPTED_BY_POSITION = "vllm:spec_decode_num_accepted_tokens_per_pos_total"
_DECODE_SECONDS = "vllm:request_decode_time_seconds_sum"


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
    progress = Progress(f"{mode}, {concurrency} at a time: questions", len(questions))

    async def send(request: Request) -> Reply:
        started = time.monotonic()
        generation = await engine.generate(request.prompt, request.sampling(temperature))
        generations.append(generation)
        return Reply(time.monotonic() - started, len(generation.tokens))

    async def ask(index: int) -> None:
        # Only with one question at a time do the counters tell one from another.
        before = engine.metrics() if concurrency == 1 else None
        rounds = []
        with conversation():
            for requests in _rounds(questions[index]):
                rounds.append(list(await together(*map(send, requests))))
        counters = None if before is None else _counted(before, engine.metrics())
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
    decode_seconds = _total(at_end, _DECODE_SECONDS) - _total(at_start, _DECODE_SECONDS)
    decoded_tokens = tokens - len(generations)  # The first of each reply comes with the prefill.
    counters = _counted(at_start, at_end)
    return Load(
        mode=mode,
        concurrency=concurrency,
        requests=len(generations),
        tokens=tokens,
        tokens_per_second=tokens / seconds,
        latency_seconds={f"p{p}": float(np.percentile(latencies, p)) for p in (50, 95, 99)},
        prefix_cache_hits=sum(each.cached_tokens for each in generations) / prompt_tokens,
        counters=counters,
        accepted_length=_accepted_length(counters),
        accepted_interval=_accepted_interval(in_order),
        # With its statistics turned off, vLLM does not say which part of the time is decoding.
        seconds_per_token=(decode_seconds or sum(latencies)) / max(decoded_tokens, 1),
        answers=in_order,
    )


def seconds_at_lengths_of(load: Load, reference: Load) -> list[float]:
    """Each answer's seconds, had each of its replies been as long as in `reference`.

    Sampled replies differ in length, and a server must not win because it happened to say less.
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


def _counted(before: str, after: str) -> dict[str, int]:
    """What vLLM counted between two readings of its metrics."""
    counters = {}
    for name, metric in _COUNTERS.items():
        counters[name] = round(_total(after, metric) - _total(before, metric))

    # A draft ends at its first rejected token, unless the token at its last position is accepted.
    positions = re.findall(rf'^{_ACCEPTED_BY_POSITION}{{.*position="(\d+)"', after, re.MULTILINE)
    last = f'position="{max(map(int, positions), default=0)}"'
    whole = _total(after, _ACCEPTED_BY_POSITION, last) - _total(before, _ACCEPTED_BY_POSITION, last)
    counters["rejections"] = counters["drafts"] - round(whole)
    return counters


def _total(metrics: str, name: str, label: str = "") -> float:
    """The sum of a Prometheus metric, which has a line for each replica."""
    lines = [line for line in metrics.splitlines() if line.startswith(name) and label in line]
    return sum(float(line.split()[-1]) for line in lines)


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
