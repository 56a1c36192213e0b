"""Read one Chinese name from a given place: where it ends, and how much it looks like a name."""

import re

from data_prep.corpus.text.identifiers.chinese.cues import TITLE
from data_prep.corpus.text.identifiers.chinese.lexicon import (
    COMPOUND_SURNAMES,
    FREQUENT_SURNAMES,
    GIVEN,
    GRAMMAR,
    GRAMMAR_SURNAMES,
    IS_HAN,
    NO_NAME,
    NO_PERSON_AFTER,
    PLAIN_SURNAMES,
    USUAL_GIVEN,
    USUAL_SURNAMES,
    is_listed_person,
    surnames,
    word_before,
    word_length,
)
from tcrag_core.text.language import HAN

Place = tuple[int, int]

# The more its place speaks for a name, the fewer points of `likeness` the name needs.
BEFORE_DETAILS = 1
AS_A_FIELD = 2
BESIDE_A_ROLE = 3
ALONE = 4

_DOTTED = re.compile(f"[{HAN}]{{2,6}}(?:·[{HAN}]{{1,6}}){{1,3}}")
_STRETCHED = re.compile(
    f"[{HAN}] {{1,2}}(?![男女])[{HAN}](?: (?![男女])[{HAN}])?(?![{HAN}]| +[别龄族]| *:)"
)
_NICKNAME = re.compile(
    f"(?:[小阿](?![小平])|大(?=[伟军勇鹏刚强]))[{''.join(sorted(USUAL_GIVEN))}]"
    f"|(?![刚明小平])([{''.join(sorted(USUAL_GIVEN))}乐豆朵糖果妞甜苗欢安贝晴瑶童萌])\\1"
)
_ONLY_GIVEN = GIVEN - GRAMMAR


def surname_length(text: str, start: int) -> int:
    if text.startswith(COMPOUND_SURNAMES, start):
        return 2
    return int(text[start : start + 1] in surnames())


def given_name_end(text: str, start: int) -> int:
    """Where a given name of one or two characters ends: 王芳|青霉素, but 王建国|家属."""
    if not IS_HAN.match(text, start):
        return start
    second = start + 1
    if not IS_HAN.match(text, second) or TITLE.match(text, second):
        return second
    character = text[second]
    if not IS_HAN.match(text, second + 1) or TITLE.match(text, second + 1):
        is_in_name = character not in GRAMMAR or character in GIVEN
        is_in_name = is_in_name or text[start : second + 1] in ("亚男", "胜男", "大为")
        return second + 1 if is_in_name else second
    if character in GRAMMAR and character not in USUAL_GIVEN:
        return second
    word = word_length(text, second)
    if word == 0:
        return second + 1
    if character not in GIVEN or word > 2:
        return second
    # The character may end the name or begin a word. It ends the name if the rest still reads.
    if word_length(text, second + 1):
        is_in_name = character in USUAL_GIVEN or word_length(text, second + 2) == 0
    else:
        is_in_name = text[second + 1] in "的因于在是无有为已自来说行做患服今到给"
    return second + 1 if is_in_name else second


def unusual_name_end(text: str, start: int) -> int:
    """The end of a name with a dot, such as 阿依古丽·买买提, or with spaces, such as 王 芳."""
    dotted = _DOTTED.match(text, start)
    if dotted is None:
        stretched = _STRETCHED.match(text, start)
        return stretched.end() if stretched and surname_length(text, start) else start
    for place in range(text.rindex("·", start, dotted.end()) + 3, dotted.end()):
        if text[place] in "因于的在是诉今来入陪男女" or TITLE.match(text, place):
            return place
    return dotted.end()


