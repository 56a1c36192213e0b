"""Whether a server writes what the plain one does, and how far quantisation moves its scores.

There are 16 probes on GPUs and 4 on a CPU. With a tolerance of X, a token's log-probability may
differ by X, a reply's `cppl` by the share X/2, and its `uct` by 2X. X is 0.25 on GPUs and 0.001 on
a CPU.

bf16 rounds a logit near 30 to a multiple of 0.25, so two equally good servers may order two tokens
differently. Two replies part at a tie if the plain server itself finds the other's token as likely
as its own, within X.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.monitors.paper import cppl, uct
from inference.engine import Engine, Generation, Token
from inference.speculation.requests import Request
from tcrag_core.intervals import ratio_interval
from tcrag_core.system.tasks import together

_PROBE_TOKENS = 128
_ALTERNATIVES = 5  # They show whether two replies part at a tie.


@dataclass(frozen=True)
class Probe:
    """What one server makes of one request."""

    reply: Generation  # greedy
    scored: tuple[Token, ...]  # its scores of a reply that all servers are given


@dataclass(frozen=True)
class Agreement:
    """How far a server is from the one with no speculation. Each gap is the largest."""

    replies: int
    identical: int
    parted_at_a_tie: int  # These go on with a token that is as likely, within the tolerance.
    logprob_gap: float  # up to where two replies part
    cppl_gap: float  # as a share of plain's
    uct_gap: float
    agrees: bool


@dataclass(frozen=True)
class Tolerance:
    logprob: float
    cppl: float  # a share
    uct: float

    @classmethod
    def of(cls, logprob: float) -> "Tolerance":
        """`cppl` takes the mean of the tokens' gaps, and `uct` adds them up."""
        return cls(logprob=logprob, cppl=logprob / 2, uct=logprob * 2)


@dataclass(frozen=True)
class Shift:
    """Of the absolute differences."""

    mean: float
    p99: float
    largest: float


@dataclass(frozen=True)
class Drift:
    """How far a quantised server is from the unquantised one, on the same text."""

    replies: int
    tokens: int
    logprob: Shift  # of a token
    changed_top_tokens: float  # the share of the places where another token is the likeliest
    changed_interval: tuple[float, float]
    cppl: Shift  # of a reply, as a share of the unquantised value
    uct: Shift  # of a reply


async def probe(
    engine: Engine, requests: Sequence[Request], earlier: Sequence[Probe] | None
) -> list[Probe]:
    """Score the replies in `earlier`, or else the server's own."""

    async def one(request: Request, given: Probe | None) -> Probe:
        room = engine.context_length - len(request.prompt) - 1  # Scoring takes one token more.
        max_tokens = min(request.max_tokens, _PROBE_TOKENS, room)
        # Under a schema, vLLM's log-probabilities are no longer the model's own.
        short = replace(request, max_tokens=max_tokens, json_schema=None)
        reply = await engine.generate(short.prompt, short.sampling(0, top_k=_ALTERNATIVES))
        text = given.scored if given else (reply.tokens or reply.ending[:1])
        # A model that only thought has left no reply, and any token will do in its place.
        ids = [token.id for token in text] or request.prompt[-1:]
        return Probe(reply, await engine.score(request.prompt, ids, top_k=1))

    all_given: Sequence[Probe | None] = [None] * len(requests)
    if earlier:
        all_given = earlier
    return list(await together(*map(one, requests, all_given)))


def agreement(plain: Sequence[Probe], other: Sequence[Probe], tolerance: Tolerance) -> Agreement:
    identical = 0
    ties = 0
    compared = []  # plain's log-probabilities of a text, and the other server's
    for ours, theirs in zip(plain, other, strict=True):
        # 1. Compare the greedy replies up to where they part.
        our_tokens = [*ours.reply.tokens, *ours.reply.ending[:1]]
        their_tokens = [*theirs.reply.tokens, *theirs.reply.ending[:1]]
        shared = _shared_length(our_tokens, their_tokens)
        if ours.reply.text == theirs.reply.text:
            identical += 1
        elif _is_tie(our_tokens[shared:], their_tokens[shared:], tolerance):
            ties += 1
        if shared:
            compared.append((_logprobs(our_tokens[:shared]), _logprobs(their_tokens[:shared])))

        # 2. Scoring takes another path through the server than writing does.
        compared.append((_logprobs(ours.scored), _logprobs(theirs.scored)))

    logprob_gap = max(float(np.abs(np.subtract(ours, theirs)).max()) for ours, theirs in compared)
    cppl_gap = max(abs(cppl(theirs) / cppl(ours) - 1) for ours, theirs in compared)
    uct_gap = max(abs(uct(theirs) - uct(ours)) for ours, theirs in compared)
    checks = [
        identical + ties == len(plain),
        logprob_gap <= tolerance.logprob,
        cppl_gap <= tolerance.cppl,
        uct_gap <= tolerance.uct,
    ]
    return Agreement(
        replies=len(plain),
        identical=identical,
        parted_at_a_tie=ties,
        logprob_gap=logprob_gap,
        cppl_gap=cppl_gap,
        uct_gap=uct_gap,
        agrees=all(checks),
    )


def drift(unquantised: Sequence[Probe], quantised: Sequence[Probe]) -> Drift:
    logprob_gaps: list[float] = []
    cppl_gaps = []
    uct_gaps = []
    changed = []
    lengths = []
    for exact, rounded in zip(unquantised, quantised, strict=True):
        before = _logprobs(exact.scored)
        after = _logprobs(rounded.scored)
        logprob_gaps.extend(np.subtract(after, before))
        cppl_gaps.append(cppl(after) / cppl(before) - 1)
        uct_gaps.append(uct(after) - uct(before))
        pairs = zip(exact.scored, rounded.scored, strict=True)
        changed.append(sum(_likeliest(one) != _likeliest(other) for one, other in pairs))
        lengths.append(len(before))
    return Drift(
        replies=len(lengths),
        tokens=sum(lengths),
        logprob=_shift(logprob_gaps),
        changed_top_tokens=sum(changed) / sum(lengths),
        changed_interval=ratio_interval(changed, lengths),
        cppl=_shift(cppl_gaps),
        uct=_shift(uct_gaps),
    )


def _shared_length(ours: Sequence[Token], theirs: Sequence[Token]) -> int:
    for position, (our_token, their_token) in enumerate(zip(ours, theirs, strict=False)):
        if our_token.id != their_token.id:
            return position
    return min(len(ours), len(theirs))


def _is_tie(ours: Sequence[Token], theirs: Sequence[Token], tolerance: Tolerance) -> bool:
    """Whether plain itself finds the first of `theirs` about as likely as its own."""
    if not ours or not theirs:
        return False
    logprob = dict(ours[0].top).get(theirs[0].id)
    return logprob is not None and ours[0].logprob - logprob <= tolerance.logprob


def _logprobs(tokens: Sequence[Token]) -> list[float]:
    return [token.logprob for token in tokens]


def _likeliest(token: Token) -> int:
    token_id, _ = token.top[0]
    return token_id


def _shift(gaps: Sequence[float]) -> Shift:
    sizes = np.abs(gaps)
    return Shift(float(sizes.mean()), float(np.percentile(sizes, 99)), float(sizes.max()))
