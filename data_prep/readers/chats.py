"""Read the conversations of a file turn by turn, with each message exactly as it was written.

- A field `context`, `passage` or `case` goes before the user's first message.
- A notice names the fields that are not read, and says if replies had reasoning in a field of their
  own.
- A reply has no loss if its `weight` is 0, or its `train`, `training` or `loss` is false.
- Two messages of one speaker in a row are joined, and an opening reply is left out. Each gives a
  notice. A last message of the user is not trained on.
- A record is no chat if it has tool calls, an attachment, another role, a late system message, an
  empty message, a weight other than 0 or 1, or no reply to train on.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from configs.schema import Columns
from data_prep.readers import fields as keys
from data_prep.readers.document import Document, Record, Unreadable
from data_prep.readers.fields import Fields, as_text, is_known_key, key_of, unpacked
from data_prep.readers.files import open_stream
from data_prep.readers.losses import Losses
from data_prep.readers.options import listed_options
from data_prep.readers.reading import holds_records, read_content, read_records, require_readable
from data_prep.readers.recognition.exams import answer_of
from data_prep.readers.recognition.items import (
    ASSISTANT,
    SYSTEM,
    USER,
    Dialogue,
    ExamItem,
    Item,
    Preference,
    QuestionAndAnswer,
    Turn,
)
from data_prep.readers.recognition.record_file import RecordFile
from data_prep.readers.recognition.turns import (
    are_messages,
    holds_media,
    is_message,
    take_earlier_turns,
    words_of,
)
from tcrag_core.chat.training import TrainingMessage
from tcrag_core.text.given import well_formed

_ANSWERERS = frozenset((ASSISTANT, "gpt", "chatgpt", "model", "bot", "doctor", "医生", "助手"))
_INSTRUCTORS = frozenset((SYSTEM, "developer", "系统"))
_BEFORE_A_QUESTION = ("context", "passage", *keys.CASE)
_NO_LOSS = ("0", "0.0", "false")
_LOSS = ("", "1", "1.0", "true")
# OpenAI's files say `weight: 0`, and Axolotl's and ms-swift's say one of the others is false.
_WEIGHT = ("weight", "train", "training", "loss")
_THOUGHTS = ("reasoningcontent", "reasoning", "thinking")
_MEDIA = ("image", "images", "audio", "audios", "video", "videos")
_HAS_MEDIA = "it rests on a picture, a recording or a file, which the model would not see"
_LOOKED_AT_BYTES = 1 << 20
# Inside a JSON string these quotes would be escaped, so a chat about a trace does not match.
_AUDIT_LOG = re.compile(rb'"format" *: *"tcrag-audit"')
_TRACE_KEYS = (b'"monitor":', b'"sigma":', b'"citations":')


class Chat(NamedTuple):
    place: str
    messages: list[TrainingMessage]
    fault: str = ""  # If it cannot be trained on, this says why, and `record` shows it.
    record: str = ""


class _NotAChat(Exception):
    """Its message says why a record cannot be trained on as a chat."""


def read_chats(path: Path, columns: Columns | None = None) -> Iterator[Chat]:
    """One for each record. With `columns`, the last is the reply and the others are the prompt."""
    require_readable(path)
    if not holds_records(path):
        raise Unreadable(path, "a source of kind chat takes records, such as JSON Lines or CSV")
    file = RecordFile(path, read_records)
    try:
        for record in read_content(path):
            if isinstance(record, Document):
                yield Chat("", [], "its file is read as a document", record.text)
                continue
            try:
                given = _of_columns(record, columns) if columns else _of_record(record, file)
                yield Chat(record.place, _in_turns(given, record.place, file.losses))
            except _NotAChat as fault:
                yield Chat(record.place, [], str(fault), as_text(record.fields))
    finally:
        file.losses.report()


def holds_traces(path: Path) -> bool:
    """Whether it is the agent's audit log or a file of its traces, whatever its name."""
    try:
        with open_stream(path) as file:
            start = file.read(_LOOKED_AT_BYTES)
    except Unreadable:  # The reading of the file reports this.
        return False
    return _AUDIT_LOG.search(start) is not None or all(key in start for key in _TRACE_KEYS)


def _of_columns(record: Record, columns: Columns) -> list[TrainingMessage]:
    fields = Fields(record.fields)
    names = [columns.title, *columns.text] if columns.title else list(columns.text)
    for name in names:
        if not fields.has_column(key_of(name)):
            raise _NotAChat(f"it has no field {name!r} (columns)")
    *prompt, reply = [as_text(fields.get(key_of(name))) for name in names]
    return _of_turns([Turn(USER, as_text(prompt)), Turn(ASSISTANT, reply)])


