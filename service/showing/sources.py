"""What a reader is told about where a passage is from. The server's folders are left out."""

import re
from pathlib import PurePosixPath

from agent.result import Citation, Quote
from agent.trace.text import shorten
from service.showing.wording import wording
from tcrag_core.text.language import Language

_WIDTH = 300
# A source is a file or an address, and then its section, page or row after a comma.
_ADDRESS = re.compile(r"https?://[^\s<>\x00-\x1f]+?(?=, |$)")
_FILE_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}(?=, |$)")
# A path in a graph names its files in brackets: `graph: A treats B (a/x.csv, row 2; b/y.csv)`.
_GRAPH = "graph: "
_FOLDERS_IN_GRAPH = re.compile(r"(\(|; )[^();]*/(?=[^/();]+\.\w{1,8}[,;)])")
_FOLDERS_IN_NOTICE = re.compile(r"(?<=[ “(])/[^“”]{0,1000}?/(?=[^/“”]{1,255}?\.[A-Za-z]\w*[ ,”])")


def name_of(passage: Citation | Quote, language: Language) -> str:
    """Such as `Sepsis in adults, sepsis.pdf, page 3`. It may be empty."""
    text = wording(language)
    if passage.origin == "tool":
        # A result is only as right as its arguments, and the passage's text has both.
        call = passage.text if isinstance(passage, Citation) else passage.source
        return text("tool", call=shorten(call, _WIDTH))
    if passage.origin != "search":
        return text(passage.origin)
    source = passage.source.removeprefix(address_of(passage)).removeprefix(", ")
    place = shorten(_without_folders(source), _WIDTH)
    title = shorten(passage.metadata.get("title", ""), _WIDTH)
    if title in place:
        return place
    return f"{title}, {place}" if place else title


def address_of(passage: Citation | Quote) -> str:
    """The web address of a passage that has one, or else an empty text."""
    address = _ADDRESS.match(passage.source)
    return address[0] if address and passage.origin == "search" else ""


def notice_without_folders(notice: str) -> str:
    """Only a notice about passages, which opens with their marks, names files."""
    return _FOLDERS_IN_NOTICE.sub("", notice) if notice.startswith("[") else notice


def _without_folders(source: str) -> str:
    if _ADDRESS.match(source):
        return source
    if source.startswith(_GRAPH):
        return _FOLDERS_IN_GRAPH.sub(r"\1", source)
    suffix = _FILE_SUFFIX.search(source)
    if suffix:
        path = source[: suffix.end()]
    elif source.startswith("/"):
        path = source.partition(", ")[0]
    else:
        return source
    return PurePosixPath(path).name + source.removeprefix(path)
