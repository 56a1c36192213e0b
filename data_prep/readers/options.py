"""The options of an exam item, however its record lays them out."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from data_prep.readers.fields import OPTIONS, Fields, as_text, unpacked

_LETTER = re.compile(r"(?:^|(?<=[\s;；]))\(?([A-J])[.．、:：)]")
# CMExam has an option a line, with only a space after its letter.
_LETTER_OF_LINE = re.compile(r"(?m)^[ \t]*[(（]?([A-J])(?:[.．、:：)）]|(?=\s)|$)")
_COLUMNS = {
    letter: (letter, f"op{letter}", f"option{letter}", f"选项{letter}") for letter in "abcdefghij"
}
_ANY_COLUMN = frozenset(key for keys in _COLUMNS.values() for key in keys)
_OPTION_NAME = ("key", "label", "letter", "id")
_OPTION_TEXT = ("value", "text", "content")
_STRAY_MARK = re.compile(r"^[．、](?!\d) ?")  # It is left over where the letter was cut off.


def listed_options(fields: Fields) -> dict[str, str]:
    """The options by letter, in order. An empty one is among them, since it has a number too."""
    return {
        _letter(name): _STRAY_MARK.sub("", as_text(value))
        for name, value in _raw_options(fields).items()
    }


@lru_cache(maxsize=256)
def _letter(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().upper()


def _raw_options(fields: Fields) -> dict[str, Any]:
    """A record may hold them in a mapping, in a list, in one cell, or in a column each."""
    listed = unpacked(fields.get(*OPTIONS))
    if isinstance(listed, dict):
        return _options_of_mapping(listed)
    if isinstance(listed, list):
        return _options_of_list(listed)
    if isinstance(listed, str):
        _, inline = inline_options(listed)
        _, by_line = _split_at(_LETTER_OF_LINE, listed)
        return by_line if len(by_line) >= len(inline) else inline
    options = {}
    if fields.has_any(_ANY_COLUMN):
        for letter, keys in _COLUMNS.items():
            if fields.has_column(*keys):
                options[letter] = fields.get(*keys)
    return options


def _options_of_mapping(listed: dict[str, Any]) -> dict[str, Any]:
    """It is {"A": ..., "B": ...}, or it has a list of the letters and a list of the texts."""
    match _name_and_text(listed):
        case [list(names), list(texts)] if len(names) == len(texts):
            return dict(zip(map(as_text, names), texts, strict=True))
    return listed


def _options_of_list(listed: list[Any]) -> dict[str, Any]:
    """Its items are such as `aspirin`, `A. aspirin` or {"key": "A", "value": "aspirin"}."""
    named = {}
    for item in listed:
        match _name_and_text(item):
            case [str(name), text]:
                named[name] = text
    if len(named) == len(listed):
        return named
    before, lettered = inline_options("\n".join(map(as_text, listed)))
    each_has_its_letter = not before and len(lettered) == len(listed)
    return lettered if each_has_its_letter else dict(zip(ascii_uppercase, listed, strict=False))


def _name_and_text(value: Any) -> tuple[Any, Any] | None:
    if not isinstance(value, dict) or len(value) != 2:
        return None
    fields = Fields(value)
    if not fields.has_column(*_OPTION_TEXT):
        return None
    return fields.get(*_OPTION_NAME), fields.get(*_OPTION_TEXT)


def inline_options(text: str) -> tuple[str, dict[str, str]]:
    """What stands before `A. ... B. ...`, and those options. With fewer than two, all of `text`."""
    return _split_at(_LETTER, text)


def _split_at(letter: re.Pattern[str], text: str) -> tuple[str, dict[str, str]]:
    marks: list[re.Match[str]] = []
    for mark in letter.finditer(text):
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
