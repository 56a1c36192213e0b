"""Encode a text sentence by sentence, and keep the ids of each piece.

A passage is encoded several times for one answer: to fit it, to show it, and once for each request
to the judge. Each time it stands in another text, so only its pieces can be looked up.
"""

import re
from functools import lru_cache
from itertools import chain, pairwise

from tokenizers import Tokenizer

from tcrag_core.text.language import HAN

# A piece ends with a letter: before a full stop or a Chinese comma, or after a word with a capital.
# The rest of a sentence is thus the same piece, whatever number or quote stands before it.
_STOP = re.compile(f"[.。，](?<=[A-Za-z{HAN}].)")
_FIRST_WORD = re.compile("[A-Z][a-z]*(?= )")
_PROBE = 'It\'s 0.5 mg i.v. in A.  Or  b.\n\nSee "c." 每日两次，每次 5 mg。口服。禁用.I a...The '
_CACHED_PIECES = 4096
_LONGEST_CACHED = 512  # characters


class PieceEncoder:
    """Only a tokenizer that parts its input at those very places is given pieces.

    Byte-level ones do, such as Qwen's and Llama 3's. SentencePiece gets each text whole.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._cached = lru_cache(_CACHED_PIECES)(self._whole)
        self.takes_pieces = self._parts_at_every_cut()

    def encode(self, text: str) -> tuple[int, ...]:
        if not self.takes_pieces:
            return self._whole(text)
        ids: list[int] = []
        for piece in _pieces(text):
            ids += self._cached(piece) if len(piece) <= _LONGEST_CACHED else self._whole(piece)
        return tuple(ids)

    def _whole(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _parts_at_every_cut(self) -> bool:
        # 1. No token may span a cut, whatever the vocabulary holds.
        if self._tokenizer.pre_tokenizer is None:
            return False
        words = self._tokenizer.pre_tokenizer.pre_tokenize_str(_PROBE)
        starts = {start for _, (start, _) in words}
        if not starts.issuperset(_cuts(_PROBE)):
            return False

        # 2. Added tokens are found before that, and may take the spaces beside them.
        for token in self._tokenizer.get_added_tokens_decoder().values():
            looks_aside = token.lstrip or token.rstrip or token.single_word
            if not token.special and (looks_aside or _cuts(token.content)):
                return False

        # 3. Nothing may be added to a piece, or stripped from it.
        by_pieces = chain.from_iterable(map(self._whole, _pieces(_PROBE)))
        return tuple(by_pieces) == self._whole(_PROBE)


def _pieces(text: str) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *_cuts(text), len(text)])]


def _cuts(text: str) -> list[int]:
    stops = [stop.start() for stop in _STOP.finditer(text)]
    return sorted([*stops, *(word.end() for word in _FIRST_WORD.finditer(text))])
