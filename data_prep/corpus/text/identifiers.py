"""Mask the identifiers that a pattern can find. This is no legal de-identification."""

import re
from collections import Counter
from typing import NamedTuple

from tcrag_core.text.language import HAN

# This goes before a number that is no part of a decimal, a power, a range or a variant's id.
_ALONE = r"(?<![0-9.×^])(?<!\d-)(?<!rs)"
# This goes after a number that is no measurement.
_NO_UNIT = (
    r"(?![0-9]|\.\d|%|/(?!\d{7})| ?(?:[mµμnk]?[gLl]|mcg|IU|U|units?|copies|cells|CFU|Bq|mmHg)\b"
    r"| ?(?:个(?!人)|毫[克升]|单位(?![:：])|拷贝))"
)
_IS = r"(?:[ \t]*(?:[:：#]|是|为|is\b)){0,2}[ \t]*"
_WORD = r"(?![A-Z][A-Za-z]*:|DOB|MRN|Age\b|Sex\b|Date\b|I['’])[A-ZÀ-Þ][A-Za-zÀ-ž'’-]+"
_PERSON = rf"{_WORD}(?: (?:[A-Z]\.? )?{_WORD}){{0,2}}"
_LISTED_PERSON = rf"{_PERSON}(?:, {_WORD}(?=[ \t]*(?:$|[\n,;|]|DOB|MRN)))?"  # Smith, John
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏"
    "苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵"
)
_NEXT_FIELD = (
    f"性别|年龄|民族|职业|科室|床号|住院|病历|门诊|电话|手机|出生|身份|婚|[男女](?![{HAN}])"
)
_CHINESE_NAME = f"[{HAN}]{{1,5}}(?:·[{HAN}]{{1,5}})+|(?:(?!{_NEXT_FIELD})[{HAN}]){{2,4}}"
_NUMBER_WORD = r"(?:number|no\.|no(?= ?[:#])|#)"
_ID_LABEL = (
    "身份证号?码?|护照号码?"
    rf"|\b(?i:SSN|(?:social security|passport|NHS|national ID) {_NUMBER_WORD}|national ID)"
)
_RECORD_LABEL = (
    r"(?:住院|病[历案例]|门诊|就诊卡?|医保卡?|社保卡?|档案)(?:编?号码?|ID)"
    r"|\b(?i:MRN|patient ID"
    rf"|(?:medical record|record|patient|account|chart|hospital) {_NUMBER_WORD})"
)
_PHONE_LABEL = (
    r"(?:电话|手机|传真|联系方式|微信|QQ|\b(?i:tel\.?|(?:tele|cell ?)?phone|mobile|fax|call))"
    rf"(?:号码?|(?i: {_NUMBER_WORD}))?"
)
_RESIDENT_ID = r"[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dXx]"
_PHONES = (
    r"(?:\+?86[ -]?)?1[3-9]\d(?:\d{8}|[ -]\d{4}[ -]\d{4})",  # a Chinese mobile
    r"(?:0\d{2,3}[- ]|[(（]0\d{2,3}[)）] ?)\d{7,8}(?:-\d{1,4})?",
    r"(?:\+?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]"  # North America
    r"|[2-9]\d\d(?P<mark>[.-])\d{3}(?P=mark))\d{4}",
    r"\+\d{1,3}(?:[ -]\d{2,4}){3,4}",
)
_GROUPED = rf"\d{{3,4}} \d{{2,4}} \d{{3,4}}{_NO_UNIT}"
_CHINESE_NAME_LABEL = (
    f"(?:姓 ?名|[我他她]的名字|联系人|签名) ?[:：是叫][ \t]*|姓名[ \t]+(?=[{_SURNAMES}])"
)
_NAME_LABEL = r"\b(?i:(?:patient(?:'s)?|first|last|family|given|maiden|person|my|his|her) name)"


class _Rule(NamedTuple):
    kind: str
    cue: str  # A rule is tried only on texts that hold its cue, which is far quicker to look for.
    pattern: re.Pattern[str]
    replacement: str


