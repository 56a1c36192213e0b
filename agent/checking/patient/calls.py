"""A tool's passage, `name(arguments): result`. The arguments are only the model's words.

So each number among them has to stand somewhere else. Zero and options such as `limit` are exempt.
A result that is a bare number is named by the tool's name and description.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.checking.patient.records import record_sentences, words_of_a_key
from agent.checking.patient.wording import keys
from agent.checking.quantities.quantity import close
from agent.checking.texts import Sentence, all_quantities, sentences_of
from agent.result import Citation

_READS_A_RECORD = re.compile(
    r"chart|record|allerg|\b(?:ehr|emr|meds|medications|orders|labs?|vitals|history|notes)\b"
    r"|病历|医嘱|过敏|^(?!.*(?:dos|calc|剂量)).*(?:patient|患者|病人)"
)
_CLEARANCES = {"egfr": "eGFR", "crcl": "CrCl"}
_ONE_VALUE = re.compile(r"-?\d[^\s]*(?: \S+){0,3}")
_WHAT_IT_GIVES = re.compile(
    r"(?:.*?(?:计算|估算|返回)|(?:calculate|compute|estimate|return|get)s? )?"
    r"(.{0,60}?)(?: (?:from|for|by|given|using|based|with|of|in)\b|[.,;(。，（\n]|$)",
    re.IGNORECASE,
)
_DOSE_UNIT = re.compile(
    r"(?:\bin |单位[为是：:]?|[(（])(mg|mcg|micrograms|g|mL|units|毫克)(?![a-z/])"
)
# These arguments say how much to return, and are no facts.
_OPTIONS = re.compile(r"(?:top_?)?k|n|limit|offset|page\w*|max\w*|count|digits|decimals|precision")
_NAMES_THE_SEX = re.compile(r"\w*(?:sex|gender|性别)", re.IGNORECASE)
_SEXES = {
    "female": re.compile(r"(?i:\b(?:female|woman|girl|lady|she|her)\b)|^F$|\d ?F\b|[女她]"),
    "male": re.compile(r"(?i:\b(?:male|man|boy|he|his|him)\b)|^M$|\d ?M\b|男"),
}
_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,20})?")
_WRITTEN_NUMBER = re.compile(r"(-?\d{1,15}(?:\.\d{1,20})?)(?: ?[^\d\s-]\S{0,12})?")


def reads_a_record(passage: Citation) -> bool:
    """Whether the tool's name says that it returns what is charted, as `get_medications` does."""
    return bool(_READS_A_RECORD.search(words_of_a_key(passage.source).lower()))


def result_of(passage: Citation) -> str:
    call = f"{passage.source}({passage.metadata.get('arguments', '')}):"
    return passage.text.removeprefix(call).strip()


def is_one_value(passage: Citation) -> bool:
    return bool(_ONE_VALUE.fullmatch(result_of(passage)))


def result_sentences(passage: Citation) -> list[Sentence]:
    """A bare number is named by the tool's name and description: `40.0` reads `egfr: 40.0`."""
    result = result_of(passage)
    name = words_of_a_key(passage.source)
    if not is_one_value(passage):
        has_its_own_labels = result.startswith("{") and not re.search('"(?:value|result)"', result)
        needs_a_label = "allerg" in name.lower() or (result[:1] in "[{" and not has_its_own_labels)
        return record_sentences(passage, result, name if needs_a_label else "")

    description = passage.metadata.get("description", "")
    gives = _WHAT_IT_GIVES.match(description)
    if gives and gives[1] and gives[1].lower() != name.lower():
        name = f"{name} {gives[1]}"
    named = keys(name)
    if named & _CLEARANCES.keys() and not re.search("dos|剂量", name.lower()):
        name = _CLEARANCES[min(named & _CLEARANCES.keys())]
    units = set(_DOSE_UNIT.findall(description))
    is_a_bare_dose = re.search("dos|剂量", name.lower()) and _NUMBER.fullmatch(result)
    if is_a_bare_dose and len(units) == 1:
        result = f"{result} {units.pop()}"
    sentences = record_sentences(passage, result, name)
    return [replace(sentence, written=passage.text) for sentence in sentences]


def unfounded_arguments(passages: Sequence[Citation], asked: str) -> dict[int, str]:
    """For each call with a number that stands nowhere else, that argument as `name = number`.

    A sex counts too, if the question and the context give only the other one.
    A number may come from `asked`, from any passage that is no call, or from an earlier result.
    """
    calls = [passage for passage in passages if passage.origin == "tool"]
    if not calls:
        return {}
    texts = [passage.text for passage in passages if passage.origin != "tool"]
    known = _numbers_in("\n".join([asked, *texts]))
    charted = [each.text for each in passages if each.origin in ("context", "instructions")]
    sexes = _sexes_in("\n".join([asked, *charted]))
    unfounded = {}
    for call in sorted(calls, key=lambda passage: passage.number):
        for name, number in _numeric_arguments(call):
            if not any(close(abs(number), each) for each in known):
                unfounded[call.number] = f"{name} = {number:g}"
        for name, value in _arguments(call):
            given = _sexes_in(str(value).title()) if _NAMES_THE_SEX.fullmatch(name) else set()
            if given and sexes and not given & sexes:
                unfounded[call.number] = f"{name} = {value}"
        if call.number not in unfounded:
            computed = _numbers_in(result_of(call))
            known |= {round(each, digits) for each in computed for digits in (0, 1, 2, 15)}
    return unfounded


def _numbers_in(text: str) -> set[float]:
    """As written, in digits or in words, and in the units that a calculator is likely to want."""
    numbers = {0.0, *map(float, _NUMBER.findall(text))}
    for quantity in all_quantities(sentences_of(text)):
        numbers |= {abs(each) for each in (*quantity.written, quantity.low, quantity.high)}
        if quantity.kind in ("length", "percent"):
            numbers.add(quantity.low / 100)
        if quantity.kind == "weight":
            numbers |= {round(quantity.low), round(quantity.low, 1)}
        if quantity.trait == "age":
            years = quantity.low / 365.25
            numbers |= {years, years * 12}
    numbers |= {float(metres) * 100 for metres in re.findall(r"\b(\d\.\d\d?) ?(?:m\b|米)", text)}
    return numbers


def _sexes_in(text: str) -> set[str]:
    return {sex for sex, pattern in _SEXES.items() if pattern.search(text)}


def _numeric_arguments(call: Citation) -> Iterator[tuple[str, float]]:
    for name, value in _arguments(call):
        written = _WRITTEN_NUMBER.fullmatch(str(value))
        if written and not _OPTIONS.fullmatch(name):
            yield name, float(written[1])


def _arguments(call: Citation) -> Iterator[tuple[str, object]]:
    """Each plain value, under the nearest key."""
    try:
        waiting = [("", json.loads(call.metadata.get("arguments", "{}")))]
    except (ValueError, RecursionError):
        return
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += [(name, item) for item in value]
        else:
            yield name, value
