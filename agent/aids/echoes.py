"""A phrase that only repeats its question is backtracked, and written again.

Asked "What causes scurvy?", a small model may answer "Scurvy". Left alone it would do so again, so
the new answer is started for it, with its likeliest first token that begins another word.

A question that offers its own answers ("A or B?") is exempt. A right answer that is made only of
the question's words can still be lost this way.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.actions import CONCLUDE, Choice
from agent.moves import Conclusion, Move
from agent.policy import Policy
from agent.prompt.forms import echoes
from agent.result import Action
from agent.run import Run
from inference.engine import Token, abilities_of
from knowledge.words import STOP_WORDS, words

OPENINGS = 8  # The model has to report so many alternatives for an answer's first token.


@dataclass(frozen=True)
class RewriteEchoes:
    inner: Policy

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        move = await self.inner.next(run, choices)
        while isinstance(move, Conclusion) and (opening := _other_opening(run, move)):
            run.push(move.entry())
            run.pop(Action.BACKTRACK, reason="it only repeats the question", by="gate")
            run.step += 1
            move = await self.inner.next(run, [replace(CONCLUDE, opening=opening)])
        return move


def _other_opening(run: Run, conclusion: Conclusion) -> Token | None:
    """None if the conclusion stands: it is no echo, or there is no step or token to replace it."""
    if not abilities_of(run.model.engine).continues:  # A chat server cannot be started on a word.
        return None
    body = conclusion.body
    if body is None or run.is_last_step or not echoes(run.prompt.form, run.question, body.text):
        return None
    asked = [word.key for word in words(run.question)]
    for token_id, logprob in body.tokens[0].top:
        token = Token(token_id, logprob)
        start = run.model.text_of([token]).strip().casefold()
        begins_a_word = start.isalnum() and start not in STOP_WORDS
        if begins_a_word and not any(word.startswith(start) for word in asked):
            return token
    return None
