"""Chinese names: after a label or a role, before a title, by their spelling, and when repeated."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.chinese_lexicon import (
    COMPOUND_SURNAMES,
    GIVEN,
    GRAMMAR,
    GRAMMAR_SURNAMES,
    IS_HAN,
    NO_NAME,
    NO_PERSON_AFTER,
    PLAIN_SURNAMES,
    USUAL_SURNAMES,
    is_listed_person,
    word_before,
    word_length,
)
from data_prep.corpus.text.identifiers.chinese_reading import (
    STAFF,
    TITLE,
    given_name_end,
    is_free_after,
    is_free_before,
    likeness,
    nickname_end,
    surname_length,
    unusual_name_end,
)
from data_prep.corpus.text.identifiers.english_reading import read_name
from data_prep.corpus.text.identifiers.spans import COLON, Note, Span, one_of
from tcrag_core.text.language import HAN

Place = tuple[int, int]

# The more its place speaks for a name, the fewer points of `likeness` the name needs.
_BEFORE_DETAILS = 1
_AS_A_FIELD = 2
_BESIDE_A_ROLE = 3
_ALONE = 4

_FREQUENT_SURNAMES = PLAIN_SURNAMES | USUAL_SURNAMES
_RELATIVES = """家属 父亲 母亲 爸爸 妈妈 我爸 我妈 儿子 女儿 妻子 丈夫 配偶 爱人 老伴 老公 老婆
    哥哥 姐姐 弟弟 妹妹 爷爷 奶奶 外公 外婆 姥姥 姥爷 孙子 孙女 外孙 外孙女 儿媳 女婿 侄子 侄女
    外甥 叔叔 舅舅 姑姑 婆婆 公公 岳父 岳母 长子 次子 长女 次女 其子 其女 其妻 其夫 其父 其母 其兄
    其孙 其弟 其姐 其妹 之子 之女 朋友 男友 女友 同事 同学 室友 邻居 孩子 宝宝 保姆"""
_ROLES = """患者 病人 患儿 产妇 孕妇 伤者 死者 联系人 监护人 委托人 代理人 陪护 陪护人 陪同人
    陈述者 供史者 记录者 记录人 记录 报告人 报告者 审核 审核者 审核人 检验者 检查者 操作者 核对
    核对者 核对人 复核 执行 执行者 执行人 开立 术者 主刀 助手 一助 二助 一助手 二助手 麻醉 主持人 签名 签字 受检者 就诊人
    申请人 收件人 随访人 人员 交班 接班 交班人 接班人 送检者 调配 发药 见证人 本人 经治 主治 实习生
    规培生 我是 名字 床 叫 联系 通知 告知"""
_LABEL = re.compile(
    rf"姓 {{0,6}}名(?:(?P<field>{COLON})|[是叫为 ]{{0,3}})|(?P<nickname>[小乳]名[:叫是]{{0,2}})"
)
_ROLE = re.compile(
    rf"{one_of(f'{_RELATIVES} {STAFF} {_ROLES}')}(?:\([{HAN}]{{1,4}}\))?"
    rf"(?:(?P<field>{COLON}|[叫/(])|[是为, ]?)"
)
_DETAILS = re.compile(
    rf"[ ,(、]{{0,2}}(?:[男女](?:性|(?![{HAN}]))|(?:今年)?\d{{1,3}} ?岁|性别|住院号|身份证|[{HAN}]{{1,3}}族)"
    rf"| ?\((?:患者|系)?{one_of(f'{_RELATIVES} {STAFF} 本人 父子 母子 父女 母女 夫妻')}\)"
)
_BEFORE_A_SEX = re.compile(
    f"[{HAN}]{{2,7}}(?=[ ,(]{{1,2}}(?:[男女]性?(?![{HAN}])|[{HAN}]{{1,3}}族))"
)
_ACTS = re.compile(
    one_of("""自述 自诉 主诉 诉 表示 陪同 陪护 签字 来院 来诊 入院 出院 复诊 今年 今日 今晨 查房 记录
    您好 你好 本人 目前 既往 术后 因 核对 复核 执行""")
    + f"|的{one_of(_RELATIVES)}"
)
_SPEAKER = re.compile("(?:患者|医生|病人|家属|大夫):")
_SIGNATURE = re.compile(f"[{HAN}]{{2,6}}(?![{HAN}])")
_SOUNDS = frozenset("阿巴尔斯特哈古丽买提木扎西卓玛次仁旦增格桑尼达瓦多吉艾努热依娜乌其拉布图洛")
_DETAILS_CUE = re.compile(r"[ ,、](?:[男女]|\d{1,3} ?岁)|\(")
_NEXT_FIELD = (
    f"性别|年龄|民族|职业|科室|床号|住院|病历|门诊|电话|手机|出生|身份|婚|[男女](?![{HAN}])"
)
_VALUE = re.compile(f"(?!不详|未知|无名|匿名|保密|[及与或等的])(?:(?!{_NEXT_FIELD})[{HAN}]){{2,7}}")
_SURNAME_ALONE = re.compile(
    f"[老小]([{''.join(sorted(PLAIN_SURNAMES - {'梁'}))}周])|[我他她贵]姓(.)"
)
_NEXT_IN_LIST = re.compile(rf"(?:{TITLE.pattern}){{0,2}}(?:[、/和与及,]| {{1,2}})")
_SPELLING = re.compile(
    "[{plain}](?=[{given}])|[{usual}](?=[{given}](?:[{given}]|(?<=:..)))|(?:{compound})(?=[{given}])".format(
        plain="".join(sorted(PLAIN_SURNAMES)),
        usual="".join(sorted(USUAL_SURNAMES | GRAMMAR_SURNAMES)),
        given="".join(sorted(GIVEN)),
        compound="|".join(COMPOUND_SURNAMES),
    )
)


def chinese_names(note: Note) -> list[Span]:
    text = note.text
    places = list(_labelled(text))
    if note.is_about_patients:
        places += _after_roles(text)
        places += _before_titles(text)
        places += _before_details(text)
        places += _before_verbs(text)
        places += _spelt(text)
    if places:
        places += _mentions(text, places)
    return [Span(start, end, "NAME") for start, end in places]


def _labelled(text: str) -> Iterator[Place]:
    for label in _LABEL.finditer(text):
        end = _end_after_label(text, label)
        if end > label.end():
            yield label.end(), end


def _end_after_label(text: str, label: re.Match[str]) -> int:
    start = label.end()
    is_field = label["field"] is not None
    value = _VALUE.match(text, start)
    end = unusual_name_end(text, start)
    if end > start:
        return end
    if value is None:
        latin = read_name(text, start) if is_field else []
        return latin[-1].end if latin else start
    if label["nickname"]:
        return given_name_end(text, start)
    if not is_field and not _DETAILS.match(text, value.end()):
        return _end_after_role(text, start, is_field=True)
    # A Tibetan or a Mongolian name has no surname, and is longer.
    length = surname_length(text, start)
    rest = value[0][2:]
    is_whole = len(rest) < 2 or (
        len(rest) == 2 and (not word_length(rest, 0) or is_listed_person(rest))
    )
    return value.end() if length == 0 or is_whole else given_name_end(text, start + length)


def _after_roles(text: str) -> Iterator[Place]:
    done = 0
    for role in _ROLE.finditer(text):
        start = role.end()
        if start < done:
            continue
        end = _end_after_role(
            text, start, is_field=role["field"] is not None or role[0] in ("叫", "我是")
        )
        if end == start:
            end = _end_if_unlikely(text, role)
        while end > start:
            yield start, end
            done = end
            joint = _NEXT_IN_LIST.match(text, end)
            start = joint.end() if joint else end
            end = _end_after_role(text, start, is_field=joint[0][-1] in "、/") if joint else end


def _end_if_unlikely(text: str, role: re.Match[str]) -> int:
    """A nickname, or in a form's field a name that is also a word, such as 雷鸣."""
    start = role.end()
    value = _SIGNATURE.match(text, start)
    if value and role["field"] and not _SPEAKER.match(role[0]) and not NO_NAME.match(value[0]):
        is_spelt = surname_length(text, start) and set(value[0][1:]) <= GIVEN
        if is_spelt or (len(value[0]) > 3 and is_listed_person(value[0]) and "师" in role[0]):
            return value.end()
    return nickname_end(text, start) if role[0][0] != "床" else start


