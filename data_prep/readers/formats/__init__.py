"""One parser for each family of file formats.

To add a format, put a file here with a function that takes a path, and add a line to `FORMATS`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from data_prep.readers.document import Document, Record
from data_prep.readers.files import reading


@dataclass(frozen=True)
class Format:
    # This is `file:function`. It returns one Document, or else it yields Records and Documents.
    parser: str
    suffixes: tuple[str, ...]
    holds_records: bool = False
    streamed: bool = False  # The parser never holds the whole file, so that may have any size.

    def content(self, path: Path) -> Iterator[Document | Record]:
        parse = resolve_name(f"{__name__}.{self.parser}")
        with reading(path):
            if self.holds_records:
                yield from parse(path)
            else:
                yield parse(path)


FORMATS = (
    Format("prose:text_document", (".txt", ".text")),
    Format("prose:markdown_document", (".md", ".markdown")),
    Format("prose:html_document", (".html", ".htm", ".xhtml")),
    Format("prose:docx_document", (".docx",)),
    Format("prose:pdf_document", (".pdf",)),
    Format("json_records:json_records", (".json",), holds_records=True),
    Format("json_records:json_records", (".jsonl", ".ndjson"), holds_records=True, streamed=True),
    Format(
        "tables:delimited_records",
        (".csv", ".tsv", ".tab", ".sif"),
        holds_records=True,
        streamed=True,
    ),
    Format("tables:workbook_records", (".xlsx",), holds_records=True),
    Format("tables:parquet_records", (".parquet",), holds_records=True, streamed=True),
    Format("xml_records:xml_content", (".xml",), holds_records=True),
)
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
