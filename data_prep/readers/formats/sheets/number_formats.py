"""Write a cell's value with all that its number format adds: `<30`, `5%` and `0389` are numbers.

The digits are never rounded, since the stored number is the one that was typed.
"""

import datetime
import operator
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|g/通用格式|e[+-]|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<>|[<>]=?|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?", "@", "general", "g/通用格式")
_DATE_PART = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|d+|m+|y+', re.I)
_SECONDS_AN_HOUR = 3600


class Shown(NamedTuple):
    text: str
    may_be_mistyped: bool = False  # Excel makes a date of `1-2` and `1/2`, and a time of `1:100`.


def shown(value: object, number_format: str) -> Shown:
    if isinstance(value, float | int) and not isinstance(value, bool):
        return Shown(_number(value, number_format))
    if isinstance(value, datetime.date):
        return _date(value, number_format)
    if isinstance(value, datetime.timedelta):
        hours, seconds = divmod(round(value.total_seconds()), _SECONDS_AN_HOUR)
        return Shown(f"{hours}:{seconds // 60:02}:{seconds % 60:02}", may_be_mistyped=True)
    if isinstance(value, datetime.time):
        return Shown(value.isoformat("seconds" if value.second else "minutes"))
    return Shown("" if value is None else str(value))


def round_text(number_format: str) -> tuple[str, str]:
    """What the format puts before and after a cell of text."""
    for section in _sections(number_format):
        if "@" in section:
            at = section.index("@")
            return _literal(section[:at]), _literal(section[at + 1 :])
    return "", ""


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[list[str]]:
    """A format has up to four: for positive numbers, negative ones, zero and text."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _number(value: float, number_format: str) -> str:
    # 1. Choose the section, and find where its digits go.
    tokens, writes_own_sign = _section_for(value, _sections(number_format))
    places = [index for index, token in enumerate(tokens) if token.lower() in _DIGITS]
    if not places:
        return _literal(tokens)
    start = places[0] - (tokens[places[0] - 1 : places[0]] == ["."])
    end = places[-1] + 1
    digit_tokens = tokens[start:end]
    number = Decimal(f"{abs(value) if writes_own_sign else value:.15g}")

    # 2. A per cent sign multiplies by 100, and each comma after the digits divides by 1,000.
    number = number.scaleb(2 * tokens.count("%"))
    while tokens[end : end + 1] in ([","], ["."]):
        number = number.scaleb(-3 if tokens[end] == "," else 0)
        end += 1

    # 3. Write the digits, and the text round them.
    digits = _digits(number, digit_tokens)
    return _literal(tokens[:start]) + digits + _literal(tokens[end:])


def _digits(number: Decimal, tokens: list[str]) -> str:
    digits = f"{number.normalize():f}"
    places = [token for token in tokens if token in ("0", "#")]
    has_text_within = any(token[0] in '"\\-:' and _literal([token]).strip() for token in tokens)
    # Chinese workbooks show tens of thousands with a point that is only text: 0\.0,"万".
    if not digits.isdecimal() and tokens[-2:-1] in (["\\."], ['"."']):
        return f"{number.scaleb(-1).normalize():f}"
    if not digits.isdecimal() or "." in tokens or "/" in tokens:
        return digits
    digits = digits.zfill(places.count("0"))
    if not has_text_within:
        return digits
    # A format such as 0"-"0"-"0 deals the digits out from the right.
    written = ""
    for token in reversed(tokens):
        if token in ("0", "#"):
            written = digits[-1:] + written
            digits = digits[:-1]
        else:
            written = _literal([token]) + written
    return digits + written


def _section_for(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The section that shows this number, and whether that says by itself that it is negative."""
    numeric = [section for section in sections[:3] if "@" not in section] or [["General"]]
    conditions = [_CONDITION.search("".join(section)) for section in numeric]
    if any(conditions):
        for section, condition in zip(numeric, conditions, strict=True):
            if not condition or _COMPARISONS[condition[1]](value, float(condition[2])):
                return section, value < 0 and "-" in _literal(section)
        return ["General"], False
    if value < 0 and len(numeric) > 1:
        return numeric[1], "-" in _literal(numeric[1])
    return (numeric[2] if value == 0 and len(numeric) > 2 else numeric[0]), False


def _literal(tokens: list[str]) -> str:
    text = ""
    for token in tokens:
        if token[0] in '"\\':
            text += token[1:].removesuffix('"') if token[0] == '"' else token[1:]
        elif token.startswith("[$"):  # a currency
            text += token[2:-1].partition("-")[0]
        elif token[0] not in "[_*":  # These are colours, conditions and padding.
            text += token
    return text


def _date(value: datetime.date, number_format: str) -> Shown:
    tokens = _DATE_PART.findall(number_format.partition(";")[0].lower())
    parts = [token[0] for token in tokens if token[0] in "dmy"]
    has_time = isinstance(value, datetime.datetime) and value.time() != datetime.time()
    if has_time:
        return Shown(str(value))
    if len(parts) != 2:
        return Shown(value.isoformat()[:10])

    def written(part: re.Match[str]) -> str:
        token = part[0]
        numbers = {"d": value.day, "m": value.month, "y": value.year}
        if token[0].lower() not in numbers:
            return _literal([token])
        if token.lower().startswith("mmm"):
            return value.strftime("%b")
        return f"{numbers[token[0].lower()]:0{min(len(token), 2)}}"

    return Shown(_DATE_PART.sub(written, number_format.partition(";")[0]), may_be_mistyped=True)