def _end_after_role(text: str, start: int, is_field: bool) -> int:
    """Where the name at `start` ends. With no name there, it is `start`."""
    end = unusual_name_end(text, start)
    if end > start and (is_field or "·" in text[start:end]):
        return end
    length = surname_length(text, start)
    if length == 0:
        return _end_without_a_surname(text, start)
    end = given_name_end(text, start + length)
    needed = _needed_beside_a_role(text, start, end)
    if _DETAILS.match(text, end):
        needed = _BEFORE_DETAILS
    elif is_field and not IS_HAN.match(text, end):
        needed = _AS_A_FIELD
    return end if likeness(text, start, end) >= needed else start


def _end_without_a_surname(text: str, start: int) -> int:
    """扎西多吉 of `患者扎西多吉，男` is a name, and 老年 of `患者老年，男` is not."""
    value = _BEFORE_A_SEX.match(text, start)
    if value is None or text[start] in GRAMMAR or value[0].endswith("族"):
        return start
    word = text[start : start + word_length(text, start)]
    is_foreign = _SOUNDS.issuperset(value[0][:2])
    return value.end() if not word or is_foreign or is_listed_person(word) else start


def _needed_beside_a_role(text: str, start: int, end: int) -> int:
    """Characters that make no word, and stand free of what follows, are hardly anything else."""
    is_spelt = text[start] in PLAIN_SURNAMES or set(text[start + 1 : end]) <= GIVEN
    may_be_grammar = text[start] not in _FREQUENT_SURNAMES and IS_HAN.match(text, end)
    is_free = word_length(text, start) != 2 and is_free_after(text, end)
    return _AS_A_FIELD if is_spelt and is_free and not may_be_grammar else _BESIDE_A_ROLE


