"""An answer key that is a file of its own, as that of CMB's test split is.

A key lies beside its questions, and the two names differ only in words such as `answer` and
`question`. Its records have an id and an answer, and no question.

The key is no document of its own. When only the key changes, `tcrag index` reads the questions
again.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from data_prep.readers import fields as keys
from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import Fields, as_text
from data_prep.readers.paths import file_stem
from data_prep.readers.siblings import files_beside

ReadRecords = Callable[[Path], Iterator[Record]]

ANSWER_COLUMNS = (*keys.ANSWER, "answeridx", "cop")
_KEY_WORD = re.compile(r"(?i)(?<![a-z])(?:answers?|keys?|solutions?)(?![a-z])|答案")
_QUESTION_WORD = re.compile(r"(?i)(?<![a-z])(?:questions?|merged?)(?![a-z])|题目|试题|问题")


class AnswerKey:
    def __init__(self, path: Path, read: ReadRecords) -> None:
        self.path = path
        self._entries: dict[str, list[dict[str, Any]]] = {}
        for record in read(path):
            identity = _id_of(Fields(record.fields))
            self._entries.setdefault(identity, []).append(record.fields)

    def joined(self, question: dict[str, Any]) -> dict[str, Any] | None:
        """The question with its answer. It is None unless exactly one entry of the key fits."""
        entries = self._entries.get(_id_of(Fields(question)), [])
        fitting = [entry for entry in entries if _agree(question, entry)]
        if len(fitting) != 1:
            return None
        unanswered = {
            name: value
            for name, value in question.items()
            if keys.key_of(name) not in ANSWER_COLUMNS
        }
        return fitting[0] | unanswered


def awaits_a_key(fields: Fields) -> bool:
    """Whether this is a question with an id and no answer."""
    if fields.get(*ANSWER_COLUMNS) is not None or fields.get(*keys.QUESTION) is None:
        return False
    return bool(_id_of(fields))


def key_beside(questions: Path, read: ReadRecords) -> Path | None:
    found = []
    for path in _namesakes(questions):
        if _KEY_WORD.search(path.name) and _is_key_entry(_first_fields(path, read)):
            found.append(path)
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise Unreadable(questions, f"{names} could each be its answer key. Keep one beside it")
    return found[0] if found else None


def questions_of_key(path: Path, read: ReadRecords) -> Path | None:
    """The file of questions that this is the key of, if it is a key."""
    if not _KEY_WORD.search(path.name):
        return None
    namesakes = _namesakes(path)
    if not namesakes or not _is_key_entry(_first_fields(path, read)):
        return None
    for namesake in namesakes:
        if awaits_a_key(_first_fields(namesake, read)):
            return namesake
    return None


def possible_partners(path: Path) -> list[Path]:
    """The files that, by their names, could be this one's key or its questions."""
    namesakes = _namesakes(path)
    if _KEY_WORD.search(path.name):
        return namesakes
    return [namesake for namesake in namesakes if _KEY_WORD.search(namesake.name)]


def _namesakes(path: Path) -> list[Path]:
    return files_beside(path, _subject, _subject(path))


def _subject(path: Path) -> str:
    """`cmbtestchoice` for both CMB-test-choice-answer and CMB-test-choice-question-merge."""
    return keys.key_of(_QUESTION_WORD.sub("", _KEY_WORD.sub("", file_stem(path))))


def _first_fields(path: Path, read: ReadRecords) -> Fields:
    """A file that cannot be read is neither a key nor its questions."""
    try:
        record = next(read(path), None)
    except Unreadable:
        record = None
    return Fields(record.fields if record else {})


def _is_key_entry(fields: Fields) -> bool:
    has_content = fields.has_column(*keys.QUESTION, *keys.TEXT, *keys.DIALOGUE)
    return bool(_id_of(fields)) and fields.has_column(*ANSWER_COLUMNS) and not has_content


def _id_of(fields: Fields) -> str:
    return as_text(fields.get(*keys.ID, "questionid", "题号"))


def _agree(question: dict[str, Any], entry: dict[str, Any]) -> bool:
    """A field that both have, such as the subject, shows whether the key is for another exam."""
    for name in question.keys() & entry.keys():
        ours = as_text(question[name])
        theirs = as_text(entry[name])
        if ours and theirs and ours != theirs and name not in keys.ROW_CONTEXT:
            return False
    return True
