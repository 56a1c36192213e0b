"""PubMed's XML, as its baseline files and its E-utilities give it."""

from typing import NamedTuple

from lxml.etree import _Element as Element

from data_prep.readers.formats.markup import one_line
from data_prep.readers.formats.medical_xml.editing import undo_indentation
from data_prep.readers.formats.medical_xml.standing import Standing, marked_title

ARTICLE_TAGS = ("PubmedArticle", "PubmedBookArticle")
DELETION_TAGS = ("DeleteCitation", "DeleteDocument")

# A publication type is known by its MeSH id or by its name.
_BY_TYPE = {
    "D016441": Standing.RETRACTED,
    "Retracted Publication": Standing.RETRACTED,
    "D016440": Standing.RETRACTION_NOTICE,
    "Retraction of Publication": Standing.RETRACTION_NOTICE,
    "Retraction Notice": Standing.RETRACTION_NOTICE,
    "Expression of Concern": Standing.CONCERN_NOTICE,
    "D016425": Standing.ERRATUM,
    "Published Erratum": Standing.ERRATUM,
}
# A link to a notice may be there before the publication type is. Each has its words for the text.
_BY_LINK = {
    "RetractionIn": (Standing.RETRACTED, "Retracted in"),
    "RetractedandRepublishedIn": (Standing.RETRACTED, "Retracted and republished in"),
    "PartialRetractionIn": (Standing.PARTLY_RETRACTED, "Partly retracted in"),
    "RetractionOf": (Standing.RETRACTION_NOTICE, "Retraction of"),
    "PartialRetractionOf": (Standing.RETRACTION_NOTICE, "Partial retraction of"),
    "ExpressionOfConcernIn": (Standing.UNDER_CONCERN, "Expression of concern in"),
    "ExpressionOfConcernFor": (Standing.CONCERN_NOTICE, "Expression of concern for"),
    "ErratumIn": (Standing.CORRECTED, "Erratum in"),
    "CorrectedandRepublishedIn": (Standing.CORRECTED, "Corrected and republished in"),
    "ErratumFor": (Standing.ERRATUM, "Erratum for"),
}
_NO_TITLE = ("", "[Not Available].")


class Article(NamedTuple):
    pmid: str
    title: str  # with its mark, if it is retracted or corrected
    text: str  # the abstract, or the title again if there is none


def read_article(record: Element) -> Article:
    standings = set()
    for publication_type in record.iter("PublicationType"):
        for name in (publication_type.get("UI"), publication_type.text):
            if name in _BY_TYPE:
                standings.add(_BY_TYPE[name])

    lines = _abstract(record)
    for link in record.iter("CommentsCorrections"):
        link_type = link.get("RefType", "")
        if link_type in _BY_LINK:
            standing, words = _BY_LINK[link_type]
            standings.add(standing)
            # The note of an erratum may be `Dosage error in published abstract`.
            details = [_line(part) for part in link if part.tag in ("RefSource", "Note")]
            lines.append(f"{words}: {'; '.join(details)}")

    title = marked_title(_title(record), standings)
    return Article(_first(record, "PMID"), title, "\n".join(lines) or title)


def _title(record: Element) -> str:
    title = _first(record, "ArticleTitle")
    if title in _NO_TITLE:
        title = _first(record, "VernacularTitle") or title
    book = _first(record, "BookTitle")
    return f"{title} ({book})" if title and book else title or book


def _abstract(record: Element) -> list[str]:
    """A line for each part of the abstract, and of any in another language or in plain words."""
    lines = []
    for part in record.iter("AbstractText"):
        label = part.get("Label", "")
        text = _line(part)
        if label and label != "UNLABELLED":
            lines.append(f"{label}: {text}".strip())
        elif text:
            lines.append(text)
    return lines


def _first(record: Element, name: str) -> str:
    element = next(record.iter(name), None)
    return "" if element is None else _line(element)


def _line(element: Element) -> str:
    undo_indentation(element)
    return one_line(element)
