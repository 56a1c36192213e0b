"""Exam items, and which of their options an answer names."""

import re
import unicodedata
from typing import NamedTuple

from data_prep.readers import fields as keys
from data_prep.readers.fields import Fields, as_text, strings
from data_prep.readers.options import inline_options, listed_options
from data_prep.readers.recognition.items import ExamItem
from data_prep.readers.recognition.numbering import Numbering, whole_number
from data_prep.readers.recognition.turns import take_earlier_turns

_LETTERS = re.compile("[A-J, ]+")
_BETWEEN_LETTERS = re.compile(r"[\s,、;/|&.()和]")
_WITHHELD = "-1"  # The hub's copy of a test split has this in place of each answer.


class _Answer(NamedTuple):
    right: tuple[str, ...] = ()
    stated: str = ""
    fault: str = ""


def exam_item(fields: Fields, numbering: Numbering) -> ExamItem | None:
    """Options stand in fields of their own, or else in the question if the answer is letters."""
    listed = listed_options(fields)
    options = {letter: text for letter, text in listed.items() if text}
    if not options and not is_letters(answer_of(fields)):
        return None
    question = as_text(fields.get(*keys.QUESTION))
    case = as_text(fields.get(*keys.CASE, *keys.QUESTION_DETAIL))
    question, options = _without_options(question, options)
    case, options = _without_options(case, options)
    if len(options) < 2:
        return None
    answer = _answer(fields, options, list(listed | options), numbering)
    item = ExamItem(
        question=question,
        options=options,
        right=answer.right,
        stated=answer.stated,
        fault=answer.fault,
        case=case,
        context=as_text(fields.get("context", "passage")),
        explanation=as_text(fields.get("explanation", "exp", "rationale", "解析")),
        history=take_earlier_turns(fields),
    )
    fields.rest.clear()  # The other fields only classify the item, as by its subject or type.
    return item


def answer_of(fields: Fields) -> object:
    """An empty answer does not give way to another column, which may be a model's reply."""
    return fields.first_named(*keys.ANSWER, *keys.GOLD)


def is_letters(answer: object) -> bool:
    if isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    return isinstance(answer, str) and _LETTERS.fullmatch(answer.strip()) is not None


def _without_options(text: str, options: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Take the options out of a text, unless the record lists others."""
    if not all(option in text for option in options.values()):
        return text, options
    stem, inline = inline_options(text)
    if inline and (not options or options == inline):
        return stem, inline
    return text, options


def _answer(
    fields: Fields, options: dict[str, str], letters: list[str], numbering: Numbering
) -> _Answer:
    """`letters` are those of all the options, the empty ones too."""
    gold = answer_of(fields)
    if isinstance(gold, dict):
        gold = gold.get("text")
    stated = ",".join(strings(gold))
    index = as_text(fields.get("answeridx", "cop", "answerindex", "answerkey"))
    key = index or stated
    if not key or index == _WITHHELD:
        return _Answer()

    # 1. Most answers are letters, or the text of an option.
    number = whole_number(key)
    if number is None or key in options:
        return _named(key, options)._replace(stated=as_text(gold) or key)

    # 2. A number may be an option's text, as `2` is in a question about a dose.
    spelled = _spelled_option(stated, options) if stated else ""
    if spelled and index and stated != index:  # The record gives the text beside its number.
        return _Answer(right=(spelled,))
    if spelled and not index and not numbering.numbers_its_answers():
        return _Answer(right=(spelled,))
    if not 0 <= number <= len(letters):
        return _named(key, options)._replace(stated=stated)

    # 3. Otherwise it counts the options, from 0 or from 1 as the whole file does.
    position = numbering.position(number, len(letters))
    if position is None:
        fault = f"its answer {key} may count from 0 or from 1: give the option's letter"
        return _Answer(fault=fault)
    return _named(letters[position], options)


def _named(stated: str, options: dict[str, str]) -> _Answer:
    """The options that an answer names, by their letters or by the whole text of one."""
    if stated in options:
        return _Answer(right=(stated,))
    letters = _BETWEEN_LETTERS.sub("", _folded(stated))
    all_are_options = bool(letters) and set(letters) <= options.keys()
    none_repeats = len(set(letters)) == len(letters)
    spelled = _spelled_option(stated, options)
    if all_are_options and none_repeats:
        if spelled and len(letters) > 1:
            fault = f"its answer {stated} is both several letters and option {spelled}"
            return _Answer(fault=fault)
        return _Answer(right=tuple(sorted(letters)))
    if spelled:
        return _Answer(right=(spelled,))
    return _Answer(fault=f"its answer {stated[:40]!r} is none of its options {', '.join(options)}")


def _spelled_option(stated: str, options: dict[str, str]) -> str:
    """The letter of the first option whose text is stated, as `aspirin` or `B. aspirin`."""
    stated = _folded(stated)
    for letter, text in options.items():
        folded = _folded(text)
        if not stated.endswith(folded):
            continue
        before = stated.removesuffix(folded)
        if not before or re.fullmatch(rf"{re.escape(letter)}(?:[.、:)] ?| )", before):
            return letter
    return ""


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().upper()
