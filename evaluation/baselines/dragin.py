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
from evaluation.baselines.toolkit import THOUGHT, Attempt, Baseline, token_words
from inference.engine import Attending, Generation
from inference.tokenizer import Message
from knowledge.tool import Passage
from knowledge.words import terms
from tcrag_core.text.language import HAN

_THRESHOLD = 0.5
_QUERY_WORDS = 25
_TOP_K = 20


async def solve(attempt: Attempt) -> str:
    engine = attempt.engine
    assert isinstance(engine, Attending)
    sampling = replace(attempt.line_sampling(), top_k=_TOP_K)
    passages: list[Passage] = []
    reasoning = ""
    for step in attempt.rounds:
        # 1. Reason on, and read the attention that the new tokens pay.
        reply = await attempt.think(passages, reasoning, sampling)
        new_ids = [token.id for token in reply.tokens]
        if not new_ids or step == attempt.rounds[-1]:
            return await attempt.answer(passages, reasoning + reply.text)
        messages = attempt.messages(passages, thinks=True)
        prompt = attempt.prompt(messages, THOUGHT + reasoning)
        attention = await engine.attention(prompt, new_ids)  # [new tokens, prompt and new tokens]

        # 2. RIND: find the first word that calls for a search. After a search, the reply opens
        # with the word that caused it, and that word must not cause another.
        skipped_words = 1 if step > 0 else 0
        trigger = _first_trigger(attempt, reply, attention[:, len(prompt) :], skipped_words)
        if trigger is None:
            return await attempt.answer(passages, reasoning + reply.text)

        # 3. QFS: search for words of the question and the reasoning, not of examples or passages.
        reasoning_start = len(prompt) - len(attempt.tokenizer.encode(reasoning))
        reasoning_places = range(reasoning_start, len(prompt) + trigger)
        places = [*_question_places(attempt, messages), *reasoning_places]
        candidate_ids = np.array(prompt + new_ids)[places].tolist()
        passages = await attempt.search(_query(attempt, candidate_ids, attention[trigger, places]))

        # 4. Keep what came before that word. The next round writes on from there.
        reasoning += attempt.tokenizer.decode(new_ids[:trigger])
    return await attempt.answer()


def _first_trigger(
    attempt: Attempt, reply: Generation, attention: NDArray[np.float32], skipped_words: int
) -> int | None:
    """The place in the reply of the first token of the first word that passes the threshold."""
    shares = attention / np.maximum(attention.sum(1, keepdims=True), 1e-12)
    words = token_words(attempt.tokenizer, [token.id for token in reply.tokens])
    for word in words[skipped_words:]:
        from_later_tokens = shares[word.span.stop :, word.span].sum(1)
        most_attention = from_later_tokens.max(initial=0)
        uncertainty = max(entropy([token]) for token in reply.tokens[word.span])
        is_content_word = bool(terms(word.text))
        if is_content_word and uncertainty * most_attention > _THRESHOLD:
            return int(word.span.start)
    return None


def _question_places(attempt: Attempt, messages: list[Message]) -> range:
    """Where the question's tokens stand in the prompt. They end its last message."""
    end = len(attempt.tokenizer.chat(messages, open_end=True))
    return range(end - len(attempt.tokenizer.encode(attempt.question)), end)


def _query(attempt: Attempt, ids: list[int], attention: NDArray[np.float32]) -> str:
    """The content words that get the most attention, in the order in which they were written."""
    words = [word for word in token_words(attempt.tokenizer, ids) if terms(word.text)]
    words.sort(key=lambda word: -attention[word.span].sum())
    chosen = sorted(words[:_QUERY_WORDS], key=lambda word: word.span.start)
    spaced = " ".join(word.text.strip() for word in chosen)
    return re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "", spaced)  # Chinese is written without spaces.


BASELINE = Baseline(solve, needs_attention=True)
