"""Parse XML piece by piece, without its DTD and without losing the characters that a DTD names."""

import re
from collections.abc import Callable, Iterator, Sequence
from html.entities import html5
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from data_prep.readers.document import Unreadable
from data_prep.readers.files import MAX_LINE_CHARACTERS, MAX_WHOLE_FILE_BYTES, TooLarge, read_blocks
from data_prep.readers.notices import notify
from data_prep.readers.paths import stored_size

_BLOCK = 1 << 18
_DECLARED_ENTITY = re.compile(r"<!ENTITY\s")
_REFERENCE = re.compile(r"&([A-Za-z][\w.-]{0,40});")
_VERBATIM_START = re.compile(r"<!(?:\[CDATA\[|--)")
_VERBATIM_ENDS = {"<![CDATA[": "]]>", "<!--": "-->"}
_MAX_NAMED = 10

# JATS uses HTML's names, and also ISO's names for Greek letters, such as &mgr; for μ.
_GREEK_NAMES = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
_GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξοπρςστυφχψω", strict=True))
_CHARACTERS = {
    **{name.removesuffix(";"): characters for name, characters in html5.items()},
    **{f"{name}gr": letter for name, letter in _GREEK.items()},
    **{f"{name.upper()}gr": letter.upper() for name, letter in _GREEK.items()},
}


def parse_xml(
    path: Path, names: Sequence[str], stands_alone: Callable[[Element], bool]
) -> Iterator[Element]:
    """Each element that has one of these names and stands alone, or else the root if none does.

    An element is dropped when the next is asked for, so a file of many may have any size.
    """
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    # A file that is too large to be held whole must soon show that it need not be.
    is_large = stored_size(path) > MAX_WHOLE_FILE_BYTES
    limit = MAX_LINE_CHARACTERS if is_large else MAX_WHOLE_FILE_BYTES
    held = 0  # the characters since the last element that was given
    given = 0
    try:
        for text in _with_characters(path, _whole_tags(path)):
            held += len(text)
            if held > limit:
                cause = "over 1 GiB, the limit for XML other than sets of articles. Split it"
                raise TooLarge(path, cause)
            parser.feed(text.encode())
            for _, element in parser.read_events():
                if isinstance(element, Element) and stands_alone(element):
                    yield element
                    _drop_up_to(element)
                    held = 0
                    given += 1
        if held or given:
            root = parser.close()
            if not given:
                yield root
    except etree.XMLSyntaxError as error:
        raise Unreadable(path, f"not valid XML: {error.msg}") from None


def _drop_up_to(element: Element) -> None:
    """Free an element, and all that came before it, such as the wrappers of earlier ones."""
    del element[:]
    for passed in (element, *element.iterancestors()):
        parent = passed.getparent()
        while parent is not None and passed.getprevious() is not None:
            del parent[0]


def _whole_tags(path: Path) -> Iterator[str]:
    """The file's text in pieces that end with a tag, so that none splits an entity's name."""
    pending = ""
    has_begun = False
    for block in read_blocks(path, _BLOCK):
        text = block if has_begun else block.lstrip("\ufeff \t\r\n")
        has_begun = has_begun or bool(text)
        end = text.rfind(">") + 1
        if end:
            yield pending + text[:end]
            pending = ""
        pending += text[end:]
        if len(pending) > MAX_LINE_CHARACTERS:
            raise TooLarge(path, "a text in it is over 64 million characters long")
    if pending:
        yield pending


def _with_characters(path: Path, pieces: Iterator[str]) -> Iterator[str]:
    """Write each named character by its number. The parser would drop the µ of `&micro;g`."""
    unknown: dict[str, None] = {}  # an ordered set

    def numbered(reference: re.Match[str]) -> str:
        characters = _CHARACTERS.get(reference[1])
        if characters is None:
            if len(unknown) < _MAX_NAMED:
                unknown[reference[0]] = None
            return f"&amp;{reference[1]};"
        return "".join(f"&#{ord(character)};" for character in characters)

    for text, is_verbatim in _stretches(pieces):
        if _DECLARED_ENTITY.search(text):
            cause = "it declares XML entities, which are not expanded. Remove its DTD"
            raise Unreadable(path, cause)
        yield text if is_verbatim else _REFERENCE.sub(numbered, text)
    if unknown:
        notify(path, "", f"only its DTD explains {' '.join(unknown)}, so they are kept as written")


def _stretches(pieces: Iterator[str]) -> Iterator[tuple[str, bool]]:
    """The text again, with whether each stretch lies in CDATA or a comment, where & is a sign."""
    awaited = ""  # the end of the CDATA or the comment that is open
    for piece in pieces:
        start = 0
        while start < len(piece):
            if awaited:
                found = piece.find(awaited, start)
                end = len(piece) if found < 0 else found + len(awaited)
                yield piece[start:end], True
                if found >= 0:
                    awaited = ""
            else:
                opening = _VERBATIM_START.search(piece, start)
                end = opening.end() if opening else len(piece)
                yield piece[start:end], False
                if opening:
                    awaited = _VERBATIM_ENDS[opening[0]]
            start = end
