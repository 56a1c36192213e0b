"""The options of an exam item, however its record lays them out."""

import re
import unicodedata
from string import ascii_uppercase
from typing import Any

from data_prep.readers.fields import OPTIONS, Fields, as_text

_LETTER = re.compile(r"(?:^|(?<=[\s;；]))\(?([A-J])[.．、:：)]")
_STRAY_MARK = re.compile(r"^[．、](?!\d) ?")  # It is left over where the letter was cut off.


def listed_options(fields: Fields) -> dict[str, str]:
    """The options that are not empty, by letter."""
    options = {}
    for name, value in _raw_options(fields).items():
        text = _STRAY_MARK.sub("", as_text(value))
        if text:
            letter = unicodedata.normalize("NFKC", name).strip().upper()
            options[letter] = text
    return options


def _raw_options(fields: Fields) -> dict[str, Any]:
    """A record may hold them in a mapping, in a list, in one cell, or in a column each."""
    listed = fields.get(*OPTIONS)
    if isinstance(listed, dict):
        return listed
    if isinstance(listed, list):
        before, lettered = inline_options("\n".join(map(as_text, listed)))
        each_has_its_letter = not before and len(lettered) == len(listed)
        return lettered if each_has_its_letter else dict(zip(ascii_uppercase, listed, strict=False))
    if isinstance(listed, str):
        _, lettered = inline_options(listed)
        return lettered
    return {
        letter: fields.get(letter, f"op{letter}", f"option{letter}", f"选项{letter}")
        for letter in "abcdefghij"
    }


def inline_options(text: str) -> tuple[str, dict[str, str]]:
    """What stands before `A. ... B. ...`, and those options. With fewer than two, all of `text`."""
    marks: list[re.Match[str]] = []
    for mark in _LETTER.finditer(text):
        if mark[1] == "A" and len(marks) < 2:
            marks = [mark]
        elif marks and mark[1] == ascii_uppercase[len(marks)]:
            marks.append(mark)
    if len(marks) < 2:
        return text, {}
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    options = {}
    for mark, end in zip(marks, ends, strict=True):
        options[mark[1]] = text[mark.end() : end].strip(" ;；\n")
    return text[: marks[0].start()].strip(), options