def _of_record(record: Record, file: RecordFile) -> list[TrainingMessage]:
    fields = file.fields_of(_with_named_messages(record))
    untaken = Fields(fields.whole)
    item = file.recognise(fields)
    if untaken.get(*_MEDIA) is not None or holds_media(list(fields.whole.values())):
        raise _NotAChat(_HAS_MEDIA)

    # 1. A list of messages is read here, since recognition trims them and knows no weights.
    listed = unpacked(untaken.get(*keys.DIALOGUE))
    if isinstance(item, Dialogue) and isinstance(listed, list) and all(map(is_message, listed)):
        _count_unread(fields, record.place, file.losses)
        if any(Fields(message).get(*_THOUGHTS) is not None for message in listed):
            file.losses.count(record.place, "chat(s) are read without their replies' reasoning")
        messages = [*_of_turns(take_earlier_turns(untaken)), *map(_of_message, listed)]
        return _with_passage(messages, untaken)

    # 2. Options that stand in the question stay there as they were written.
    if isinstance(item, ExamItem) and not any(listed_options(untaken).values()):
        question = words_of(untaken.get(*keys.QUESTION))
        detail = as_text(untaken.get(*keys.QUESTION_DETAIL))
        reply = [answer_of(untaken), item.explanation]
        item = QuestionAndAnswer(question, reply, detail, history=item.history)

    # 3. Any other record is read as it was recognised.
    messages = _of_turns(_turns(item))
    if isinstance(item, ExamItem):  # Its question has the passage and the case already.
        return messages
    _count_unread(fields, record.place, file.losses)
    return _with_passage(messages, untaken)


def _with_named_messages(record: Record) -> Record:
    """A line that is only a list of messages is read as a record with one field, `text`."""
    only = record.fields.get("text") if len(record.fields) == 1 else None
    return replace(record, fields={"messages": only}) if are_messages(only) else record


def _with_passage(messages: list[TrainingMessage], fields: Fields) -> list[TrainingMessage]:
    """A reply may rest on a passage or a case in a field of its own. The user says that first."""
    passage = as_text([*map(fields.get, _BEFORE_A_QUESTION)])
    for number, message in enumerate(messages):
        if passage and message.role == USER:
            opening = message._replace(content=f"{passage}\n{message.content}")
            return [*messages[:number], opening, *messages[number + 1 :]]
    return messages


def _count_unread(fields: Fields, place: str, losses: Losses) -> None:
    for name in fields.rest:
        if not is_known_key(name) and key_of(name) not in _BEFORE_A_QUESTION:
            losses.count(place, f"chat(s) are read without the field {name[:40]!r}")


def _turns(item: Item | None) -> Sequence[Turn]:
    match item:
        case Dialogue() | QuestionAndAnswer():
            return item.turns
        case Preference():
            return _turns(item.chosen)
        case ExamItem():
            options = [f"{letter}. {option}" for letter, option in item.options.items()]
            question = as_text([item.context, item.case, item.question, *options])
            right = "; ".join(f"{letter}. {item.options[letter]}" for letter in item.right)
            reply = as_text([right or item.stated, item.explanation])
            return [*item.history, Turn(USER, question), Turn(ASSISTANT, reply)]
        case _:
            raise _NotAChat("it has neither messages nor a question with a good answer")


def _of_turns(turns: Sequence[Turn]) -> list[TrainingMessage]:
    roles = [_role(turn.speaker) for turn in turns]
    return [
        TrainingMessage(role, turn.words, is_trained=role == ASSISTANT)
        for role, turn in zip(roles, turns, strict=True)
    ]


def _of_message(message: dict[str, Any]) -> TrainingMessage:
    fields = Fields(message)
    role = _role(as_text(fields.get(*keys.SPEAKER)))
    if fields.get("toolcalls", "functioncall") is not None:
        raise _NotAChat("it calls a tool, and tool calls are not trained on")
    content = fields.get(*keys.UTTERANCE)
    words = well_formed(content) if isinstance(content, str) else words_of(content)
    weight = as_text(fields.get(*_WEIGHT)).casefold()
    if weight not in (*_LOSS, *_NO_LOSS):
        raise _NotAChat("a message has a weight that is neither 0 nor 1")
    return TrainingMessage(role, words, is_trained=role == ASSISTANT and weight in _LOSS)


def _role(speaker: str) -> str:
    if Turn(speaker, "").asks:
        return USER
    if speaker.casefold() in _ANSWERERS:
        return ASSISTANT
    if speaker.casefold() in _INSTRUCTORS:
        return SYSTEM
    raise _NotAChat("a speaker is none of system, user and assistant")


def _in_turns(given: list[TrainingMessage], place: str, losses: Losses) -> list[TrainingMessage]:
    """Any system message, and then the user and the assistant in turn, up to the last reply."""
    messages: list[TrainingMessage] = []
    changes = set()
    for message in given:
        previous = messages[-1].role if messages else SYSTEM
        if not message.content.strip():
            if message.role != SYSTEM:
                raise _NotAChat(f"a message of the {message.role} is empty")
        elif message.role == SYSTEM and previous != SYSTEM:
            raise _NotAChat("a system message stands after the first turn")
        elif message.role == ASSISTANT and previous == SYSTEM:
            changes.add("chat(s) are read without an opening reply, which has no prompt")
        elif messages and message.role == previous:
            changes.add("chat(s) have two messages of one speaker in a row, which are joined")
            earlier = messages.pop()
            content = f"{earlier.content}\n\n{message.content}"
            is_trained = earlier.is_trained and message.is_trained
            messages.append(TrainingMessage(message.role, content, is_trained))
        else:
            messages.append(message)
    if not any(message.is_trained for message in messages):
        raise _NotAChat("it has no reply to train on")
    for change in sorted(changes):
        losses.count(place, change)
    return messages
