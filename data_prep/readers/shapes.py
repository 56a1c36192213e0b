"""Recognise what a record is (dialogue, exam item, question and answer, ...) and write it out."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from configs.schema import Columns
from data_prep.readers import fields as keys
from data_prep.readers.document import Document, Record, Unreadable, make_document
from data_prep.readers.fields import Fields, as_text, key_of
from data_prep.readers.options import listed_options
from tcrag_core.text.language import is_chinese


def record_documents(path: Path, record: Record, columns: Columns | None) -> Iterator[Document]:
    if columns:
        yield _named_columns(path, record, columns)
        return
    fields = Fields(record.fields)
    identity, url = as_text(fields.take(*keys.ID)), as_text(fields.take(*keys.URL))
    place = ", ".join(filter(None, (record.place, identity and f"id {identity}", url)))
    if passages := [passage for passage in _passages(fields) if passage[1]]:
        for title, text in passages:
            yield make_document(path, title, text, place)
        return
    aliases = split_aliases(fields.get(*keys.ALIASES))
    title = as_text(fields.get(*keys.TITLE))
    body = _exam_item(fields) or _dialogue(fields) or _question_and_answer(fields)
    if body := body or as_text(fields.take(*keys.TEXT)):
        fields.take(*keys.TITLE)
    rest = (f"{name}: {text}" for name, value in fields.rest.items() if (text := as_text(value)))
    yield make_document(path, title, "\n".join((body, *rest)), place, aliases)


def split_aliases(value: Any) -> list[str]:
    """Split at list separators, but not at the comma of `2,3-DPG`."""
    names = re.split(r"[，、;；|\n]|(?<!\d),|,(?!\d)", as_text(value))
    return [name.strip() for name in names if name.strip()]


def _named_columns(path: Path, record: Record, columns: Columns) -> Document:
    present = {key_of(name): value for name, value in record.fields.items()}
    wanted = [*columns.text, *filter(None, [columns.title])]
    if missing := [name for name in wanted if key_of(name) not in present]:
        raise Unreadable(
            path,
            f"{record.place or 'its record'} has no field {missing[0]!r} (data.columns). "
            f"It has: {', '.join(list(record.fields)[:30])}",
        )
    title = as_text(present[key_of(columns.title)]) if columns.title else ""
    text = as_text([present[key_of(name)] for name in columns.text])
    return make_document(path, title, text, record.place)


def _passages(fields: Fields) -> Iterator[tuple[str, str]]:
    """The evidence that a benchmark record carries, without the question or its label."""
    if fields.get("finaldecision") is not None:  # PubMedQA
        yield "", as_text(fields.get("contexts") or Fields(_nested(fields)).get("contexts"))
    context, snippets = fields.get("context"), fields.get("snippets")
    for item in context if isinstance(context, list) else ():  # HotpotQA, 2WikiMultihopQA
        match item:
            case [str(title), list(sentences)]:
                yield html.unescape(title), " ".join(map(as_text, sentences))
    for snippet in snippets if isinstance(snippets, list) else ():  # BioASQ
        if isinstance(snippet, dict):
            yield "", as_text(snippet.get("text"))


def _nested(fields: Fields) -> dict[str, Any]:
    """PubMedQA's copy on the Hugging Face hub keeps its abstract one level down."""
    return context if isinstance(context := fields.get("context"), dict) else {}


def _exam_item(fields: Fields) -> str:
    if fields.get(*keys.QUESTION) is None or len(options := listed_options(fields)) < 2:
        return ""
    question = as_text(fields.take(*keys.QUESTION))
    stated, letters = as_text(fields.take(*keys.ANSWER)), as_text(fields.take("answeridx"))
    if (number := as_text(fields.take("cop"))) in ("1", "2", "3", "4"):  # MedMCQA counts from 1
        letters = ascii_uppercase[int(number) - 1]
    letters = letters or stated
    if set(letters) <= options.keys():
        stated = "; ".join(f"{letter}. {options[letter]}" for letter in letters)
    lines = [as_text(fields.take("case", "context", "passage", "病例")), question]
    lines += [*(f"{letter}. {option}" for letter, option in options.items())]
    if stated:
        lines.append(("答案：" if is_chinese(question) else "Answer: ") + stated)
    lines.append(as_text(fields.take("explanation", "exp", "rationale", "解析")))
    fields.rest.clear()  # the remaining fields file the item: subject, type, phrase lists
    return as_text(lines)


def _dialogue(fields: Fields) -> str:
    turns = fields.take(*keys.DIALOGUE)
    return as_text(list(map(_turn, turns)) if isinstance(turns, list) else turns)


def _turn(turn: Any) -> Any:
    if not isinstance(turn, dict):
        return turn
    fields = Fields(turn)
    speaker, words = as_text(fields.get(*keys.SPEAKER)), as_text(fields.get(*keys.UTTERANCE))
    return f"{speaker}: {words}" if speaker and words else turn


def _question_and_answer(fields: Fields) -> str:
    if fields.get(*keys.QUESTION) is None or fields.get(*keys.ANSWER) is None:
        return ""
    parts = (keys.QUESTION, keys.QUESTION_DETAIL, keys.ANSWER)
    return as_text([fields.take(*names) for names in parts])
