"""One parser for each family of file formats.

To add a format, put a file here with a function that takes a path, and add a line to `FORMATS`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from data_prep.readers.document import Document, Record, Unreadable
from data_prep.readers.files import file_type, reading
from data_prep.readers.formats.json_records import holds_json_lines
from data_prep.readers.paths import PICTURE_TYPES


@dataclass(frozen=True)
class Format:
    # This is `file:function`. It returns one Document, or else it yields Records and Documents.
    parser: str
    suffixes: tuple[str, ...]
    holds_records: bool = False
    streamed: bool = False  # The parser never holds the whole file, so that may have any size.

    def content(self, path: Path) -> Iterator[Document | Record]:
        try:
            with reading(path):
                yield from self._parsed(path)
        except Exception as error:
            error.add_note(f"The parser {self.parser} was reading {path}.")
            raise

    def _parsed(self, path: Path) -> Iterable[Document | Record]:
        parse = resolve_name(f"{__name__}.{self.parser}")
        parsed = parse(path)
        if self.holds_records:
            rows: Iterable[Document | Record] = parsed
            return rows
        if not isinstance(parsed, Document):
            raise TypeError("A parser returns one Document, unless its Format has holds_records.")
        return [parsed]


def by_suffix(formats: Iterable[Format]) -> dict[str, Format]:
    found: dict[str, Format] = {}
    for each in formats:
        for suffix in each.suffixes:
            if not re.fullmatch(r"\.[a-z0-9]+", suffix):
                raise ValueError(f'Write the suffixes of {each.parser} like this: (".txt",)')
            if suffix in found:
                raise ValueError(f"Both {found[suffix].parser} and {each.parser} claim {suffix}.")
            found[suffix] = each
    return found


FORMATS = (
    Format("prose:text_document", (".txt", ".text")),
    Format("prose:markdown_document", (".md", ".markdown")),
    Format("prose:html_document", (".html", ".htm", ".xhtml")),
    Format("word.reading:docx_document", (".docx",)),
    Format("slides:pptx_document", (".pptx",)),
    Format("pdf.reading:pdf_document", (".pdf",)),
    Format("pdf.picture_reading:picture_document", PICTURE_TYPES),
    Format("json_records:json_records", (".json",), holds_records=True),
    Format("json_records:json_records", (".jsonl", ".ndjson"), holds_records=True, streamed=True),
    Format(
        "tables:delimited_records",
        (".csv", ".tsv", ".tab", ".sif"),
        holds_records=True,
        streamed=True,
    ),
    Format("sheets.xlsx:xlsx_records", (".xlsx", ".xlsm"), holds_records=True),
    Format("sheets.xls:xls_records", (".xls",), holds_records=True),
    Format("tables:parquet_records", (".parquet",), holds_records=True, streamed=True),
    Format("xml_records:xml_content", (".xml", ".nxml"), holds_records=True),
)
BY_SUFFIX = by_suffix(FORMATS)


def format_of(path: Path) -> Format:
    """A file's format goes by its suffix, except that JSON Lines are often published as .txt."""
    file_format = BY_SUFFIX[file_type(path)]
    if file_format is not BY_SUFFIX[".txt"]:
        return file_format
    try:
        return BY_SUFFIX[".jsonl"] if holds_json_lines(path) else file_format
    except Unreadable:  # The parser of text names the cause, or can read it whole after all.
        return file_format
