"""The documents of a source, written out as its kind asks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from configs.schema import Columns, SourceSettings
from data_prep.corpus.text import chats
from data_prep.corpus.text.graph_text import graph_documents
from data_prep.readers.chats import read_chats
from data_prep.readers.document import Document, Record, make_document, stable_id
from data_prep.readers.fields import Fields, as_text, key_of
from data_prep.readers.reading import Reader, read_content, read_documents, read_records
from data_prep.readers.recognition.items import Dialogue, Item, QuestionAndAnswer
from data_prep.readers.shapes import file_documents
from tcrag_core.text.language import is_chinese

MAX_CHARACTERS = 100_000  # A book counts as several documents, so one fault does not drop it all.
_BREAKS = ("。\n", ".\n", "\n\n", "。", ". ", "\n", " ")  # The best place to cut comes first.
_ASKER = re.compile("(?m)^(?:human|user): ")
_ANSWERER = re.compile("(?m)^(?:gpt|assistant): ")
_OF_A_REWRITE = ("of", "source", "form", "model")
_SPEAKERS = {  # the names of the asker and the answerer, by the source's kind
    "dialogue": {"chinese": ("患者：", "医生："), "english": ("Patient: ", "Doctor: ")},
    "qa": {"chinese": ("问：", "答："), "english": ("Question: ", "Answer: ")},
}


class Text(NamedTuple):
    id: str
    origin: str  # the file, and the place in it
    text: str
    is_laid_out: bool = False  # Its reader has already joined the lines of each paragraph.
    messages: str = ""  # These are those of a chat, as `chats.stored` gives them.
    fault: str = ""  # This says why a record of a chat source is no chat.
    original: str = ""  # This is the id of the document that a rewrite was made from.


def source_texts(
    files: Sequence[Path], settings: SourceSettings, reader: Reader, *, has_template: bool = False
) -> Iterator[Text]:
    if settings.kind not in ("chat", "rewrite"):
        for document in _documents(files, settings, reader):
            yield from _texts(document, settings.kind)
        return
    for path in files:
        with reader.attempt(path):
            if settings.kind == "chat":
                yield from _chat_texts(path, settings.columns)
            else:
                yield from _rewrite_texts(path, settings.columns, has_template)


def _texts(document: Document, kind: str) -> Iterator[Text]:
    text = _with_title(document)
    if kind in _SPEAKERS:
        text = _with_speakers(text, kind)
    if len(text) <= MAX_CHARACTERS:
        yield Text(document.id, document.source, text, bool(document.parts))
        return
    for number, part in enumerate(_parts(text), 1):
        part_id = stable_id(document.id, str(number))
        # The title may name the drug, or say that the article was retracted.
        titled = _with_title(replace(document, text=part)) if number > 1 else part
        yield Text(part_id, f"{document.source}, part {number}", titled, bool(document.parts))


def _chat_texts(path: Path, columns: Columns | None) -> Iterator[Text]:
    for chat in read_chats(path, columns):
        document = make_document(
            path, "", chat.record or chats.transcript(chat.messages), chat.place
        )
        messages = chats.stored(chat.messages)
        yield Text(document.id, document.source, document.text, messages=messages, fault=chat.fault)


def _rewrite_texts(path: Path, columns: Columns | None, has_template: bool) -> Iterator[Text]:
    """The fields that say how a rewrite was made are no part of its text.

    A question becomes a chat if the model has a template. A fact that was learnt only as plain
    text is seldom recalled in a chat.
    """
    current = Fields({})  # These are the fields of the record that was read last.

    def bare_content() -> Iterator[Document | Record]:
        nonlocal current
        for part in read_content(path):
            if isinstance(part, Document):
                yield part
                continue
            current = Fields(part.fields)
            names = [name for name in part.fields if key_of(name) not in _OF_A_REWRITE]
            yield replace(part, fields={name: part.fields[name] for name in names})

    for document in file_documents(path, bare_content(), read_records, columns):
        original = as_text(current.get("of"))
        is_question = current.get("form") == "question"
        messages = chats.of_exchange(document.text) if is_question and has_template else []
        if messages:
            stored = chats.stored(messages)
            yield Text(
                document.id, document.source, document.text, messages=stored, original=original
            )
        else:
            yield from (text._replace(original=original) for text in _texts(document, "rewrite"))


def _with_title(document: Document) -> str:
    """A title that is only the file's name is left out. It would hide a copy under another name."""
    if not document.title:
        return document.text
    is_file_name = Path(document.source).name.startswith(f"{document.title}.")
    return document.text if is_file_name else document.full_text


def _with_speakers(text: str, kind: str) -> str:
    language = "chinese" if is_chinese(text[:1000]) else "english"
    asker, answerer = _SPEAKERS[kind][language]
    text = _ASKER.sub(asker, text)
    return _ANSWERER.sub(answerer, text)


def _documents(
    files: Sequence[Path], settings: SourceSettings, reader: Reader
) -> Iterator[Document]:
    if settings.kind == "graph":
        yield from graph_documents(files, reader)
        return
    rewrite = None
    if settings.kind == "dialogue" and not settings.columns:
        rewrite = _as_dialogue
    for path in files:
        with reader.attempt(path):
            yield from read_documents(path, settings.columns, rewrite)


def _as_dialogue(item: Item) -> Item:
    """A consultation that is stored as a question and an answer gets its two speakers."""
    return Dialogue(item.turns) if isinstance(item, QuestionAndAnswer) else item


def _parts(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_CHARACTERS:
        end = _last_break(text, start + MAX_CHARACTERS)
        yield text[start:end]
        start = end
    yield text[start:]


def _last_break(text: str, limit: int) -> int:
    """The end of a paragraph shortly before `limit`, or else of a sentence, a line or a word."""
    earliest = limit - MAX_CHARACTERS // 5
    for mark in _BREAKS:
        place = text.rfind(mark, earliest, limit)
        if place >= 0:
            return place + len(mark)
    return limit