def _rule(kind: str, *, value: str, cue: str = "", label: str = "") -> _Rule:
    """Put `[KIND]` in place of `value`. If there is a `label`, it must come first, and it stays."""
    if label:
        pattern = re.compile(f"(?P<label>{label})(?:{value})")
        return _Rule(kind, cue, pattern, replacement=rf"\g<label>[{kind}]")
    return _Rule(kind, cue, re.compile(value), replacement=f"[{kind}]")


_DIGITS = r"\d\d\d\d|\d\d[ -]\d\d+[ -]\d"
_RULES = (
    _rule(
        "EMAIL",
        cue="@",
        value=r"(?a)(?<![\w.%+-])[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}",
    ),
    _rule(
        "NAME",
        cue="姓 ?名|名字|联系人|签名",
        value=f"{_CHINESE_NAME}|{_PERSON}",
        label=_CHINESE_NAME_LABEL,
    ),
    _rule(
        "NAME",
        cue="我叫",
        value=f"[{_SURNAMES}][{HAN}]{{1,2}}(?=[，。,.！ \n]|今年|$)",
        label="我叫",
    ),
    _rule("NAME", cue="ame|AME", value=_LISTED_PERSON, label=rf"{_NAME_LABEL}[ \t]*:[ \t]*"),
    _rule("NAME", cue="ame is", value=_PERSON, label=f"{_NAME_LABEL} is "),
    _rule(
        "ID",
        cue=_DIGITS,
        value=rf"{_GROUPED}|[A-Z]{{0,2}}\d[\d-]{{5,20}}[\dXx]{_NO_UNIT}",
        label=f"(?:{_ID_LABEL}){_IS}",
    ),
    _rule(
        "RECORD",
        cue=_DIGITS,
        value=rf"{_GROUPED}|[A-Za-z]{{0,4}}-?\d[\dA-Z-]{{3,24}}{_NO_UNIT}",
        label=f"(?:{_RECORD_LABEL}){_IS}",
    ),
    _rule(
        "PHONE",
        cue=_DIGITS,
        value=rf"(?:{'|'.join(_PHONES)}|{_GROUPED}|\+?\d[\d-]{{5,18}}\d){_NO_UNIT}",
        label=_PHONE_LABEL + _IS,
    ),
    _rule("ID", cue=_DIGITS, value=rf"{_ALONE}(?:{_RESIDENT_ID}|\d{{3}}-\d\d-\d{{4}}){_NO_UNIT}"),
    _rule("PHONE", cue=_DIGITS, value=f"{_ALONE}(?:{'|'.join(_PHONES)}){_NO_UNIT}"),
)
_CUES = {rule.cue: re.compile(rule.cue) for rule in _RULES}
# A drug or a disease has a `Name:` too, so this one needs two words, in a text about a person.
_BARE_NAME = _rule(
    "NAME",
    value=rf"(?={_WORD},? [A-Z]){_LISTED_PERSON}",
    label=r"(?:(?<![^\n])|(?<=[,;.|] ))(?:Full [Nn]ame|Name|NAME): ?",
)
_TITLED_NAME = _rule("NAME", value=_PERSON, label=r"\b(?:Mr|Mrs|Ms|Miss)\.? ")
_PERSONAL = re.compile(
    r"(?i)\b(?:DOB|MRN|SSN|date of birth|(?:age|sex|gender|phone|tel|e-?mail) ?:)"
)


def mask(text: str, counts: Counter[str], *, titles: bool = True) -> str:
    """Put a mark such as `[PHONE]` in place of each identifier, and count it in `counts`.

    With `titles`, a name that follows Mr, Mrs, Ms or Miss is an identifier too.
    """
    cues = {cue for cue, pattern in _CUES.items() if pattern.search(text)}
    rules = [rule for rule in _RULES if rule.cue in cues]
    has_name_field = "ame:" in text or "NAME:" in text
    if has_name_field and _PERSONAL.search(text):
        rules.append(_BARE_NAME)
    if titles and ("Mr" in text or "Ms" in text or "Miss" in text):
        rules.append(_TITLED_NAME)
    for rule in rules:
        text, found = rule.pattern.subn(rule.replacement, text)
        if found:
            counts[rule.kind.lower()] += found
    return text
