"""Cut documents into overlapping chunks (section 8.7.2)."""

import re
from collections.abc import Callable, Iterator, Sequence

from data_prep.readers.document import Document, stable_id
from knowledge.tool import Passage
from tcrag_core.text.language import HAN

Span = tuple[int, int]  # where a token starts and ends in its text

_WORD = re.compile(f"[{HAN}]|[^\\W{HAN}]{{1,24}}|\\S")
_INSIDE_A_VALUE = re.compile(r"[0-9A-Za-z<>≤≥.,/×^%µμ⁰-⁹²³¹⁻-]{2}")
_BEFORE_A_UNIT = re.compile(r"(?:[\d<>≤≥–~-]|\d ?[毫微千]) ?\Z")  # 500|mg, ≥|30, 10–|20, 5毫|克
_CLOSERS = ",.;:)，。；：、）"
_MAX_SHIFT = 12  # tokens that a cut may move, to keep a word or a dose whole
_MAX_TITLE_CHARACTERS = 120


def word_spans(text: str) -> list[Span]:
    """Tokens for when there is no embedder's tokenizer: words, Han characters and signs."""
    return [match.span() for match in _WORD.finditer(text)]


def windows(text: str, spans: Sequence[Span], size: int, overlap: int) -> Iterator[str]:
    """Texts of at most `size` tokens, each repeating about `overlap` of the one before."""

    def clean_cut(token: int, lowest: int) -> int:
        for cut in range(token, max(lowest, token - _MAX_SHIFT) - 1, -1):
            at = spans[cut][0]
            glued = _INSIDE_A_VALUE.match(text, at - 1) or text[at : at + 1] in _CLOSERS
            if not glued and not _BEFORE_A_UNIT.search(
                text, max(0, at - 4), at + text.startswith(" ", at)
            ):
                return cut
        return token

    first = 0
    while first + size < len(spans):
        end = clean_cut(first + size, first + overlap + 1)
        yield text[spans[first][0] if first else 0 : spans[end][0]].strip()
        first = clean_cut(end - overlap, first + 1) if overlap else end
    yield text[spans[first][0] if first else 0 :].strip()


def chunks(
    document: Document, spans_of: Callable[[str], Sequence[Span]], size: int, overlap: int
) -> Iterator[Passage]:
    """No chunk crosses a page or section. Each names its document, to make sense by itself."""
    title = document.title[:_MAX_TITLE_CHARACTERS]
    for source, text in document.sections():
        place = source.removeprefix(document.source)
        if place == f", § {text}" and len(document.parts) > 1 and len(text) < 60:
            continue  # a heading with nothing but subsections under it
        heading = place.removeprefix(", § ")[:_MAX_TITLE_CHARACTERS] if "§" in place else ""
        if (question := text.partition("\n")[0]).endswith(("?", "？")):
            heading = question[:_MAX_TITLE_CHARACTERS]
        for window in filter(None, windows(text, spans_of(text), size, overlap)):
            opening = window.partition("\n")[0].casefold()
            named = [heading] if title.casefold() in heading.casefold() else [title, heading]
            names = [name for name in named if name.casefold() not in opening]
            chunk = f"{': '.join(names)}\n{window}" if names else window
            yield Passage(stable_id(chunk), chunk, source)
