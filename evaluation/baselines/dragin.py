"""DRAGIN (Su et al. 2024): retrieve at the first uncertain word that later ones rely on.

When (RIND): a content word's entropy, times the most attention that a later token pays it, passes
a threshold. For what (QFS): the words that it attends to most. Attention is the last layer's,
averaged over heads. We renormalise it over the new tokens, since most of it goes to the prompt's
first token, and take the entropy of the top 20 tokens. The threshold is ours, and is not tuned.
"""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agent.monitors import entropy
from evaluation.baselines.attempt import THOUGHT, Attempt
from evaluation.baselines.spans import token_words
from inference.engine import Attending, Generation
from knowledge.tool import Passage
from knowledge.words import terms
from tcrag_core.text.language import HAN

_THRESHOLD = 0.5
_QUERY_WORDS = 25
_TOP_K = 20


async def solve(attempt: Attempt) -> str:
    engine, tokenizer = attempt.engine, attempt.tokenizer
    assert isinstance(engine, Attending)
    passages: list[Passage] = []
    reasoning, settled = "", 0
    for step in attempt.rounds:
        reply = await attempt.think(passages, reasoning, replace(attempt.line(), top_k=_TOP_K))
        ids, messages = (
            [token.id for token in reply.tokens],
            attempt.messages(passages, thinks=True),
        )
        prompt = attempt.prompt(messages, THOUGHT + reasoning)
        if not ids or step == attempt.rounds[-1]:
            return await attempt.answer(passages, reasoning + reply.text)
        attention = await engine.attention(prompt, ids)  # [new tokens, prompt and new tokens]
        need = _first_need(attempt, reply, attention[:, len(prompt) :], settled)
        if need is None:
            return await attempt.answer(passages, reasoning + reply.text)
        # The query comes from the question and the reasoning, not from examples or passages.
        asked = len(tokenizer.chat(messages, open_end=True))
        question = range(asked - len(tokenizer.encode(attempt.question)), asked)
        written = range(len(prompt) - len(tokenizer.encode(reasoning)), len(prompt) + need)
        places = [*question, *written]
        seen = np.array(prompt + ids)[places].tolist()
        passages = await attempt.search(_query(attempt, seen, attention[need, places]))
        # The word that was searched for is written again, and does not start another search.
        reasoning, settled = reasoning + tokenizer.decode(ids[:need]), 1
    return await attempt.answer()


def _first_need(
    attempt: Attempt, reply: Generation, attention: NDArray[np.float32], settled: int
) -> int | None:
    shares = attention / np.maximum(attention.sum(1, keepdims=True), 1e-12)
    words = token_words(attempt.tokenizer, [token.id for token in reply.tokens])
    for word, span in words[settled:]:
        relied_on = shares[span.stop :, span].sum(1).max(initial=0)
        doubt = max(entropy([token]) for token in reply.tokens[span])
        if terms(word) and doubt * relied_on > _THRESHOLD:
            return int(span.start)
    return None


def _query(attempt: Attempt, ids: list[int], attention: NDArray[np.float32]) -> str:
    words = [(word, span) for word, span in token_words(attempt.tokenizer, ids) if terms(word)]
    most = sorted(words, key=lambda each: -attention[each[1]].sum())[:_QUERY_WORDS]
    spaced = " ".join(word.strip() for word, _ in sorted(most, key=lambda each: each[1].start))
    return re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "", spaced)
