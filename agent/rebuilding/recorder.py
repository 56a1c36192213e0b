"""A stand-in for the model, which notes what the agent's own code asks of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from agent.checking.judges.judge import ClaimJudge
from agent.checking.judges.served import ServedJudge
from agent.checking.verifier import Verifier
from inference.engine import CannotChoose, Generation, Sampling, Selection, Token, Tokenizer
from tcrag_core.errors import TcragError


class Sent(NamedTuple):
    prompt: list[int]
    sampling: Sampling


class Recorder:
    """An engine that gives the same `reply` to every request."""

    fingerprint = "recorder"

    def __init__(self, tokenizer: Tokenizer, context_length: int) -> None:
        self.tokenizer = tokenizer
        self.context_length = context_length
        self.reply = ""
        self._sent: list[Sent] = []

    def take(self) -> list[Sent]:
        """The requests since the last call."""
        sent = self._sent
        self._sent = []
        return sent

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        self._sent.append(Sent(list(prompt), sampling))
        return Generation(self.reply, tokens=(), truncated=False, cached_tokens=0)

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        raise CannotChoose("A replay reads its choices from the trace.")

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        return tuple(Token(token_id, math.nan) for token_id in text)

    async def aclose(self) -> None:
        """It holds nothing."""


class RecordedVerifier(Verifier):
    """The recorder judges, with no exam. If another model judged, none is loaded here."""

    def __init__(self, recorder: Recorder, *, model_judged: bool) -> None:
        super().__init__(recorder)
        self._recorder = recorder
        self._model_judged = model_judged

    async def judge(self) -> ClaimJudge:
        if not self._model_judged:
            raise TcragError("the served model was not the judge")
        return ServedJudge(self._recorder)
