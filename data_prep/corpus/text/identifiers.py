"""Mask the identifiers that a pattern can find. This is no legal de-identification."""

import re
from collections import Counter

from tcrag_core.text.language import HAN

_ALONE = r"(?<![0-9.×^])(?<!\d-)(?<!rs)"
_NO_VALUE = (  # follows a number that is no measurement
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
_NO = r"(?:number|no\.|no(?= ?[:#])|#)"
_ID_LABEL = (
    "身份证号?码?|护照号码?"
    rf"|\b(?i:SSN|(?:social security|passport|NHS|national ID) {_NO}|national ID)"
)
_RECORD_LABEL = (
    r"(?:住院|病[历案例]|门诊|就诊卡?|医保卡?|社保卡?|档案)(?:编?号码?|ID)"
    rf"|\b(?i:MRN|patient ID|(?:medical record|record|patient|account|chart|hospital) {_NO})"
)
_PHONE_LABEL = (
    r"(?:电话|手机|传真|联系方式|微信|QQ|\b(?i:tel\.?|(?:tele|cell ?)?phone|mobile|fax|call))"
    rf"(?:号码?|(?i: {_NO}))?"
)
_RESIDENT_ID = r"[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dXx]"
_PHONES = (
    r"(?:\+?86[ -]?)?1[3-9]\d(?:\d{8}|[ -]\d{4}[ -]\d{4})",  # a Chinese mobile
    r"(?:0\d{2,3}[- ]|[(（]0\d{2,3}[)）] ?)\d{7,8}(?:-\d{1,4})?",
    r"(?:\+?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]"  # North America
    r"|[2-9]\d\d(?P<mark>[.-])\d{3}(?P=mark))\d{4}",
    r"\+\d{1,3}(?:[ -]\d{2,4}){3,4}",
)
_GROUPED = rf"\d{{3,4}} \d{{2,4}} \d{{3,4}}{_NO_VALUE}"
_NAME_LABEL = r"\b(?i:(?:patient(?:'s)?|first|last|family|given|my|his|her) name)"


def _rule(mask: str, cue: str, value: str, label: str = "") -> tuple[str, re.Pattern[str], str]:
    """A rule is tried only on texts that hold its cue, which is far quicker to look for."""
    pattern = re.compile(f"(?P<label>{label})(?:{value})" if label else value)
    return cue, pattern, rf"\g<label>[{mask}]" if label else f"[{mask}]"


_DIGITS = r"\d\d\d\d|\d\d[ -]\d\d+[ -]\d"
_RULES = (
    _rule("EMAIL", "@", r"(?a)(?<![\w.%+-])[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}"),
    _rule(
        "NAME",
        "姓 ?名|名字|联系人|签名",
        f"{_CHINESE_NAME}|{_PERSON}",
        f"(?:姓 ?名|[我他她]的名字|联系人|签名) ?[:：是叫][ \t]*|姓名[ \t]+(?=[{_SURNAMES}])",
    ),
    _rule("NAME", "我叫", f"[{_SURNAMES}][{HAN}]{{1,2}}(?=[，。,.！ \n]|今年|$)", "我叫"),
    _rule("NAME", "ame|AME", _LISTED_PERSON, rf"{_NAME_LABEL}[ \t]*:[ \t]*"),
    _rule("NAME", "ame is", _PERSON, f"{_NAME_LABEL} is "),
    _rule(
        "ID",
        _DIGITS,
        rf"{_GROUPED}|[A-Z]{{0,2}}\d[\d-]{{5,20}}[\dXx]{_NO_VALUE}",
        f"(?:{_ID_LABEL}){_IS}",
    ),
    _rule(
        "RECORD",
        _DIGITS,
        rf"{_GROUPED}|[A-Za-z]{{0,4}}-?\d[\dA-Z-]{{3,24}}{_NO_VALUE}",
        f"(?:{_RECORD_LABEL}){_IS}",
    ),
    _rule(
        "PHONE",
        _DIGITS,
        rf"(?:{'|'.join(_PHONES)}|{_GROUPED}|\+?\d[\d-]{{5,18}}\d){_NO_VALUE}",
        _PHONE_LABEL + _IS,
    ),
    _rule("ID", _DIGITS, rf"{_ALONE}(?:{_RESIDENT_ID}|\d{{3}}-\d\d-\d{{4}}){_NO_VALUE}"),
    _rule("PHONE", _DIGITS, f"{_ALONE}(?:{'|'.join(_PHONES)}){_NO_VALUE}"),
)
_CUES = {cue: re.compile(cue) for cue, _, _ in _RULES}
# A drug or a disease has a `Name:` too, so this one needs two words, in a text about a person.
_BARE_NAME = _rule(
    "NAME",
    "",
    rf"(?={_WORD},? [A-Z]){_LISTED_PERSON}",
    r"(?:(?<![^\n])|(?<=[,;.|] ))(?:Full [Nn]ame|Name|NAME): ?",
)
_TITLED_NAME = _rule("NAME", "", _PERSON, r"\b(?:Mr|Mrs|Ms|Miss)\.? ")
_PERSONAL = re.compile(
    r"(?i)\b(?:DOB|MRN|SSN|date of birth|(?:age|sex|gender|phone|tel|e-?mail) ?:)"
)


def mask(text: str, counts: Counter[str], *, titles: bool = True) -> str:
    """`text` with `[PHONE]` and its kind in place of identifiers, which are added to `counts`."""
    present = {cue for cue, pattern in _CUES.items() if pattern.search(text)}
    rules = [rule for rule in _RULES if rule[0] in present]
    if ("ame:" in text or "NAME:" in text) and _PERSONAL.search(text):
        rules.append(_BARE_NAME)
    if titles and ("Mr" in text or "Ms" in text or "Miss" in text):
        rules.append(_TITLED_NAME)
    for _, pattern, replacement in rules:
        text, found = pattern.subn(replacement, text)
        if found:
            counts[replacement.rpartition("[")[2].rstrip("]").lower()] += found
    return text
