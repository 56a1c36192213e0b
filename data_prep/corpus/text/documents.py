"""The documents of a source, written out as its kind asks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from configs.schema import SourceSettings
from data_prep.corpus.text.graph_text import graph_documents
from data_prep.readers import fields as keys
from data_prep.readers.document import Document, Record, stable_id
from data_prep.readers.fields import Fields, as_text
from data_prep.readers.options import listed_options
from data_prep.readers.reading import Reader, read_documents
from tcrag_core.text.language import is_chinese

MAX_CHARACTERS = 100_000  # a book counts as several documents, so one fault does not drop it all
_ASKER, _ANSWERER = re.compile("(?m)^(?:human|user): "), re.compile("(?m)^(?:gpt|assistant): ")
_SPEAKERS = {  # by kind, and by whether the text is Chinese
    "dialogue": {True: ("患者：", "医生："), False: ("Patient: ", "Doctor: ")},
    "qa": {True: ("问：", "答："), False: ("Question: ", "Answer: ")},
}


class Text(NamedTuple):
    id: str
    origin: str  # the file, and the place in it
    text: str


def source_texts(files: Sequence[Path], settings: SourceSettings, reader: Reader) -> Iterator[Text]:
    for document in _documents(files, settings, reader):
        # A title that is only the file's name would hide a copy saved under another name.
        titled = document.title and not Path(document.source).name.startswith(f"{document.title}.")
        text = document.full_text if titled else document.text
        if settings.kind in _SPEAKERS:
            asker, answerer = _SPEAKERS[settings.kind][is_chinese(text[:1000])]
            text = _ANSWERER.sub(answerer, _ASKER.sub(asker, text))
        if len(text) <= MAX_CHARACTERS:
            yield Text(document.id, document.source, text)
            continue
        for number, part in enumerate(_parts(text), 1):
            yield Text(
                stable_id(document.id, str(number)), f"{document.source}, part {number}", part
            )


def _documents(
    files: Sequence[Path], settings: SourceSettings, reader: Reader
) -> Iterator[Document]:
    if settings.kind == "graph":
        yield from graph_documents(files, reader)
        return
    rewrite = _as_dialogue if settings.kind == "dialogue" and not settings.columns else None
    for path in files:
        with reader.attempt(path):
            yield from read_documents(path, settings.columns, rewrite)


def _as_dialogue(record: Record) -> Record:
    """A consultation that is stored as a question and an answer gets its two speakers."""
    fields = Fields(record.fields)
    question, answer = fields.take(*keys.QUESTION), fields.take(*keys.ANSWER)
    if not (question and answer) or fields.get(*keys.DIALOGUE) or listed_options(fields):
        return record
    asked = as_text([question, fields.take(*keys.QUESTION_DETAIL)])
    turns = [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
    return replace(record, fields=fields.rest | {"messages": turns})


def _parts(text: str) -> Iterator[str]:
    """Cut at the end of a paragraph, or else of a sentence, a line or a word."""
    start = 0
    while len(text) - start > MAX_CHARACTERS:
        end = start + MAX_CHARACTERS
        marks = ("。\n", ".\n", "\n\n", "。", ". ", "\n", " ")
        found = ((text.rfind(mark, end - MAX_CHARACTERS // 5, end), mark) for mark in marks)
        end = next((at + len(mark) for at, mark in found if at >= 0), end)
        yield text[start:end]
        start = end
    yield text[start:]
