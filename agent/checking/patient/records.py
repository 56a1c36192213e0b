"""Read a chart into sentences. It may be prose, terse lines under headings, a table or JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from agent.checking.tables import with_rows_as_sentences
from agent.checking.texts import Sentence
from agent.result import Citation
from tcrag_core.text.sentences import sentence_stretches

SECTION = (
    r"(?:(?:drug |known )?allerg(?:y|ies)|adverse reactions|(?:current |home )?med(?:ication)?s?"
    r"|drugs|rx|orders|labs?|results|vitals|problems|diagnos[ie]s|(?:\w+ )?history|pmh|plan|notes?"
    r"|(?:药物)?过敏史?|(?:目前|当前)?用药|医嘱|检[验查]|诊断|既往史|现病史|家族史)"
)
_HEADING = re.compile(rf"#+ .{{1,60}}|[^:：]{{1,40}}[:：]|{SECTION}", re.IGNORECASE)
_OPENS_A_SECTION = re.compile(rf"{SECTION} ?[:：]", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•·] |\d{1,2}[.)] |\d{1,2}、)")
_WRAPPED = re.compile(r"(?<=[^\n]{60}[a-z,])\n(?=[a-z][^:\n]{0,200}(?:\n|$))")
_JSON_IN_A_LINE = re.compile(r'(?:(?P<label>[^:{"]{1,40}): ?)?(?P<json>\[?\{".*\}\]?)')
_SHORTHAND = {
    r"(?:^|(?<=, ))(\d\d?) ?([FM])\b(?! ?(?i:cath|foley|tube|drain))": r"\1 years old \2",
    r"(?i)\b(\d{1,3})[ -]?(?:y/?o|y\.o\.)([FM]\b|\b|(?= ))": r"\1 years old \2",
    r"(?i)(\bage|年龄) ?[:：=] ?": r"\1 ",
    r"\bNKD?A\b": "no known drug allergies",
    r"(\d\.\d{10})\d+": r"\1",  # A float may have more digits than a figure is read with.
    # A unit may stand with its label, as in `Weight (kg): 18`. A formula's name is left out.
    r"(?i)\b(weight|wt|height) \((kg|lbs?|cm)\):? ([\d.]*\d)": r"\1: \3 \2",
    r"(?i)(gfr|crcl) ?[(（][^()（）]{1,30}[)）]": r"\1",
}
_UNIT_OF_A_KEY = re.compile(r"(.+?) (?:in )?(kg|lbs?|cm|mg|mcg|g|ml|units|years|months|days|m2)")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
# These keys add nothing to their values: `{"name": "eGFR", "value": 20}` reads as `eGFR 20`.
_PLAIN_KEYS = ("name", "drug", "substance", "value", "result", "dose", "unit", "units", "frequency")
_OPENS_AN_OBJECT = re.compile(r'\{\s{0,80}"')
_MOST_OBJECTS = 200  # Any further ones are read as lines of text.
_DEEPEST = 32


def record_sentences(passage: Citation, text: str, label: str = "") -> list[Sentence]:
    """`text` is what the passage records. A `label` is put before each value that has none."""
    sentences: list[Sentence] = []
    for heading, line in _lines(text, label):
        for stretch in sentence_stretches(line):
            written = stretch.of(line)
            spelled = _spelled_out(f"{heading}: {written}" if heading else written)
            # Each sentence stands for its passage, so that no model reads a long chart whole.
            own = replace(passage, text=spelled)
            whole = Sentence(spelled, passage=own)
            sentences.append(Sentence(spelled, passage=own, whole=whole, written=written))
    return sentences


def words_of_a_key(key: str) -> str:
    """`weight_kg` and `weightKg` give `weight kg` and `weight Kg`."""
    return _CAMEL_CASE.sub(" ", key).replace("_", " ").strip()


def _lines(text: str, label: str) -> Iterator[tuple[str, str]]:
    """Each line, with the heading that it stands under."""
    if _is_json(text):
        yield from (("", line) for line in _lines_of_json(json.loads(text), label, depth=0))
    else:
        yield from _lines_of_text(text, label)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _lines_of_text(text: str, label: str) -> Iterator[tuple[str, str]]:
    heading = label
    is_under_way = False
    for line in with_rows_as_sentences(
        _WRAPPED.sub(" ", _with_json_in_one_line(text))
    ).splitlines():
        line = " ".join(line.replace("**", "").split())
        item = _BULLET.sub("", line)
        embedded = _JSON_IN_A_LINE.fullmatch(line)
        if not line:
            if is_under_way:
                heading = label
        elif _HEADING.fullmatch(line):
            heading = item.strip("#:： ")
            is_under_way = False
        elif embedded and _is_json(embedded["json"]):
            yield from _lines(embedded["json"], embedded["label"] or heading)
        else:
            if _OPENS_A_SECTION.match(line):
                heading = ""
            is_under_way = True
            yield heading, item


def _with_json_in_one_line(text: str) -> str:
    """For an indented object in the midst of other text."""
    pieces = []
    done = 0
    for opening in islice(_OPENS_AN_OBJECT.finditer(text), _MOST_OBJECTS):
        start = opening.start()
        if start < done:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
            pieces += [text[done:start], json.dumps(value, ensure_ascii=False), "\n"]
        except (ValueError, RecursionError):
            continue
        done = end
    return "".join([*pieces, text[done:]])


def _lines_of_json(value: object, label: str, depth: int) -> Iterator[str]:
    if depth > _DEEPEST or not value or not isinstance(value, dict | list):
        yield _field(label, value)
    elif isinstance(value, list):
        for item in value:
            yield from _lines_of_json(item, label, depth + 1)
    elif any(key.lower() in _PLAIN_KEYS for key in value) and _is_flat(value):
        yield _one_thing(label, value)
    else:
        for key, item in value.items():
            own_label = f"{label}: {words_of_a_key(key)}" if label else words_of_a_key(key)
            yield from _lines_of_json(item, own_label, depth + 1)


def _is_flat(fields: dict[str, object]) -> bool:
    return not any(isinstance(item, dict | list) for item in fields.values())


def _one_thing(label: str, fields: dict[str, object]) -> str:
    """Such as one order, whose drug, dose and frequency have to stay in one sentence."""
    line = f"{label}:" if label else ""
    for key, item in fields.items():
        if key.lower() in _PLAIN_KEYS:
            line += f" {item}"
        else:
            pause = " " if line.endswith(":") or not line else ", "
            line += pause + _field(words_of_a_key(key), item)
    return line.strip()


def _field(label: str, value: object) -> str:
    if isinstance(value, bool):
        return f"{label}: {'yes' if value else 'no'}"
    if value is None:
        return f"{label}: not recorded"
    if isinstance(value, dict | list):
        return f"{label}: {'…' if value else 'none'}"
    with_a_unit = _UNIT_OF_A_KEY.fullmatch(label.lower())
    if with_a_unit and isinstance(value, int | float):
        return f"{with_a_unit[1]}: {value} {with_a_unit[2]}"
    return f"{label}: {value}" if label else str(value)


def _spelled_out(text: str) -> str:
    for shorthand, in_full in _SHORTHAND.items():
        text = re.sub(shorthand, in_full, text)
    return text
