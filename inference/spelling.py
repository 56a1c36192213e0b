"""Take a model's thoughts out of its tokens, and keep the probabilities of the others."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tcrag_core.chat.thinking import has_thinking, spoken
from tcrag_core.text.sentences import Stretch

if TYPE_CHECKING:
    from inference.engine import Token, Tokenizer


def tokens_without_thinking(tokenizer: "Tokenizer", tokens: Sequence["Token"]) -> list["Token"]:
    reply = _Reply(tokenizer, tokens)
    if not has_thinking(reply.text):
        return list(tokens)
    kept = []
    for stretch in spoken(reply.text):
        kept += reply.tokens_of(stretch)
    return kept


def tokens_between(
    tokenizer: "Tokenizer", tokens: Sequence["Token"], stretch: Stretch
) -> list["Token"]:
    """The tokens that spell just this stretch of their text."""
    return _Reply(tokenizer, tokens).tokens_of(stretch)


class _Reply:
    def __init__(self, tokenizer: "Tokenizer", tokens: Sequence["Token"]) -> None:
        self._tokenizer = tokenizer
        self._tokens = tokens
        self._ids = [token.id for token in tokens]
        self.text = tokenizer.decode(self._ids)

    def tokens_of(self, stretch: Stretch) -> list["Token"]:
        """A token such as `>A` lies across an edge. Its part is spelled anew, as likely as it."""
        first = self._first_edge_from(stretch.start)
        last = self._last_edge_up_to(stretch.end)
        if first > last:
            return self._spelled(stretch.start, stretch.end, like=last)
        head = self._spelled(stretch.start, self._offset(first), like=first - 1)
        tail = self._spelled(self._offset(last), stretch.end, like=last)
        return [*head, *self._tokens[first:last], *tail]

    def _spelled(self, start: int, end: int, *, like: int) -> list["Token"]:
        if start == end:
            return []
        ids = self._tokenizer.encode(self.text[start:end])
        return [replace(self._tokens[like], id=id_) for id_ in ids]

    def _first_edge_from(self, offset: int) -> int:
        """The fewest tokens that spell the text up to the offset, and end with a character."""

        def spells_it(count: int) -> bool:
            return self._start(count).startswith(self.text[:offset])

        count = bisect_left(range(len(self._ids)), True, key=spells_it)
        while not self._ends_with_a_character(count):
            count += 1
        return count

    def _last_edge_up_to(self, offset: int) -> int:
        if offset == len(self.text):
            return len(self._ids)
        count = self._first_edge_from(offset)
        while self._offset(count) > offset or not self._ends_with_a_character(count):
            count -= 1
        return count

    def _ends_with_a_character(self, count: int) -> bool:
        """A Chinese character may take several tokens, and its first bytes decode to U+FFFD."""
        return self.text.startswith(self._start(count))

    def _offset(self, count: int) -> int:
        return len(self._start(count))

    def _start(self, count: int) -> str:
        return self._tokenizer.decode(self._ids[:count])
