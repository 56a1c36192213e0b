"""How often a dose is given, as times a day. The text has to be `folded`."""

import re
from collections.abc import Iterator

from agent.checking.quantities.numbers import COUNTS, NUMBER, TO, ends_of
from agent.checking.quantities.quantity import FREQUENCY, Quantity
from agent.checking.quantities.units import TIME_UNIT, unit_of
from tcrag_core.text.sentences import Stretch

_DAYS_OF_WORD = {"daily": 1, "nightly": 1, "weekly": 7, "monthly": 365.25 / 12, "yearly": 365.25}
_DAYS_OF_WORD |= dict.fromkeys(("night", "morning", "evening", "晚", "晨"), 1)
_DAYS_OF_WORD |= {"annually": 365.25, "annual": 365.25, "hourly": 1 / 24, "quarterly": 365.25 / 4}
_PERIOD = rf"(?P<period>{'|'.join(_DAYS_OF_WORD)}|{TIME_UNIT})"
_TIMES = rf"(?:{NUMBER}|once|twice|thrice)"
_ENGLISH_TIMES = (
    rf"(?P<low>{_TIMES})(?:(?:{TO}| or )(?P<high>{_TIMES}))?"
    r"(?:(?<=ce)| times?| (?:divided )?doses?| ?[x×])"
)
_ONCE = r"(?:[^\d,;。.后内前每]{0,2} ?[1一] ?[次回])"

# These patterns are slow. Each has a cue that all its matches hold, and that is looked for first.
# So many times in a period.
_COUNTED = {
    rf"(?<![\w.]){_ENGLISH_TIMES}(?: (?:a|per|each) |[ /-]){_PERIOD}": "ce|time|dose|[x×]",
    rf"(?<![\d十第])[每一1] ?{_PERIOD}[^\d,;。.每]{{0,5}}? ?{COUNTS} ?[次回]": "次|回",
    rf"{COUNTS} ?次 ?[/每] ?{_PERIOD}": "次",
    rf"(?<![\d第])(?P<period>日){COUNTS} ?次": "次",
}
# Once in so many periods.
_SPACED = {
    rf"\b(?:once )?(?:every |q ?|at intervals of ){COUNTS} ?{_PERIOD}": "every|q|intervals",
    rf"\b{COUNTS}[ -](?P<period>hourly|weekly|monthly)": "hourly|weekly|monthly",
    rf"\b(?P<low>{NUMBER})(?:-?{TO}(?P<high>{NUMBER}))?[ -]{_PERIOD} intervals": "intervals",
    rf"(?:每隔?|间隔) ?{COUNTS} ?{_PERIOD}{_ONCE}?": "每|间隔",
    rf"(?<![第到至]){COUNTS} ?{_PERIOD}{_ONCE}": "次|回",
}
# A day's total in so many parts.
_DIVIDED = {
    rf"\b{COUNTS} (?:equally )?divided doses": "divided",
    rf"\bdivided into {COUNTS}(?: doses)?": "divided",
    rf"分[为成]? ?{COUNTS} ?[次回]": "分",
}
_TIMES_A_DAY = {
    r"q\.?d|o\.d|q\.?n|q\.?h\.?s|q\.?a\.?m": 1,
    r"b\.?i\.?d|bd|morning and (?:evening|night)|(?:每[日天])?早、?晚各(?:[1一][次回])?": 2,
    r"t\.?i\.?d|tds|(?:每[日天])?早、?中、?晚各(?:[1一][次回])?": 3,
    r"q\.?i\.?d|qds": 4,
    r"q\.?o\.?d|every other day|(?:on )?alternate days|隔[日天](?:[1一]次)?": 1 / 2,
    r"q\.?w": 1 / 7,
    r"every other week|fortnightly|隔周(?:[1一]次)?": 1 / 14,
}
_ANY_TIMES_A_DAY = re.compile(rf"(?<![a-z])(?:{'|'.join(_TIMES_A_DAY)})(?![a-z])")
# A period with no count. It is a dose's period where it stands beside one.
_VAGUE = (
    r"(?:\b(?:a|per|each|every) (?=day|week|month|year|night|morning|evening)"
    rf"|\b(?=[a-z]+ly\b|annual)|每(?!小时|分)|一(?=日)|[单全](?=[日天](?!候))|(?=日[剂用总最])){_PERIOD}"
)
_A_DAY = r"(?<![\d十第前后每])(?:一[日天]|1日)(?![后内前])"
_A_DAY += r"(?=[^\d,;。]{0,10}[\d一二两三四五六七八九十半])"


def frequencies(text: str) -> Iterator[Quantity]:
    """The surest spellings come first. The caller drops any that overlaps an earlier one."""
    if _ANY_TIMES_A_DAY.search(text):
        for pattern, times in _TIMES_A_DAY.items():
            for match in re.finditer(rf"(?<![a-z])(?:{pattern})(?![a-z])", text):
                yield _frequency(match, times, times)
    for match, low, high in _counts(_COUNTED, text):
        days = _days(match["period"])
        yield _frequency(match, low / days, high / days)
    for match, low, high in _counts(_SPACED, text):
        days = _days(match["period"])
        yield _frequency(match, 1 / (high * days), 1 / (low * days))
    for match, low, high in _counts(_DIVIDED, text):
        yield _frequency(match, low, high)


def days_before_a_dose(text: str) -> Iterator[Quantity]:
    """The `一日` of `一日不超过2 g` is the dose's period, and no length of time."""
    for match in re.finditer(_A_DAY, text):
        yield _frequency(match, 1, 1, is_vague=True)


def periods(text: str) -> Iterator[Quantity]:
    """`daily`, `a week` and `每日`, as vague frequencies."""
    for match in re.finditer(_VAGUE, text):
        times = 1 / _days(match["period"])
        yield _frequency(match, times, times, is_vague=True)


def _counts(patterns: dict[str, str], text: str) -> Iterator[tuple[re.Match[str], float, float]]:
    for pattern, cue in patterns.items():
        if not re.search(cue, text):
            continue
        for match in re.finditer(pattern, text):
            try:
                low, high = ends_of(match)
            except ValueError:
                continue
            is_a_pulse = re.fullmatch("min|minutes?|分钟", match.groupdict().get("period") or "")
            if low > 0 and high > 0 and not (is_a_pulse and patterns is _COUNTED):
                yield match, low, high


def _days(period: str) -> float:
    return _DAYS_OF_WORD.get(period) or unit_of(period).size


def _frequency(match: re.Match[str], low: float, high: float, is_vague: bool = False) -> Quantity:
    place = Stretch(*match.span())
    return Quantity(match[0], place, FREQUENCY, low, high, is_vague=is_vague)
