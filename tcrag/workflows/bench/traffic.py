"""The questions that every server is asked.

Each concurrency wants four times as many questions as it runs at a time, and at least 20.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from configs import Recipe
from inference.speculation.draft import HELD_OUT, STOCK, has_same_tokens
from inference.speculation.requests import Request, by_question, read_requests
from tcrag.workflows.bench.ranking import FEWEST_QUESTIONS
from tcrag.workflows.distillation import traced_requests
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import digest

Questions = Sequence[Sequence[Request]]  # the requests of each question, in order
_USUAL_QUESTIONS = 20
_QUESTIONS_FOR_EACH_PLACE = 4  # With fewer, the server spends much of the time half empty.
_FEWEST_PROBE_TOKENS = 8  # A shorter reply, such as a verdict, is written with hardly any drafting.


@dataclass(frozen=True)
class Traffic:
    by_concurrency: dict[int, Questions]
    probes: list[Request]  # Their greedy replies show whether a mode changes the model's output.
    temperature: float

    def fingerprint(self) -> str:
        shares = {}
        for concurrency, questions in self.by_concurrency.items():
            shares[concurrency] = [digest(list(map(vars, requests))) for requests in questions]
        return digest([shares, len(self.probes)])

    def require_fitting(self, context_length: int) -> None:
        questions = [question for share in self.by_concurrency.values() for question in share]
        longest = max(len(each.prompt) + each.max_tokens for one in questions for each in one)
        if longest > context_length:
            raise TcragError(
                f"A request to replay takes up to {longest:,} tokens, and the server's context "
                f"holds {context_length:,}. Raise serve.max_model_len, or give --traces."
            )


def read_questions(recipe: Recipe, model: Path, traces: Sequence[str]) -> Questions:
    if traces:
        return by_question(traced_requests(traces, model, recipe))
    held_out = recipe.draft_dir / HELD_OUT
    if not held_out.is_file():
        raise TcragError("There are no requests to replay. Run `make distill`, or give --traces.")
    _require_tokens_of(model, recipe.draft_dir)
    return by_question(read_requests(held_out))


def _require_tokens_of(model: Path, run: Path) -> None:
    """Requests are stored as token ids, which mean nothing to a model with another tokenizer."""
    stock = run / STOCK
    if (stock / "tokenizer.json").is_file() and not has_same_tokens(stock, model):
        raise TcragError(
            f"The requests in {run} are in the tokens of another model than {model}. Give "
            "--traces, or run `make distill` for this model."
        )


def divide(
    questions: Questions, concurrencies: Sequence[int], limit: int | None
) -> dict[int, Questions]:
    """Each concurrency gets questions of its own, or it would find them in the prefix cache."""
    wanted = [max(_USUAL_QUESTIONS, _QUESTIONS_FOR_EACH_PLACE * each) for each in concurrencies]
    count = min(len(questions), limit or sum(wanted))
    if count < len(concurrencies):
        raise TcragError(
            f"{len(concurrencies)} concurrencies need at least as many questions, and there are "
            f"{count}. Give more with --traces, or fewer with --concurrency."
        )
    if count < len(questions):
        say(f"replaying {count} of the {len(questions):,} questions; --limit changes that")

    # 1. Give each enough for a decision, and then the rest in proportion to what it wants.
    sizes = [min(FEWEST_QUESTIONS, count // len(wanted))] * len(wanted)
    while sum(sizes) < count:
        neediest = min(range(len(sizes)), key=lambda index: sizes[index] / wanted[index])
        sizes[neediest] += 1

    # 2. The questions are in the order of their digests, so each stretch is a random sample.
    shares = {}
    start = 0
    for concurrency, size in zip(concurrencies, sizes, strict=True):
        shares[concurrency] = questions[start : start + size]
        start += size
        if size < concurrency:
            warn(f"{size} questions are too few to keep {concurrency} going at a time")
        if size < FEWEST_QUESTIONS:
            warn(
                f"{size} questions are too few to name a winner at {concurrency} at a time, which "
                f"takes {FEWEST_QUESTIONS}. Give more with --traces, or fewer concurrencies."
            )
    return shares


def choose_probes(questions: Questions, count: int) -> list[Request]:
    """One request of each question before a second of any, from first steps and later ones."""
    ranked = []
    for number, requests in enumerate(questions):
        for position, request in enumerate(requests):
            is_short = request.max_tokens < _FEWEST_PROBE_TOKENS
            turn = (position - number) % len(requests)
            ranked.append(((is_short, turn, number), request))
    ranked.sort(key=lambda pair: pair[0])
    if len(ranked) < count:
        warn(f"there are only {len(ranked)} requests for {count} probes")
    return [request for _, request in ranked[:count]]
