"""Chinese names that follow a label such as 姓名, or a role such as 患者 or 女儿."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.chinese import cues
from data_prep.corpus.text.identifiers.chinese.lexicon import (
    FOREIGN_SOUNDS,
    FREQUENT_SURNAMES,
    GIVEN,
    GRAMMAR,
    IS_HAN,
    NO_NAME,
    PLAIN_SURNAMES,
    USUAL_GIVEN,
    is_a_noun,
    is_listed_person,
    word_length,
)
from data_prep.corpus.text.identifiers.chinese.reading import (
    AS_A_FIELD,
    BEFORE_DETAILS,
    Place,
    given_name_end,
    is_free_after,
    is_spelt_as_a_name,
    likeness,
    needed_beside_a_role,
    nickname_end,
    surname_length,
    unusual_name_end,
)
from data_prep.corpus.text.identifiers.chinese.remedies import is_a_remedy, is_dosed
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


def _roles(text: str) -> Iterator[re.Match[str]]:
    """Roles may overlap, as 其母 and 母亲 do in 其母亲."""
    role = cues.ROLE.search(text)
    while role:
        yield role
        role = cues.ROLE.search(text, role.start() + 1)


def names_after_roles(text: str) -> Iterator[Place]:
    done = 0
    for role in _roles(text):
        start = role.end()
        if start < done:
            continue
        is_field = role["field"] is not None
        end = _end_after_role(text, start, is_field)
        if end == start and is_field and not cues.SPEAKER.match(role[0]):
            end = _end_in_a_form(text, role)
        if end == start and not cues.SPEAKER.match(role[0]):
            end = _end_of_a_word_as_a_name(text, role)
        if end == start:
            end = max(nickname_end(text, start), _end_of_a_given_name(text, role))
        # More names may follow, as in 助手：吴敏、冯磊.
        while end > start:
            is_speech = cues.SPEAKER.match(role[0]) is not None
            if is_dosed(text, end) or (is_speech and is_a_remedy(text, start, end)):
                break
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
    # Some people type a dot for a comma.
    is_a_sentence = (
        "·" in text[start:end]
        and FOREIGN_SOUNDS.isdisjoint(text[start:end])
        and word_length(text, start) > 2
    )
    if end > start and (is_field or "·" in text[start:end]) and not is_a_sentence:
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


def _end_of_a_word_as_a_name(text: str, role: re.Match[str]) -> int:
    """甘霖 of `丈夫甘霖，` is a name. 文静 of `女儿文静，` is no noun, and describes her."""
    start = role.end()
    is_signature = cues.SIGNER.search(role[0]) is not None
    for end in (start + 3, start + 2):
        is_whole = not IS_HAN.match(text, end) or cues.VERB.match(text, end) is not None
        if is_signature and text[start : start + 1] in FREQUENT_SURNAMES:
            ends_here = end == given_name_end(text, start + 1) and is_free_after(text, end)
            is_whole = is_whole or ends_here
        may_be_name = is_signature or is_a_noun(text[start:end])
        if end <= len(text) and is_whole and is_spelt_as_a_name(text, start, end) and may_be_name:
            return end
    return start


def _end_of_a_given_name(text: str, role: re.Match[str]) -> int:
    """A relative may be called by a given name alone, as in 女儿欣怡."""
    start = role.end()
    name = text[start : start + 2]
    is_spelt = len(name) == 2 and set(name) <= USUAL_GIVEN and not cues.SPEAKER.match(role[0])
    if not is_spelt or word_length(text, start + 1):
        return start
    is_no_word = word_length(text, start) == 0 or is_listed_person(name)
    is_name = is_no_word and is_free_after(text, start + 2)
    return start + 2 if is_name and not is_a_remedy(text, start, start + 2) else start


def _end_in_a_form(text: str, role: re.Match[str]) -> int:
    """In a form's field, even a word such as 雷鸣 is a name, if it is spelt as one."""
    start = role.end()
    value = _WHOLE_VALUE.match(text, start)
    if value is None or NO_NAME.match(value[0]) or not surname_length(text, start):
        return start
    if cues.TITLE.search(value[0]):
        return start
    is_spelt = set(value[0][1:]) <= GIVEN or text[start] in PLAIN_SURNAMES
    # A field for a member of staff holds a name, unless it holds a word.
    is_signed = (
        cues.STAFF_FIELD.search(role[0])
        and not word_length(text, start)
        and text[start] not in GRAMMAR
    )
    return value.end() if len(value[0]) < 4 and (is_spelt or is_signed) else start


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