def _starts_of_names(text: str, end: int) -> Iterator[int]:
    """The surnames from which a name may reach to `end`, the farthest first."""
    for start in range(max(0, end - 4), end):
        length = surname_length(text, start)
        is_in_reach = length > 0 and 0 <= end - start - length <= 2
        is_grammar = length == 1 and text[start] in GRAMMAR and text[start] not in GRAMMAR_SURNAMES
        is_han = is_in_reach and not is_grammar and all(map(IS_HAN.match, text[start:end]))
        if is_han and word_before(text, start) is not None:
            yield start


def _before_titles(text: str) -> Iterator[Place]:
    for title in TITLE.finditer(text):
        end = title.start()
        for start in _starts_of_names(text, end):
            surname = text[start : start + surname_length(text, start)]
            if start + len(surname) < end:
                is_name = likeness(text, start, end) >= _needed_beside_a_role(text, start, end)
            else:
                is_name = len(surname) == 2 or surname in _FREQUENT_SURNAMES
            if is_name:
                yield start, end + text.count("某", end, end + 2)
                break
    for found in _SURNAME_ALONE.finditer(text):
        start, end = found.span(1 if found[1] else 2)
        is_free = is_free_before(text, found.start()) and word_length(text, start) == 0
        if is_free and surname_length(text, start) and word_length(text, found.start()) <= 2:
            yield start, end


def _before_details(text: str) -> Iterator[Place]:
    for cue in _DETAILS_CUE.finditer(text):
        end = cue.start()
        if not _DETAILS.match(text, end):
            continue
        for start in _starts_of_names(text, end):
            needed = _AS_A_FIELD if start and IS_HAN.match(text, start - 1) else _BEFORE_DETAILS
            if likeness(text, start, end) >= needed:
                yield start, end
                break


def _before_verbs(text: str) -> Iterator[Place]:
    for verb in _ACTS.finditer(text):
        end = verb.start()
        for start in _starts_of_names(text, end):
            is_likely = likeness(text, start, end) >= _needed_beside_a_role(text, start, end)
            is_whole = given_name_end(text, start + surname_length(text, start)) == end
            if is_likely and is_whole and is_free_before(text, start):
                yield start, end
                break


def _spelt(text: str) -> Iterator[Place]:
    """With no cue, a name must be spelt as names are, and stand free of its neighbours."""
    for surname in _SPELLING.finditer(text):
        start = surname.start()
        length = surname_length(text, start)
        end = given_name_end(text, start + length)
        is_plain = length == 2 or text[start] in PLAIN_SURNAMES
        opens_a_clause = not IS_HAN.match(text, start - 1, start)
        needed = _ALONE if is_plain or opens_a_clause else _ALONE + 1
        if text.endswith(":", 0, start) and not IS_HAN.match(text, end):
            needed = _BESIDE_A_ROLE
        is_likely = likeness(text, start, end) >= needed
        if is_likely and is_free_after(text, end) and is_free_before(text, start):
            yield start, end


def _mentions(text: str, places: list[Place]) -> Iterator[Place]:
    """A name is masked wherever it comes again, and so is a given name of two characters."""
    names = {text[start:end].replace(" ", "") for start, end in places}
    for name in list(names):
        given = name[surname_length(name, 0) :]
        names.update(name.split("·"))
        if len(given) == 2 and (word_length(given, 0) == 0 or is_listed_person(given)):
            names.add(given)
    firsts = {name[0] for name in names if name}
    lengths = sorted({len(name) for name in names if len(name) > 1}, reverse=True)
    for start, character in enumerate(text):
        if character not in firsts:
            continue
        ends = [start + length for length in lengths if start + length <= len(text)]
        end = next((end for end in ends if text[start:end] in names), None)
        if end is None or word_length(text, start) > end - start or NO_NAME.match(text, start):
            continue
        is_inside = end - start == 2 and word_before(text, start) is None
        if not is_inside and not NO_PERSON_AFTER.match(text, end):
            yield start, end
