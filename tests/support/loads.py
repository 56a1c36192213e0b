"""Measurements of `tcrag bench` with the figures that a test chooses."""

from inference.engine import Generation, Token
from inference.speculation.bench import Answer, Load, Reply
from tcrag.workflows.bench.fidelity import Probe


def load(name, seconds, *, concurrency=1, tokens=10, seconds_per_token=0.0, counters=None):
    """Each question has one request. `seconds` and `counters` have an entry for each."""
    answers = []
    for number, each in enumerate(seconds):
        counted = counters[number] if counters else None
        answers.append(Answer(f"q{number}", [[Reply(each, tokens)]], counted))
    names = ("drafts", "draft_tokens", "accepted_tokens", "rejections")
    return Load(
        mode=name,
        concurrency=concurrency,
        requests=len(answers),
        tokens=tokens * len(answers),
        tokens_per_second=tokens * len(answers) / sum(seconds),
        latency_seconds={"p50": 1, "p95": 1, "p99": 1},
        prefix_cache_hits=0,
        counters={name: sum(each[name] for each in counters or []) for name in names},
        accepted_length=None,
        accepted_interval=None,
        seconds_per_token=seconds_per_token,
        answers=answers,
    )


def probe(written, scored=None):
    """Each is a list of tokens. By default the text that is scored is the one that was written."""
    text = " ".join(str(token.id) for token in written)
    return Probe(Generation(text, tuple(written), False, 0), tuple(scored or written))


def token(token_id, logprob, *others):
    top = sorted([(token_id, logprob), *others], key=lambda pair: -pair[1])
    return Token(token_id, logprob, tuple(top))
