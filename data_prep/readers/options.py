"""The options of an exam item, however its record lays them out."""

import re
import unicodedata
from string import ascii_uppercase

from data_prep.readers.fields import OPTIONS, Fields, as_text

_LETTER = re.compile(r"(?:^|(?<=[\s;；]))\(?([A-J])[.．、:：)]")


def listed_options(fields: Fields) -> dict[str, str]:
    """Those that are filled, by letter: from a mapping, a list, one cell or a column each."""
    listed = fields.get(*OPTIONS)
    if isinstance(listed, list):
        lettered = inline_options("\n".join(map(as_text, listed)))
        whole = not lettered[0] and len(lettered[1]) == len(listed)
        listed = lettered[1] if whole else dict(zip(ascii_uppercase, listed, strict=False))
    elif isinstance(listed, str):
        listed = inline_options(listed)[1]
    elif not isinstance(listed, dict):
        listed = {c: fields.get(c, f"op{c}", f"option{c}", f"选项{c}") for c in "abcdefghij"}
    return {
        unicodedata.normalize("NFKC", name).strip().upper(): text
        for name, value in listed.items()
        if (text := re.sub(r"^[．、](?!\d) ?", "", as_text(value)))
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
    options = {
        m[1]: text[m.end() : end].strip(" ;；\n") for m, end in zip(marks, ends, strict=True)
    }
    return text[: marks[0].start()].strip(), options
