"""Respell JSON text, so that ijson gives the values that a file read whole gives.

ijson would turn 1e3 into 1E+3, and it refuses NaN, raw control characters in a string and half of
a surrogate pair. So numbers are put in quotes, and the other three are written as it takes them.
"""

import re
import string
from collections.abc import Iterable, Iterator

from data_prep.readers.files import unix_newlines

# A number, an escape or a line break may go on after one of these, so no piece ends on one.
_UNFINISHED = string.ascii_letters + string.digits + ".+-\\\r"
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_CONSTANTS = {"NaN": '"nan"', "-Infinity": '"-inf"', "Infinity": '"inf"'}
_CONTROL = re.compile(r"[\x01-\x1f](?<!\\.)", re.DOTALL)  # After a backslash it is an error.
_SURROGATE = re.compile(
    r"\\u[dD](?:(?P<pair>[89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F])|[89a-fA-F])[0-9a-fA-F]{2}"
)
_SEPARATOR = "\0"  # A file that holds one is refused as binary.


def respelled(blocks: Iterable[str]) -> Iterator[bytes]:
    """The text of `blocks` as UTF-8, in pieces that are never empty."""
    in_string = False
    for piece in _pieces(blocks):
        # 1. Write \\ and \" another way, so that each quote that is left opens or closes a string.
        text = unix_newlines(piece).replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
        parts = text.split('"')

        # 2. Every other part is a string. Each kind is joined up, to be respelled in one call.
        strings = slice(0 if in_string else 1, None, 2)
        syntax = slice(1 if in_string else 0, None, 2)
        for kind, respell in ((strings, _respell_strings), (syntax, _respell_syntax)):
            if parts[kind]:
                parts[kind] = respell(_SEPARATOR.join(parts[kind])).split(_SEPARATOR)
        yield '"'.join(parts).encode()

        quotes = len(parts) - 1
        if quotes % 2:
            in_string = not in_string


def _pieces(blocks: Iterable[str]) -> Iterator[str]:
    """The same text, cut only where the next character cannot change how it is respelled."""
    waiting: list[str] = []
    for block in blocks:
        finished = block.rstrip(_UNFINISHED)
        if finished:
            yield "".join([*waiting, finished])
            waiting = []
        waiting.append(block[len(finished) :])
    if any(waiting):
        yield "".join(waiting)


def _respell_strings(text: str) -> str:
    text = _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
    # A document shows half of a pair as a question mark, whichever way its file is read.
    return _SURROGATE.sub(lambda escape: escape[0] if escape["pair"] else "?", text)


def _respell_syntax(text: str) -> str:
    text = _NUMBER.sub(lambda number: f'"{number[0]}"', text)
    for constant, quoted in _CONSTANTS.items():
        text = text.replace(constant, quoted)
    return text
