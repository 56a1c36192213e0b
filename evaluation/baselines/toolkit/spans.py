"""Generated tokens as sentences and as words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from inference.engine import Generation, Tokenizer
from knowledge.words import is_han

# The full stop of an initial, as in `E. coli`, does not end a sentence.
_SENTENCE_END = re.compile(r"[。！？]|(?<!\b[A-Z])[.!?](?=\s+\S)")


class Word(NamedTuple):
    text: str  # with the space before it
    span: slice  # the places of the tokens that spell it


def first_sentence(tokenizer: Tokenizer, reply: Generation) -> Generation:
    """The reply up to the end of its first sentence. It is `truncated` if more followed."""
    match = _SENTENCE_END.search(reply.text)
    if match is None:
        return reply
    sentence = reply.text[: match.end()]
    rest = reply.text[match.end() :]
    if not rest.strip():
        return reply
    ids = [token.id for token in reply.tokens]
    counts = range(len(ids) + 1)
    count = next(count for count in counts if tokenizer.decode(ids[:count]).startswith(sentence))
    return replace(reply, text=sentence, tokens=reply.tokens[:count], truncated=True)


def token_words(tokenizer: Tokenizer, ids: Sequence[int]) -> list[Word]:
    """Group tokens into words. Each Han character and each sign counts as a word."""
    words: list[Word] = []
    start = 0
    for end in range(1, len(ids) + 1):
        # SentencePiece drops the space that opens a text, so decode from the last word on.
        last_start = words[-1].span.start if words else 0
        known = tokenizer.decode(ids[last_start:start])
        piece = tokenizer.decode(ids[last_start:end])[len(known) :]
        ends_inside_character = piece.endswith("\ufffd") and end < len(ids)
        if ends_inside_character:
            continue
        if words and _continues(words[-1].text, piece):
            words[-1] = Word(words[-1].text + piece, slice(last_start, end))
        else:
            words.append(Word(piece, slice(start, end)))
        start = end
    return words


def _continues(word: str, piece: str) -> bool:
    """Whether the two meet at letters or digits, and so are one word."""
    if not word or not piece:
        return False
    return all(character.isalnum() and not is_han(character) for character in (word[-1], piece[0]))
