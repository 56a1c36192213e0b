"""Recognise what a record is (dialogue, exam item, question and answer, ...) and write it out."""

import html
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from configs.schema import Columns
from data_prep.readers import fields as keys
from data_prep.readers.document import Document, Record, Unreadable, make_document
from data_prep.readers.fields import Fields, as_text, filled_parts, key_of, labelled_texts
from data_prep.readers.options import listed_options
from tcrag_core.text.language import is_chinese


def record_documents(path: Path, record: Record, columns: Columns | None) -> Iterator[Document]:
    if columns:
        yield _named_columns(path, record, columns)
        return
    fields = Fields(record.fields)
    place = _take_place(record, fields)
    passages = [(title, text) for title, text in _passages(fields) if text]
    if passages:
        for title, text in passages:
            yield make_document(path, title, text, place)
        return
    aliases = split_aliases(fields.get(*keys.ALIASES))
    title = as_text(fields.get(*keys.TITLE))
    body = (
        _exam_item(fields)
        or _dialogue(fields)
        or _question_and_answer(fields)
        or as_text(fields.take(*keys.TEXT))
    )
    if body:  # Without a body, the title is written out with the other fields.
        fields.take(*keys.TITLE)
    text = "\n".join([body, *labelled_texts(fields.rest)])
    yield make_document(path, title, text, place, aliases)


def _take_place(record: Record, fields: Fields) -> str:
    """Where the record is, with its id and address if it has them: `row 2, id 17`."""
    identity = as_text(fields.take(*keys.ID))
    url = as_text(fields.take(*keys.URL))
    parts = [record.place, f"id {identity}" if identity else "", url]
    return ", ".join(part for part in parts if part)


def split_aliases(value: Any) -> list[str]:
    """Split at list separators, but not at the comma of `2,3-DPG`."""
    return filled_parts(r"[，、;；|\n]|(?<!\d),|,(?!\d)", as_text(value))


def _named_columns(path: Path, record: Record, columns: Columns) -> Document:
    present = {key_of(name): value for name, value in record.fields.items()}
    wanted = list(columns.text)
    if columns.title:
        wanted.append(columns.title)
    missing = [name for name in wanted if key_of(name) not in present]
    if missing:
        raise Unreadable(
            path,
            f"{record.place or 'its record'} has no field {missing[0]!r} (data.columns). "
            f"It has: {', '.join(list(record.fields)[:30])}",
        )
    title = as_text(present[key_of(columns.title)]) if columns.title else ""
    text = as_text([present[key_of(name)] for name in columns.text])
    return make_document(path, title, text, record.place)


def _passages(fields: Fields) -> Iterator[tuple[str, str]]:
    """The title and text of each piece of evidence in a benchmark's record.

    The question and its answer are left out.
    """
    context = fields.get("context")
    if fields.get("finaldecision") is not None:  # PubMedQA
        abstract = fields.get("contexts") or None
        if abstract is None and isinstance(context, dict):  # The hub's copy has it one level down.
            abstract = Fields(context).get("contexts")
        yield "", as_text(abstract)
    if isinstance(context, list):  # HotpotQA and 2WikiMultihopQA
        for item in context:
            match item:
                case [str(title), list(sentences)]:
                    yield html.unescape(title), " ".join(map(as_text, sentences))
    snippets = fields.get("snippets")
    if isinstance(snippets, list):  # BioASQ
        for snippet in snippets:
            if isinstance(snippet, dict):
                yield "", as_text(snippet.get("text"))


def _exam_item(fields: Fields) -> str:
    if fields.get(*keys.QUESTION) is None:
        return ""
    options = listed_options(fields)
    if len(options) < 2:
        return ""
    question = as_text(fields.take(*keys.QUESTION))
    answer = _exam_answer(fields, options)
    case = as_text(fields.take("case", "context", "passage", "病例"))
    lines = [case, question]
    for letter, option in options.items():
        lines.append(f"{letter}. {option}")
    if answer:
        label = "答案：" if is_chinese(question) else "Answer: "
        lines.append(label + answer)
    lines.append(as_text(fields.take("explanation", "exp", "rationale", "解析")))
    fields.rest.clear()  # The other fields only classify the item, as by its subject or type.
    return as_text(lines)


def _exam_answer(fields: Fields, options: dict[str, str]) -> str:
    """The right options in full if the record gives their letters, or else the answer as stated."""
    stated = as_text(fields.take(*keys.ANSWER))
    letters = as_text(fields.take("answeridx")) or stated
    number = as_text(fields.take("cop"))
    if number in ("1", "2", "3", "4"):  # MedMCQA numbers the right option from 1.
        letters = ascii_uppercase[int(number) - 1]
    if set(letters) <= options.keys():
        return "; ".join(f"{letter}. {options[letter]}" for letter in letters)
    return stated


def _dialogue(fields: Fields) -> str:
    turns = fields.take(*keys.DIALOGUE)
    if isinstance(turns, list):
        turns = [_turn(turn) for turn in turns]
    return as_text(turns)


def _turn(turn: Any) -> Any:
    if not isinstance(turn, dict):
        return turn
    fields = Fields(turn)
    speaker = as_text(fields.get(*keys.SPEAKER))
    words = as_text(fields.get(*keys.UTTERANCE))
    return f"{speaker}: {words}" if speaker and words else turn


def _question_and_answer(fields: Fields) -> str:
    if fields.get(*keys.QUESTION) is None or fields.get(*keys.ANSWER) is None:
        return ""
    parts = (keys.QUESTION, keys.QUESTION_DETAIL, keys.ANSWER)
    return as_text([fields.take(*names) for names in parts])
