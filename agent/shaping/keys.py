"""What the key of a value says: `maxDoseMgPerKg` is the label `maximum dose` and the unit mg/kg."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.checking.quantities.units import TIME_UNIT, UNIT
from agent.checking.sentences import folded
from tcrag_core.text.language import HAN

# The words of `maxDoseMg` part here, while eGFR and mL stay whole.
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])")
_HUMPED_UNIT = re.compile(r"[Mm]m_?[Hh]g|[Cc]mH2O|[Mm]Eq|[Kk]Pa")
_CHINESE_UNIT = re.compile("(每?(?:毫克|微克|毫升|公斤|千克|小时|分钟))")
_WORD = re.compile(rf"\d+\.\d+|[{HAN}]+|[^\W_{HAN}]+|[/%]")
# These spell units too, but in a key they mean something else: `vitamin_d`, `second_dose`.
_NO_UNITS_ALONE = {"d", "u", "second", "unit", "day", "week", "month", "year", "单位", "日", "年"}
_COUNTED = {"times", "doses"}
_DURATIONS = {"duration", "time", "interval", "onset", "every", "over"}
_SPELLED_OUT = {"max": "maximum", "min": "minimum"}
_CUE = re.compile(r"(?:^|\bin |[(（,，]|单位[:：为是]?)([^(),.;（），。；]{1,40})", re.IGNORECASE)
# These say nothing of their value, so a claim reads better without them.
_GENERIC = {
    *("answer", "answers", "reply", "response", "result", "results", "output", "text", "content"),
    *("value", "values", "item", "items", "data", "message", "summary", "explanation", "reason"),
    *("reasons", "rationale", "reasoning", "note", "notes", "conclusion", "final answer"),
    *("答案", "回答", "结果", "结论", "内容", "说明", "解释", "理由", "备注", "值"),
}


class Measure(NamedTuple):
    label: str
    unit: str  # This is empty if the key names none.


def words_of(key: str) -> list[str]:
    if key.isupper() and "_" in key:
        key = key.lower()
    key = _HUMPED_UNIT.sub(lambda unit: f" {unit[0].replace('_', '').lower()} ", key)
    spaced = _CHINESE_UNIT.sub(r" \1 ", _HUMP.sub(" ", key))
    words = _WORD.findall(re.sub("每(?=公斤|千克|小时|分钟)", " per ", spaced))
    return ["per" if word == "/" else _lowered(word) for word in words]


def label_of(key: str) -> str:
    return _label(words_of(key))


def is_generic(key: str) -> bool:
    return " ".join(words_of(key)) in _GENERIC


def measure_of(key: str) -> Measure:
    """For a number. The unit may stand anywhere: `dose_per_day_mg` is a dose in mg/day."""
    words = words_of(key)
    first = _numerator(words)
    if first is None:
        return Measure(_label(words), "")
    unit = [words[first]]
    taken = {first}
    if words[first - 1 : first] == ["in"]:
        taken.add(first - 1)
    for index, word in enumerate(words):
        if index == 0 or index in taken or not _is_unit(word):
            continue
        follows_per = words[index - 1] == "per"
        # `ml_min` is a rate, but `dose_mg_min` is the least dose.
        is_a_minimum = word == "min" and words[index - 1] in ("mg", "g", "mcg", "ug")
        follows_a_unit = index - 1 in taken and index > first and not is_a_minimum
        if follows_per or follows_a_unit:
            unit.append(word)
            taken |= {index - 1, index}
    label = _label([word for index, word in enumerate(words) if index not in taken])
    return Measure(label, (" per " if unit[0] in _COUNTED else "/").join(unit))


def unit_described(description: str) -> str:
    """The unit in `The dose, in mg/kg`, `Dose (mg)` or `单位：毫克`."""
    for cue in _CUE.finditer(description[:1000]):
        phrase = re.split(r"\bin |单位[:：为是]?", cue[1], flags=re.IGNORECASE)[-1]
        words = words_of(phrase)
        if words and _is_unit(words[0]) and measure_of(phrase).unit:
            return measure_of(phrase).unit
    return ""


def _numerator(words: Sequence[str]) -> int | None:
    """A time is the unit only if nothing else is: `first_24_hours_ml` is in ml."""
    times = []
    for index, word in enumerate(words):
        if words[index - 1 : index] == ["per"] or word in _NO_UNITS_ALONE:
            continue
        if word in _COUNTED and words[index + 1 : index + 2] == ["per"]:
            return index
        if is_a_time(word):
            follows_a_number = index > 0 and words[index - 1].isdigit()
            is_a_minimum = word == "min" and _DURATIONS.isdisjoint(words)
            if not follows_a_number and not is_a_minimum:
                times.append(index)
        elif _is_unit(word):
            return index
    return times[-1] if times else None


def is_a_time(unit: str) -> bool:
    return bool(re.fullmatch(TIME_UNIT, folded(unit)))


def _is_unit(word: str) -> bool:
    return bool(re.fullmatch(UNIT, folded(word)))


def _lowered(word: str) -> str:
    """Only a capital that opens a word goes, so `eGFR`, `INR` and the D of a vitamin stay."""
    return word.lower() if word.istitle() and len(word) > 1 else word


def _label(words: Sequence[str]) -> str:
    label = " ".join(_SPELLED_OUT.get(word, word) for word in words)
    return "" if label in _GENERIC else label
