"""FLARE (Jiang et al. 2023), its direct form: look a sentence ahead, and retrieve if unsure of it.

The first sentence is written from a search for the question. A later one is drafted without
passages; if any token is unlikely, it is searched for with the least likely words masked, and
written again. The answer sees the last passages.
"""

import math
from collections.abc import Sequence

from evaluation.baselines.toolkit import Attempt, Baseline, first_sentence, token_words
from inference.engine import Generation, Tokenizer
from knowledge.tool import Passage

_RETRIEVE_BELOW = math.log(0.8)  # their θ
_MASK_BELOW = math.log(0.4)  # their β


async def solve(attempt: Attempt) -> str:
    passages = await attempt.search(attempt.question)
    reasoning = ""
    for step in attempt.rounds:
        if step == 0:
            sentence = await _next_sentence(attempt, passages, reasoning)
        else:
            sentence = await _next_sentence(attempt, [], reasoning)
            if any(token.logprob < _RETRIEVE_BELOW for token in sentence.tokens):
                passages = await attempt.search(_masked(attempt.tokenizer, sentence))
                sentence = await _next_sentence(attempt, passages, reasoning)
        reasoning += sentence.text
        if not sentence.truncated:
            break
    return await attempt.answer(passages, reasoning)


async def _next_sentence(
    attempt: Attempt, passages: Sequence[Passage], reasoning: str
) -> Generation:
    reply = await attempt.think(passages, reasoning)
    return first_sentence(attempt.tokenizer, reply)


def _masked(tokenizer: Tokenizer, sentence: Generation) -> str:
    """The sentence without the words that have an unlikely token."""
    kept = []
    for word in token_words(tokenizer, [token.id for token in sentence.tokens]):
        lowest = min(token.logprob for token in sentence.tokens[word.span])
        if lowest >= _MASK_BELOW:
            kept.append(word.text)
    return "".join(kept)


BASELINE = Baseline(solve, needs_continuing=True)
