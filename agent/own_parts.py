"""Check what a user's own policy or monitor returns, before the loop relies on it."""

import math
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace
from typing import SupportsFloat

from agent.actions import Choice
from agent.monitors import Moment, Monitor
from agent.moves import Backtrack, Call, Move, Pass, Search, Writing
from agent.policy import Policy
from agent.prompt.citations import unmarked
from agent.replies import search_move
from agent.result import Action
from agent.run import Run
from inference.chat import Span
from tcrag_core.errors import TcragError
from tcrag_core.text.given import well_formed


class OwnMonitor:
    def __init__(self, inner: Monitor) -> None:
        if not isinstance(inner, Monitor):
            raise TcragError(
                "A monitor has a name, sigma, top_k and value(). "
                "To make one from an async function, use Measure(name, sigma, function)."
            )
        self.inner = inner
        self.name = inner.name
        self.sigma = inner.sigma
        self.top_k = inner.top_k

    async def value(self, moment: Moment) -> float:
        value = await _awaited(self.inner.value(moment), f"The monitor {self.name}")
        if not isinstance(value, SupportsFloat) or math.isnan(value):
            raise TcragError(f"The monitor {self.name} returned {value!r}, which is no number.")
        return float(value)


@dataclass(frozen=True)
class OwnPolicy:
    """It also completes each move with the token ids and probabilities that the model's have."""

    inner: Policy

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        move = await _awaited(self.inner.next(run, choices), "The policy's next()")
        if not isinstance(move, Move):
            raise TcragError(f"The policy returned a {type(move).__name__}, which is no move.")
        _require_legal(run, move)
        if isinstance(move, Search) and move.written is None:
            return search_move(run, move.tool, " ".join(well_formed(move.text).split()))
        if isinstance(move, Writing) and move.body is None:
            text = well_formed(move.text).strip()
            if not unmarked(text):
                return Pass()
            _require_room(run, text)
            # A monitor needs the model's probabilities, also of text that it did not write.
            label = Span(Choice(move.action).label)
            body = await run.model.score(run.chat(), [label], f" {text}", run.top_k)
            return replace(move, text=text, body=body)
        return move


async def _awaited(returned: object, name: str) -> object:
    if not isinstance(returned, Awaitable):
        raise TcragError(f"{name} must be async. Write `async def`.")
    return await returned


def _require_legal(run: Run, move: Move) -> None:
    match move:
        case Search():
            choice = Choice(Action.OBSERVATION, move.tool)
        case Call():
            choice = Choice(Action.OBSERVATION, move.tool, is_call=True)
        case Backtrack():
            choice = Choice(Action.BACKTRACK, pops=move.pops)
        case Writing():
            choice = Choice(move.action)
        case _:
            return
    legal = run.legal_choices()
    if choice not in legal:
        names = ", ".join(each.label.removesuffix(":") for each in legal)
        chosen = choice.label.removesuffix(":")
        raise TcragError(f"The policy chose {chosen}. The legal moves here are: {names}.")


def _require_room(run: Run, text: str) -> None:
    longest = run.settings.max_action_tokens
    length = run.prompt.encoder.text_length(f" {text}")
    if length > longest:
        raise TcragError(
            f"The policy wrote {length} tokens in one move, "
            f"and agent.max_action_tokens is {longest}."
        )
