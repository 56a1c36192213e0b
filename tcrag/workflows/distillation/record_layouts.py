"""Bring the looser layouts of a question file into one question, or one chat, for each record."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_prep.readers import fields as keys
from data_prep.readers.document import Record
from data_prep.readers.fields import Fields, as_text, key_of
from data_prep.readers.reading import read_records
from tcrag.workflows.distillation.question import MOST_EXCHANGES, warn_of_long_chat

_CONVERSATION = (
    "conversationid",
    "sessionid",
    "chatid",
    "threadid",
    "dialogueid",
    "会话id",
    "会话",
)
_QUESTION_COLUMN = re.compile(
    r"(user|patient|用户|患者)?(questions?|query|queries|prompts?|问题|提问|咨询)(text|内容|描述|列表)?"
    r"|user(message|input)|用户(消息|输入)"
)
_UNNAMED_COLUMN = "column 1"  # The readers give this name where a table has no header.


def question_records(path: Path) -> Iterator[Record]:
    headers = set()
    for record in _with_messages_joined(path):
        # The readers may take the first row of a column of questions for its header.
        header, *others = [*record.fields] or [""]
        if others or not header.endswith(("?", "？")):
            yield from _with_a_question_field(record)
            continue
        if header not in headers:
            headers.add(header)
            yield replace(record, fields={"question": header})
        yield replace(record, fields={"question": record.fields[header]})


def _with_messages_joined(path: Path) -> Iterator[Record]:
    """A log may have a row for each message, and the rows of its conversations may be mixed."""
    chats: dict[str, list[Record]] = {}
    for record in read_records(path):
        fields = Fields(record.fields)
        is_a_message = fields.has_column(*keys.SPEAKER) and fields.has_column(*keys.UTTERANCE)
        if not is_a_message or fields.has_column(*keys.QUESTION, *keys.DIALOGUE):
            yield record
            continue
        message = {"role": fields.get(*keys.SPEAKER), "content": fields.get(*keys.UTTERANCE) or ""}
        name = as_text(fields.get(*_CONVERSATION))
        chats.setdefault(name, []).append(replace(record, fields=message))

    unnamed = chats.pop("", [])
    most = 2 * MOST_EXCHANGES
    if len(unnamed) > most:
        warn_of_long_chat(path, "Give its rows a `conversation_id`.")
    stretches = [unnamed[start : start + most] for start in range(0, len(unnamed), most)]
    for rows in [*chats.values(), *stretches]:
        yield replace(rows[0], fields={"messages": [row.fields for row in rows]})


def _with_a_question_field(record: Record) -> Iterator[Record]:
    column = _question_column(record.fields)
    if column is None:
        yield record
        return
    others = {name: value for name, value in record.fields.items() if name != column}
    asked = record.fields[column]
    if not isinstance(asked, list):
        yield replace(record, fields={"question": asked, **others})
        return
    for number, text in enumerate(asked, 1):
        place = ", ".join(filter(None, [record.place, f"question {number}"]))
        yield replace(record, place=place, fields={"question": text, **others})


def _question_column(fields: dict[str, Any]) -> str | None:
    """The name under which a record has its question, unless the readers know that name."""
    if Fields(fields).has_column(*keys.QUESTION, *keys.DIALOGUE):
        return None
    if fields.keys() - set(keys.ROW_CONTEXT) == {_UNNAMED_COLUMN}:
        return _UNNAMED_COLUMN
    for name, value in fields.items():
        texts = value if isinstance(value, list) else [value]
        if _QUESTION_COLUMN.fullmatch(key_of(name)) and all(isinstance(t, str) for t in texts):
            return name
    return None
