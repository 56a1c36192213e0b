"""An answer's sources as OpenAI's `url_citation` annotations, which Open WebUI shows."""

from typing import Literal

from pydantic import BaseModel

from agent import Result
from service.showing.sources import address_of
from service.showing.text import source_line, source_title
from service.showing.wording import wording


class UrlCitation(BaseModel):
    url: str
    title: str
    start_index: int
    end_index: int


class Annotation(BaseModel):
    type: Literal["url_citation"] = "url_citation"
    url_citation: UrlCitation


def annotations_of(result: Result, content: str) -> dict[int, Annotation]:
    """By the passage's number. Each spans its line in the list of sources, if there is one."""
    annotations = {}
    addresses = set()
    for citation in result.citations:
        # Open WebUI merges the sources that share an address, and so would shift the later ones.
        address = address_of(citation) or _name_for(citation.number)
        if address in addresses:
            address = f"{address.partition('#')[0]}#passage-{citation.number}"
        addresses.add(address)
        line = source_line(citation, result.language)
        start = content.rfind(line)
        span = (start, start + len(line)) if start >= 0 else (0, 0)
        title = source_title(citation, result.language)
        annotations[citation.number] = _annotation(address, title, span)
    return annotations


def in_places_of_their_numbers(result: Result, content: str) -> list[Annotation]:
    """Open WebUI links the mark [3] to a stream's third annotation, so gaps must be filled."""
    cited = annotations_of(result, content)
    quoted = [quote for claim in result.claims for quote in (*claim.support, *claim.against)]
    highest = max([*cited, *(quote.number for quote in quoted)]) if cited else 0
    not_cited = wording(result.language)("not_cited")
    annotations = []
    for number in range(1, highest + 1):
        filler = _annotation(_name_for(number), f"[{number}] {not_cited}", span=(0, 0))
        annotations.append(cited.get(number, filler))
    return annotations


def _name_for(number: int) -> str:
    """An annotation needs a URL, and a file on the server has none."""
    return f"urn:tcrag:passage:{number}"


def _annotation(url: str, title: str, span: tuple[int, int]) -> Annotation:
    start, end = span
    return Annotation(
        url_citation=UrlCitation(url=url, title=title, start_index=start, end_index=end)
    )
