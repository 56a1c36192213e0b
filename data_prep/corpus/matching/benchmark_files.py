"""Read the questions that a corpus must not hold."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data_prep.readers import fields as keys
from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import Fields, as_text
from data_prep.readers.options import inline_options, listed_options
from data_prep.readers.reading import holds_records, read_documents, read_records


class ExcludedQuestion(NamedTuple):
    origin: str  # the file, and the place in it
    stem: str  # the question without its options
    options: list[str]


def read_excluded(path: Path) -> Iterator[ExcludedQuestion]:
    """A file of records has a question in each record, and a file of prose has one on each line."""
    if not holds_records(path):
        yield from _line_questions(path)
        return
    any_found = False
    for record in read_records(path):
        for question in _record_questions(path, record):
            any_found = True
            yield question
    if not any_found:
        raise Unreadable(path, "no record has a `question`, so it cannot be excluded")


def _line_questions(path: Path) -> Iterator[ExcludedQuestion]:
    for document in read_documents(path):
        for line in document.text.split("\n"):
            if line.strip():
                yield ExcludedQuestion(origin=path.name, stem=line, options=[])


def _record_questions(path: Path, record: Record) -> Iterator[ExcludedQuestion]:
    fields = Fields(record.fields)
    origin = f"{path.name}, {record.place}"
    texts = [as_text(fields.get(*keys.QUESTION, "body", "text"))]
    if fields.get("qapairs"):  # The record describes a case, and asks several things about it.
        texts.append(as_text(fields.get("description")))
    for text in texts:
        if not text:
            continue
        stem = text
        options = listed_options(fields)
        if not options:
            stem, options = inline_options(text)
        yield ExcludedQuestion(origin=origin, stem=stem, options=list(options.values()))
