"""The questions in a text file: one a line, an exam with its options, or a chat's transcript.

List numbers, bullets, Markdown's headings and lines such as `Answer: B` are dropped. In a
transcript, a line of `---` ends a conversation. So does an empty line, unless one follows every
turn.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from agent.asking import Asking
from data_prep.readers.files import file_type, read_lines
from data_prep.readers.options import inline_options
from tcrag.workflows.distillation.question import (
    MOST_EXCHANGES,
    LeftOut,
    Question,
    warn_of_long_chat,
)
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say

MARKDOWN = (".md", ".markdown")
# The 1 of "1.5 mg or 3 mg?" is no number of a list.
_LIST_MARK = re.compile(
    r"^(?:[-*•]\s+|\d{1,6}(?:[.)]\s+|\t|[、．）]\s*(?!\d)|\.(?=[^\W\d]))"
    r"|[(（]\d{1,6}[)）]\s*|[①-⑳]\s*|[一二三四五六七八九十]{1,3}、(?![一二三四五六七八九十]))"
)
_LABEL = re.compile(r"\**(?P<name>[^\W\d]{1,11}) ?\d{0,6}\**\s*[:：]\**\s*")
_OPTION = re.compile(r"[(（]?(?P<letter>[A-J])[.．、:：)）]\s*")
_RULE = re.compile(r"[-=*_—]{3,}")
# After these labels each question stands alone, as in a list of common questions.
_QUESTION_LABELS = {"q", "question", "问", "问题", "提问"}
_ANSWER_LABELS = {"a", "answer", "explanation", "答", "答案", "回答", "正确答案", "解析"}
_USERS = {"user", "human", "you", "patient", "用户", "患者", "病人"}
_MODELS = {"assistant", "ai", "bot", "chatgpt", "gpt", "助手"}
_DOCTORS = {"doctor", "医生"}  # A doctor answers a patient, and asks a model.


class _Line(NamedTuple):
    number: int
    label: str  # in lower case, and empty if it has none
    text: str  # without its list mark
    is_after_a_gap: bool
    is_after_a_rule: bool

    @property
    def words(self) -> str:
        return _LABEL.sub("", self.text, count=1) if self.label else self.text


_Asked = tuple[_Line, str, list[tuple[str, str]]]  # with its text, and the exchanges before it


def text_questions(file: Path, left_out: LeftOut) -> Iterator[Question]:
    lines = _with_options_joined(list(_lines(file)))
    labels = {line.label for line in lines}
    askers = _QUESTION_LABELS | _USERS
    repliers = _ANSWER_LABELS | _MODELS
    if labels & _MODELS and not labels & _USERS:
        askers |= _DOCTORS
    else:
        repliers |= _DOCTORS

    # Only where both sides speak is "Patient: 80 years old" a turn, and no part of a question.
    if labels & askers and labels & repliers:
        say(f"{file} is read as a transcript")
        asked = _transcript(file, _turns(file, lines, askers | repliers, left_out), askers)
    else:
        asked = _listed(file, lines)
    for line, text, history in asked:
        _, options = inline_options(text)
        try:
            yield Question(Asking(text, history=history, form="option" if options else "sentence"))
        except TcragError as error:
            left_out.add(error, f"{file}, line {line.number}")


def _lines(file: Path) -> Iterator[_Line]:
    has_headings = file_type(file) in MARKDOWN
    is_after_a_gap = False
    is_after_a_rule = False
    for number, raw in enumerate(read_lines(file), 1):
        text = _LIST_MARK.sub("", raw.strip())
        is_heading = has_headings and text.startswith("#")
        if is_heading and text.endswith(("?", "？")):
            text = _LIST_MARK.sub("", text.lstrip("# "))
        elif is_heading or not any(character.isalnum() for character in text):
            is_after_a_gap = True
            is_after_a_rule |= is_heading or bool(_RULE.fullmatch(text))
            continue
        label = _LABEL.match(text)
        name = label["name"].casefold() if label else ""
        yield _Line(number, name, text, is_after_a_gap, is_after_a_rule)
        is_after_a_gap = False
        is_after_a_rule = False


def _with_options_joined(lines: Sequence[_Line]) -> list[_Line]:
    """Lines from A on, if there are two or more, are the options of the line before them."""
    joined = []
    start = 0
    while start < len(lines):
        options = []
        for letter, line in zip(ascii_uppercase, lines[start + 1 : start + 11], strict=False):
            mark = _OPTION.match(line.text)
            if not mark or mark["letter"] != letter:
                break
            options.append(f"{letter}. {line.text[mark.end() :]}")
        if len(options) < 2:
            options = []
        joined.append(lines[start]._replace(text="\n".join([lines[start].text, *options])))
        start += 1 + len(options)
    return joined


def _listed(file: Path, lines: Sequence[_Line]) -> Iterator[_Asked]:
    answers = sum(line.label in _ANSWER_LABELS for line in lines)
    if answers:
        say(f"{file}: passed over {answers:,} line(s) that hold an answer")
    for line in lines:
        if line.label not in _ANSWER_LABELS:
            yield line, line.words if line.label in _QUESTION_LABELS else line.text, []


def _turns(
    file: Path, lines: Sequence[_Line], speakers: set[str], left_out: LeftOut
) -> list[list[_Line]]:
    """A turn runs up to the next speaker's label."""
    turns: list[list[_Line]] = []
    for line in lines:
        if line.label in speakers:
            turns.append([line])
        elif turns:
            turns[-1].append(line)
        else:
            place = f"{file}, line {line.number}"
            left_out.add("it stands before a transcript's first turn", place)
    return turns


def _transcript(file: Path, turns: Sequence[list[_Line]], askers: set[str]) -> Iterator[_Asked]:
    history: list[tuple[str, str]] = []
    question = ""
    are_turns_spaced = False
    was_divided = False
    for first, *rest in turns:
        words = "\n".join([first.words, *(line.text for line in rest)]).strip()
        if first.label not in askers:
            if question:
                history.append((question, words))
                are_turns_spaced = first.is_after_a_gap
            question = ""
            continue
        # An empty line ends a conversation, unless one stands between all its turns.
        is_parted = first.is_after_a_rule or (first.is_after_a_gap and not are_turns_spaced)
        if is_parted or first.label in _QUESTION_LABELS:
            history = []
        if len(history) == MOST_EXCHANGES:
            history = []
            was_divided = True
        question = words
        yield first, words, list(history)
    if was_divided:
        warn_of_long_chat(file, "Put a line of --- between its conversations.")
