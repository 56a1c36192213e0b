"""The spellings of clinical units, and their sizes by Pint. The text has to be `folded`."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pint import UnitRegistry

# For each kind: Pint's name of each unit, with its spellings. The first unit is the kind's base.
# Units that a clinician must not take for each other, such as mmHg and cmH2O, are of two kinds.
_MEASURED = {
    "mass": {
        "milligram": "mgs?|milligram(?:me)?s?|个?毫克",
        "microgram": "[μu]g|mcg|microg(?:ram(?:me)?s?)?|微克",
        "nanogram": "ng|nanograms?|纳克",
        "picogram": "pg",
        "gram": "g|gm|gram(?:me)?s?|克",
    },
    "weight": {"kilogram": "kgs?|kilo(?:gram)?s?|千克|公斤", "pound": "lbs?|pounds?|磅"},
    "volume": {
        "milliliter": "ml|cc|millilit(?:er|re)s?|个?毫升",
        "microliter": "[μu]l|mm3|微升",
        "deciliter": "dl|decilit(?:er|re)s?|分升",
        "liter": "l|lit(?:er|re)s?|升",
    },
    "substance": {
        "millimole": "mmol|millimoles?|毫摩尔",
        "micromole": "[μu]mol|micromoles?|微摩尔",
        "nanomole": "nmol",
        "picomole": "pmol",
        "mole": "mol",
    },
    "time": {
        "day": "days?|d|天|日|昼夜",
        "second": "seconds?|secs?|秒钟?",
        "minute": "minutes?|mins?|分钟",
        "quarter_hour": "刻钟",
        "hour": "hours?|hrs?|h|个?小时",
        "week": "weeks?|wks?|周(?!岁)|个?星期",
        "month": "months?|个?月",
        "quarter_year": "个?季度",
        "year": "years?|yrs?|周?岁|年",
    },
    "length": {"centimeter": "cm|厘米", "millimeter": "mm|毫米"},
    "pressure": {"mmHg": "mm ?hg|毫米汞柱", "kilopascal": "kpa"},
}
# These have one unit each.
_COUNTED = {
    "units": "i?u|(?:international )?units?|个?(?:国际)?单位",
    "milliunits": "mi?u",
    "equivalents": "meq|milliequivalents?",
    "pieces": "tablets?|capsules?|pills?|片|粒",
    "drops": "drops?|滴",
    "puffs": "puffs?|喷|揿",
    "percent": "%|per ?cent",
    "water column": "cm ?h2o|厘米水柱",
    "surface": r"(?:1\.73 ?)?m(?:\^?2|\(2\))|㎡|平方米|square met(?:er|re)s?",
    "celsius": "℃|° ?c|摄氏度",
    "fahrenheit": "° ?f",
    "energy": "kcal|千卡",
    "fold": "fold|倍",
}

_POWER_OF_TEN = r"[×x*] ?10\^?(?:[369]|12)(?= ?/)"  # Cells are counted so, as in 1.5×10⁹/L.


class Unit(NamedTuple):
    kind: str
    size: float  # This is in the base unit of the kind.


def _any_unit(spellings: list[str]) -> str:
    """No unit is followed by a letter. The longer ones come first, so mm Hg is not read as mm."""
    return rf"(?:(?:{'|'.join(spellings)})(?![a-z](?<=[a-z]{{2}})))"


_MEASURED_SPELLINGS = [each for units in _MEASURED.values() for each in units.values()]
_LONGER_SPELLINGS = [_POWER_OF_TEN, *_COUNTED.values(), _MEASURED["pressure"]["mmHg"], "mm3"]
UNIT = _any_unit([*_LONGER_SPELLINGS, *_MEASURED_SPELLINGS])
TIME_UNIT = _any_unit(list(_MEASURED["time"].values()))


@cache
def unit_of(spelling: str) -> Unit:
    if re.match(_POWER_OF_TEN, f"{spelling}/"):
        return Unit("cells", 10.0 ** int(spelling.partition("10")[2].lstrip("^")))
    for kind, pattern in _COUNTED.items():
        if re.fullmatch(pattern, spelling):
            return Unit(kind, 1.0)
    for kind, units in _MEASURED.items():
        base = next(iter(units))
        for name, pattern in units.items():
            if re.fullmatch(pattern, spelling):
                return Unit(kind, float(_registry().Quantity(1, name).to(base).magnitude))
    raise AssertionError(f"{spelling} does not match UNIT")


@cache
def _registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry  # It takes half a second, which only a checked figure needs.

    registry: UnitRegistry[Any] = UnitRegistry()
    registry.define("quarter_hour = 15 minute")
    registry.define("quarter_year = 3 month")
    return registry
