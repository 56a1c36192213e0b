"""Read the questions that a corpus must not hold."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data_prep.readers.document import Unreadable
from data_prep.readers.fields import as_text
from data_prep.readers.notices import notify
from data_prep.readers.options import inline_options
from data_prep.readers.reading import holds_records, read_documents, read_records
from data_prep.readers.recognition.items import ExamItem, QuestionAndAnswer, asked_in
from data_prep.readers.recognition.record_file import Recognised, RecordFile


class ExcludedQuestion(NamedTuple):
    origin: str  # the file, and the place in it
    stem: str  # the question without its options
    options: list[str]


def read_excluded(path: Path) -> Iterator[ExcludedQuestion]:
    """A file of records has a question in each record, and a file of prose has one on each line."""
    if not holds_records(path):
        yield from _line_questions(path)
        return
    file = RecordFile(path, read_records)
    if file.questions_file:
        message = f"it is only an answer key. The questions are in {file.questions_file.name}"
        notify(path, "", message)
        return
    any_found = False
    last_case = ""
    for record in file.single_questions():
        origin = f"{path.name}, {record.place}"
        if record.shared_case and record.shared_case == last_case:
            continue
        last_case = record.shared_case
        for stem, options in _stems(record):
            any_found = True
            yield ExcludedQuestion(origin=origin, stem=stem, options=list(options.values()))
    if not any_found:
        raise Unreadable(path, "no record has a `question`, so it cannot be excluded")


def _line_questions(path: Path) -> Iterator[ExcludedQuestion]:
    for document in read_documents(path):
        for line in document.text.split("\n"):
            if line.strip():
                yield ExcludedQuestion(origin=path.name, stem=line, options=[])


def _stems(record: Recognised) -> list[tuple[str, dict[str, str]]]:
    """Each thing that a record asks, with its options."""
    asked = asked_in(record.item)
    if record.shared_case:  # Its questions, such as `What is the diagnosis?`, fit any case.
        return [(record.shared_case, {})]
    if asked is None:
        texts = [as_text(record.fields.get("body", "text"))]
    else:
        texts = [turn.words for turn in asked.history if turn.asks]
    if isinstance(asked, QuestionAndAnswer):
        texts += [asked.question, *asked.rephrasings, asked.detail]
    stems = [inline_options(text) for text in texts if text]
    if isinstance(asked, ExamItem):
        stems += [(text, asked.options) for text in (asked.question, asked.case) if text]
    return stems