def likeness(text: str, start: int, end: int) -> int:
    """Points for looking like a name. 王芳 has 4, 高翔 3, 白雪 2, and 高热 none."""
    length = surname_length(text, start)
    given = text[start + length : end]
    if not length or not given or TITLE.match(text, start + length):
        return 0
    word = word_length(text, start)
    is_part_of_more = word > end - start or NO_PERSON_AFTER.match(text, end)
    if is_part_of_more or NO_NAME.match(text, start):
        return 0
    # 1. The surname, and each character of the given name.
    surname_points = _surname_points(text[start : start + length], given)
    points = surname_points + sum(map(_given_points, given))
    if (
        len(given) == 2
        and given[0] == given[1]
        and GRAMMAR.isdisjoint(text[start:end])
        and given[0] not in "宝爸妈爷奶哥姐弟妹"
    ):
        return surname_points + 3
    # 2. A name that begins with a word of the dictionary is likely that word.
    if word > length:
        is_person = is_listed_person(text[start : start + word])
        if is_person and word > 2 and (surname_points > 1 or set(given) <= GIVEN):
            return max(points, 2 * surname_points - 1)
        goes_on = start + word < end and text[end - 1] in _ONLY_GIVEN
        if not goes_on:
            points -= 1 if is_person or text[end - 1] in USUAL_GIVEN else 3
    elif len(given) == 2 and set(given) <= _ONLY_GIVEN and not word_length(given, 0):
        points += 1
    # 3. So is a given name that is a word, as in 高水平, unless the surname is beyond doubt.
    if surname_points < 2 and word_length(given, 0) and not set(given) <= USUAL_GIVEN:
        points -= 3 if text[start] in "于曾常向左" and not is_listed_person(given) else 1
    # 4. A lone character after it may be the rest of a drug's name, as in 伏立康唑.
    if not is_free_after(text, end):
        points -= 1 if surname_points > 1 else 3
    return points


def is_spelt_as_a_name(text: str, start: int, end: int) -> bool:
    """The test where only a name fits. It passes words such as 江南, and rare surnames."""
    name = text[start:end]
    if not 1 < len(name) < 4 or name[0] not in surnames() or not set(name[1:]) <= GIVEN:
        return False
    is_grammar = name[0] in GRAMMAR and not (len(name) == 3 and set(name[1:]) <= _ONLY_GIVEN)
    if (
        is_grammar
        or name[1] in GRAMMAR
        or NO_NAME.match(text, start)
        or NO_PERSON_AFTER.match(text, end)
    ):
        return False
    return word_length(text, start) <= len(name) and not TITLE.search(name)


def needed_beside_a_role(text: str, start: int, end: int) -> int:
    """Characters that make no word, and stand free of what follows, are hardly anything else."""
    is_spelt = text[start] in PLAIN_SURNAMES or set(text[start + 1 : end]) <= GIVEN
    may_be_grammar = text[start] not in FREQUENT_SURNAMES and IS_HAN.match(text, end)
    is_free = word_length(text, start) != 2 and is_free_after(text, end)
    return AS_A_FIELD if is_spelt and is_free and not may_be_grammar else BESIDE_A_ROLE


def _surname_points(surname: str, given: str) -> int:
    if len(surname) == 2:
        return 3
    if surname in PLAIN_SURNAMES:
        return 2
    return int(surname in USUAL_SURNAMES or (surname in GRAMMAR_SURNAMES and len(given) == 2))


def _given_points(character: str) -> int:
    if character in USUAL_GIVEN:
        return 2
    return int(character in GIVEN) - int(character in GRAMMAR)


def nickname_end(text: str, start: int) -> int:
    """The end of a name such as 小芳 or 乐乐."""
    nickname = _NICKNAME.match(text, start)
    is_name = (
        nickname is not None and not NO_NAME.match(text, start) and word_length(text, start) <= 2
    )
    return start + 2 if is_name and is_free_after(text, start + 2) else start


def is_free_before(text: str, start: int) -> bool:
    """A drug's name falls into lone characters, so the 罗欣 of 派罗欣 does not stand free."""
    word = word_before(text, start)
    return word is not None and (
        len(word) != 1 or word in GRAMMAR or word in "爸妈哥姐弟妹子孙妻夫父母"
    )


def is_free_after(text: str, end: int) -> bool:
    return not IS_HAN.match(text, end) or text[end] in GRAMMAR or word_length(text, end) > 0
