"""Keep a source's text, and the model's, from becoming a link, an image or HTML in Markdown.

A client that renders no Markdown shows each escape, so only what could take effect is escaped:
`eGFR <30`, `mg/kg` and `[1]` stay as they are.
"""

import re

from tcrag_core.output.progress import printable

_PUNCTUATION = r"[!-/:-@\[-`{-~]"  # A backslash can escape these.
_ACTIVE = [
    rf"\\(?={_PUNCTUATION}|$)",  # This backslash would cancel the escape that follows it.
    r"(?<=\])[(:]",  # a link or an image, or the definition of one
    r":(?=//)",  # This and the next two are addresses that clients turn into links.
    r"(?<=[wW]{3})\.",
    r"(?<=\S)@(?=\w)",
    r"&(?=#?\w{1,32};)",  # an entity
    r"`(?=`)|(?<=`)`",  # A fence of code would swallow the warnings below it.
]
_EMPHASIS = [r"[*`]", r"(?<![^\W_])_|_(?![^\W_])"]
_IN_AN_ANSWER = re.compile("|".join(_ACTIVE))
_IN_A_LINE = re.compile("|".join(_ACTIVE + _EMPHASIS))
_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_ESCAPE = re.compile(r"\\([\\(:.@&`~*])|&lt;")


def inert(answer: str) -> str:
    """Lists, tables and emphasis still work."""
    return _escaped(printable(answer), _IN_AN_ANSWER)


def literal(text: str) -> str:
    """On one line, and shown just as it is written."""
    line = " ".join(printable(text).split())
    return _escaped(line, _IN_A_LINE)


def unescaped(text: str) -> str:
    """The inverse of `inert`."""
    return _ESCAPE.sub(lambda escape: escape[1] or "<", text)


def _escaped(text: str, active: re.Pattern[str]) -> str:
    # Two tildes strike out what lies between them, as in `5~10 mg, 2~3 times`.
    if text.count("~") > 1:
        active = re.compile(f"{active.pattern}|~")
    text = active.sub(r"\\\g<0>", text)
    # Some clients look for tags such as <think> before they read any backslash.
    return _TAG.sub("&lt;", text)
