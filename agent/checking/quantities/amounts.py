"""A number or range with its unit, such as `0.25–10 µg/kg/min`. The text has to be `folded`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agent.checking.quantities.numbers import NUMBER, TO, ends_of
from agent.checking.quantities.quantity import BARE, Quantity
from agent.checking.quantities.units import UNIT, unit_of
from tcrag_core.text.sentences import Stretch

# A number inside a name, as in B12, CYP3A4 or IL-6, is no quantity.
_START = r"(?<![a-z\d])(?<![a-z]-)(?<!\d[.,])(?P<minus>(?<![\d%)] )(?<![%)])[-−](?=\d))?"
_DIVISOR = rf"(?:24 ?h(?:ours?|rs?)?|{UNIT})"
_INVERSE = rf"[·•. ]{UNIT}\^?[-−]1(?!\d)"
_PER = rf"(?:{_INVERSE}| ?(?:/ ?|per |每|[·•]){_DIVISOR}|/\({UNIT}[·•./](?:{UNIT}|次)\))"
_BEFORE_A_UNIT = r"(?: ?|-|(?<=half) an? |(?<=quarter) of an | (?:consecutive|more|full|whole) )"
_AMOUNT = re.compile(
    rf"(?P<between>between )?{_START}(?P<low>{NUMBER})"
    rf"(?:(?: ?(?P<low_unit>{UNIT}{_PER}{{0,3}}))?(?(between) and |{TO})(?P<high>{NUMBER}))?"
    rf"(?:{_BEFORE_A_UNIT}(?P<unit>{UNIT}{_PER}{{0,3}}))?"
)
_WEIGHT_BEFORE = re.compile(r"(?:每(?:千克|公斤|kg)|per (?:kg|kilo\w*))[^\d,;。]{0,16}$")
_WEIGHT_AFTER = re.compile(r"(?: of [a-z-]+(?: [a-z-]+)?)? (?:for each|for every|per) (?:kg|kilo)")
_DIVISOR_BEFORE = re.compile(r"每(小时|分钟|平方米|毫升|分升|升)[^\d,;。]{0,8}$")
_CHANGE = re.compile(
    r"(?:(?:creas|reduc|rais|lower|titrat|ris|rose|chang|improv|fall|fell|cut)\w* .{0,40}from )$"
)
_NEVER_NEGATIVE = ("mass", "mass/weight", "volume", "units", "pieces")  # A hyphen is a dash here.
_LOOKED_BACK = 60


def amounts(text: str) -> Iterator[Quantity]:
    for match in _AMOUNT.finditer(text):
        try:
            low, high = ends_of(match)
        except ValueError:
            continue
        unit = match["unit"] or match["low_unit"] or ""
        if match["minus"] and _compound(unit)[0] not in _NEVER_NEGATIVE:
            high = high if match["high"] else -high
            low = -low
        first = _amount(match, "low", low, match["low_unit"] or unit)
        if low == high and not match["high"]:  # `两三` is a range in one word.
            yield _joined(match, first, first)
            continue
        last = _amount(match, "high" if match["high"] else "low", high, unit)
        is_a_change = _CHANGE.search(text, max(match.start() - _LOOKED_BACK, 0), match.start())
        if match["high"] and (is_a_change or first.kind != last.kind or first.low > last.low):
            yield first
            yield last
        else:
            yield _joined(match, first, last)


def _joined(match: re.Match[str], first: Quantity, last: Quantity) -> Quantity:
    return Quantity(
        text=match[0],
        place=Stretch(*match.span()),
        kind=last.kind,
        low=first.low,
        high=last.high,
        written=(first.written[0], last.written[1]),
        days=last.days,
        is_vague=last.is_vague,
    )


def _amount(match: re.Match[str], end: str, number: float, unit: str) -> Quantity:
    """One end of the match, as a quantity of its own."""
    start, stop = match.span(end)
    if end == "high":
        stop = match.end()
    elif match["low_unit"]:
        stop = match.end("low_unit")
    kind, size, days = _compound(_with_distant_parts(match, unit))
    is_spelled = not any(character.isdigit() for character in match[end])
    is_an_ordinal = match.string.endswith("第", 0, start)
    is_just_one = kind == "pieces" and number == 1  # A source takes "one tablet" for granted.
    return Quantity(
        text=match.string[start:stop],
        place=Stretch(start, stop),
        kind=kind,
        low=number * size,
        high=number * size,
        written=(number, number),
        days=days,
        is_vague=is_spelled and (kind == BARE or is_an_ordinal or is_just_one),
    )


def _with_distant_parts(match: re.Match[str], unit: str) -> str:
    """`每公斤体重15毫克` is 15 mg/kg, though the weight stands apart from the unit."""
    if not unit:
        return unit
    text = match.string
    before = (max(match.start() - _LOOKED_BACK, 0), match.start())
    earlier = _WEIGHT_BEFORE.search(text, *before)
    if (earlier and not _is_owned(earlier, before[0])) or _WEIGHT_AFTER.match(text, match.end()):
        unit += "/kg"
    divisor = _DIVISOR_BEFORE.search(text, *before)
    if divisor and not _is_owned(divisor, before[0]):
        unit += f"/{divisor[1]}"
    return unit


def _is_owned(divisor: re.Match[str], start: int) -> bool:
    """Whether it belongs to the amount that stands just before it."""
    return bool(re.search(r"\d ?[a-zμ毫微克]+ ?$", divisor.string[start : divisor.start()]))


@lru_cache(1024)
def _compound(unit: str) -> tuple[str, float, float | None]:
    """The kind and size of a unit such as mg/kg/day, and the days that it is a total over."""
    if not unit:
        return BARE, 1.0, None
    unit = re.sub(r"24 ?h[a-z]*|per ", lambda found: "/" if found[0] == "per " else "day", unit)
    first, *divisors = [unit_of(spelling) for spelling in re.findall(UNIT, unit)]
    size = first.size
    days = None
    kinds = []
    for divisor in divisors:
        if divisor.kind == "time" and divisor.size >= 1:
            days = divisor.size
        elif divisor.kind != "surface" or "1.73" not in unit:  # An eGFR may leave that out.
            size /= divisor.size
            kinds.append(divisor.kind)
    return "/".join([first.kind, *sorted(kinds, reverse=True)]), size, days
