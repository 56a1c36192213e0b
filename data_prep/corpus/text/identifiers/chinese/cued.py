"""Chinese names that follow a label such as 姓名, or a role such as 患者 or 女儿."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.chinese import cues
from data_prep.corpus.text.identifiers.chinese.lexicon import (
    FOREIGN_SOUNDS,
    GIVEN,
    GRAMMAR,
    IS_HAN,
    NO_NAME,
    is_listed_person,
    word_length,
)
from data_prep.corpus.text.identifiers.chinese.reading import (
    AS_A_FIELD,
    BEFORE_DETAILS,
    Place,
    given_name_end,
    likeness,
    needed_beside_a_role,
    nickname_end,
    surname_length,
    unusual_name_end,
)
from data_prep.corpus.text.identifiers.english.reading import read_name
from tcrag_core.text.language import HAN

_VALUE = re.compile(
    f"(?!不详|未知|无名|匿名|保密|[及与或等的])(?:(?!{cues.NEXT_FIELD})[{HAN}]){{2,7}}"
)
_WHOLE_VALUE = re.compile(f"[{HAN}]{{2,7}}(?![{HAN}])")


def labelled_names(text: str) -> Iterator[Place]:
    for label in cues.LABEL.finditer(text):
        end = _end_after_label(text, label)
        if end > label.end():
            yield label.end(), end


def _end_after_label(text: str, label: re.Match[str]) -> int:
    start = label.end()
    is_field = label["field"] is not None
    end = unusual_name_end(text, start)
    if end > start:
        return end
    value = _VALUE.match(text, start)
    if value is None:
        latin = read_name(text, start) if is_field else []
        return latin[-1].end if latin else start
    if label["nickname"]:
        return given_name_end(text, start)
    if not is_field and not cues.DETAILS.match(text, value.end()):
        return _end_after_role(text, start, is_field=True)
    # A Tibetan or a Mongolian name has no surname, and is longer.
    length = surname_length(text, start)
    rest = value[0][2:]
    ends_in_a_word = word_length(rest, 0) > 0 and not is_listed_person(rest)
    runs_on = len(rest) > 2 or ends_in_a_word
    return given_name_end(text, start + length) if length and runs_on else value.end()


def names_after_roles(text: str) -> Iterator[Place]:
    done = 0
    for role in cues.ROLE.finditer(text):
        start = role.end()
        if start < done:
            continue
        is_field = role["field"] is not None
        end = _end_after_role(text, start, is_field)
        if end == start and is_field and not cues.SPEAKER.match(role[0]):
            end = _end_in_a_form(text, start)
        if end == start:
            end = nickname_end(text, start)
        # More names may follow, as in 助手：吴敏、冯磊.
        while end > start:
            yield start, end
            done = end
            joint = cues.NEXT_IN_A_LIST.match(text, end)
            if joint is None:
                break
            start = joint.end()
            end = _end_after_role(text, start, is_field=joint[0].endswith(("、", "/")))


def _end_after_role(text: str, start: int, is_field: bool) -> int:
    """Where the name at `start` ends. With no name there, it is `start`."""
    end = unusual_name_end(text, start)
    if end > start and (is_field or "·" in text[start:end]):
        return end
    length = surname_length(text, start)
    if length == 0:
        return _end_without_a_surname(text, start)
    end = given_name_end(text, start + length)
    needed = needed_beside_a_role(text, start, end)
    if cues.DETAILS.match(text, end):
        needed = BEFORE_DETAILS
    elif is_field and not IS_HAN.match(text, end):
        needed = AS_A_FIELD
    return end if likeness(text, start, end) >= needed else start


def _end_in_a_form(text: str, start: int) -> int:
    """In a form's field, even a word such as 雷鸣 is a name, if it is spelt as one."""
    value = _WHOLE_VALUE.match(text, start)
    if value is None or NO_NAME.match(value[0]) or not surname_length(text, start):
        return start
    return value.end() if len(value[0]) < 4 and set(value[0][1:]) <= GIVEN else start


def _end_without_a_surname(text: str, start: int) -> int:
    """扎西多吉 of `患者扎西多吉，男` is a name, and 老年 of `患者老年，男` is not."""
    value = _WHOLE_VALUE.match(text, start)
    if value is None or text[start] in GRAMMAR or value[0].endswith(("族", "男", "女", "性")):
        return start
    details = cues.DETAILS.match(text, value.end())
    if details is None or not details[0].endswith(("族", "男", "女", "性")):
        return start
    word = text[start : start + word_length(text, start)]
    is_foreign = FOREIGN_SOUNDS.issuperset(value[0][:2])
    return value.end() if not word or is_foreign or is_listed_person(word) else start
