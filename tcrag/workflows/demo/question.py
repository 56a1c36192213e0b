"""A question that the user's own files answer, and if possible one about a dose."""

from collections.abc import Sequence

from data_prep.readers.document import Document
from tcrag.workflows.demo.doses import has_dose
from tcrag.workflows.rehearsal import question_about
from tcrag_core.text.language import is_chinese

_READ_CHARACTERS = 4000  # of each document
_SUBJECT_CHARACTERS = 60


def question_from(documents: Sequence[Document]) -> str:
    """The best is a question that someone has asked, whose answer gives a dose."""
    openings = [opening_of(document) for document in documents]
    asked = [text for text in openings if text.startswith(question_about(text))]
    for text in asked:
        if has_dose(text):
            return question_about(text)
    for document in documents:
        subject = _subject_of_a_dose(document)
        if subject:
            return _dose_question(subject)
    middle = openings[len(openings) // 2]  # The first document is often a README.
    return question_about(asked[0] if asked else middle)


def opening_of(document: Document) -> str:
    return document.full_text[:_READ_CHARACTERS]


def _subject_of_a_dose(document: Document) -> str:
    """The heading of the first section that gives a dose, or else the document's first line."""
    title = opening_of(document).strip().partition("\n")[0]
    for _, section in document.sections():
        text = section[:_READ_CHARACTERS].strip()
        if not has_dose(text):
            continue
        first_line, _, rest = text.partition("\n")
        is_a_heading = bool(rest) and len(first_line) <= _SUBJECT_CHARACTERS
        subject = first_line if is_a_heading and not has_dose(first_line) else title
        return subject.strip("# ")[:_SUBJECT_CHARACTERS]
    return ""


def _dose_question(subject: str) -> str:
    return f"{subject}的剂量是多少？" if is_chinese(subject) else f"{subject}: what is the dose?"
