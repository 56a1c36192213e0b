"""Take out of a query what could tell who the patient is. These are rules, and no guarantee."""

import re
from collections.abc import Iterator

from knowledge.online.keywords import chinese
from knowledge.online.keywords.english import WORD, is_abbreviation, word_kind
from knowledge.online.keywords.plain_words import is_plain
from tcrag_core.text.language import HAN
from tcrag_core.text.terms.english_words import EPONYM_HEADS, EPONYMS, ORDINARY, is_filler
from tcrag_core.text.terms.proper_names import COMPOUND, PEOPLE
from tcrag_core.text.terms.term import Kind

Span = tuple[int, int]

_CODE = "[A-Za-z0-9-]"
_DATE_DIGIT = "[0-9〇零一二三四五六七八九十]"
# Each of these shows that the query tells of one patient.
_PERSONAL = re.compile(
    "|".join(
        [
            r"[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9.-]+",
            r"(?i:\b(?:mrn|dob|ssn|nhs|id|bed|room|ward|record|account)\b(?: (?:no|number))?)"
            rf"[ :#.]*{_CODE}{{0,12}}\d{_CODE}*",
            r"(?:住院|病历|病案|门诊|身份证|手机|电话|床)号?码?[ :]*[A-Za-z]*\d[\dXx-]*|\d{1,3}床",
            r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",  # A British postcode.
            r"(?i:\b\d{1,3}[ -]?(?:(?:years?|yrs?|months?|weeks?|days?)[ -]old|y/?o[mf]?)\b)",
            rf"\b\d{{2}}[MF]\b|{_DATE_DIGIT}{{1,3}}多?岁",
            r"\d{1,4}[/.-]\d{1,2}[/.-]\d{1,4}",
            r"(?i:\d{1,2}-?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*-?\d{2,4})",
            rf"(?:{_DATE_DIGIT}{{2,4}}年)?{_DATE_DIGIT}{{1,2}}月{_DATE_DIGIT}{{1,3}}[日号]",
            rf"(?:家住|住在|住址|地址|来自)[ :]*[{HAN}0-9]{{1,20}}"
            r"(?:[省市区县镇村路街号室]|(?=\W))",
        ]
    )
)
# These are not sent either, but a question may have them without being about anyone.
_NUMBERS = re.compile(
    rf"https?://\S+|(?<!{_CODE}){_CODE}{{0,20}}\d{{4}}{_CODE}*|{_DATE_DIGIT}{{2,4}}年"
    r"|(?i:\b(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?(?= \d))"
)

_TITLE = re.compile(
    r"\b(?:Mr|Mrs|Ms|Mx|Miss|Dr|Prof|mrs?|dr|MRS|(?i:named|called|name is|name:|patient:|pt:?))"
    r"\.? (?:[A-Z]\.? )*\Z"
)
_PATIENT = re.compile(r"(?i)\b(?:patient|son|daughter|wife|husband|mother|father|baby),? \Z")
_ACTS_AS_A_PERSON = re.compile(
    r" (?:takes?|took|is (?:taking|on|pregnant|a \d)|was (?:admitted|born|given)|presents?)\b"
    r"|'s (?:[A-Z]{2}|[a-z]+[A-Z])|,? \(?(?:aged? \d|\d+[ -]?(?:years?|yo|[MF]\b)|DOB|MRN)"
)
_IS_MEANT_FOR = re.compile(
    r"(?i)\b(?:(?:safe|ok|okay|suitable|appropriate|right) for|prescribed? to|given? (?:it )?to) \Z"
)
_HAS = re.compile(r" (?:ha[sd]|developed|suffers from|was diagnosed with) (?:[\w'-]+ ?){1,4}")
_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he|[Hh]im|[Hh]is|[Hh]er)\b")
_LOOK_BACK = 24

_SURNAME = (
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘"
    "于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺"
    "顾毛郝龚邵万钱严覃武戴莫孔向汤温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰焦俞左柳]"
)
_CHINESE_NAME = re.compile(f"{_SURNAME}[{HAN}]{{1,2}}")
_CUED_CHINESE_NAME = re.compile(
    f"(?:姓名|名叫|我叫)[ :]*[{HAN}]{{2,4}}"
    f"|{_SURNAME}[{HAN}]{{0,2}}(?:先生|女士|小姐|阿姨|大爷|奶奶|爷爷|医生|大夫|主任|某某?)"
    f"|(?<![{HAN}])[{HAN}]{{2,6}}(?=[ ,(]+[男女]性?[ ,)])"
    f"|(?:欧阳|司马|上官|诸葛)[{HAN}]{{1,2}}"
)
# Most given names are spelt with these characters.
_GIVEN = (
    "[伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华建国志玉兰红梅萍燕鹏辉玲婷雪琳晓小海波斌宇浩凯俊"
    "峰健丹莉慧颖倩欣怡佳嘉淑珍凤春荣德福永庆东亮飞鑫云芬琴文]"
)
_SPELT_CHINESE_NAME = re.compile(
    f"(?:(?<![{HAN}])|(?<=[床者人爸妈爷奶亲子儿公婆友孩给帮问]))(?={_SURNAME}({_GIVEN}{{1,2}}))"
)
_SHORTEST_DRUG = 3
_PLACES = ("省", "市", "区", "县", "镇", "村", "医院")
_AFTER_AN_EPONYM = ("氏", "病", "征", "症", "综合")


def without_identifiers(text: str, *, is_long: bool) -> tuple[str, bool]:
    """The text with commas in their place, and whether it is a case history."""
    personal = [match.span() for match in _PERSONAL.finditer(text)]
    personal += [match.span() for match in _CUED_CHINESE_NAME.finditer(text)]
    personal += _english_names(text, doubt_all=False)
    is_history = is_long or bool(personal)
    spans = personal + [match.span() for match in _NUMBERS.finditer(text)]
    spans += _guessed_chinese_names(text)
    spans += _spelt_chinese_names(text)
    if is_history or _PRONOUN.search(text):
        spans += _english_names(text, doubt_all=True)
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "," * (end - start)
    return "".join(characters), is_history


def _english_names(text: str, *, doubt_all: bool) -> Iterator[Span]:
    """With `doubt_all`, any word with a capital is a name unless it is plainly medical."""
    words = list(WORD.finditer(_without_compounds(text)))
    name_ends_at = None
    for word, following in zip(words, [*words[1:], None], strict=False):
        neighbour = following if following and _gap(word.end(), following) == " " else None
        goes_on = name_ends_at is not None and _gap(name_ends_at, word) in (" ", ", ", ". ")
        if _is_name(word, neighbour, doubt_all) or (goes_on and _continues_a_name(word)):
            name_ends_at = word.end()
            yield word.span()
        else:
            name_ends_at = None


def _without_compounds(text: str) -> str:
    """Mallory Weiss is a tear, unless she is Mrs Mallory Weiss or acts as a person does."""

    def hidden(compound: re.Match[str]) -> str:
        back = max(0, compound.start() - _LOOK_BACK)
        has_title = _TITLE.search(text, back, compound.start())
        is_person = has_title or _ACTS_AS_A_PERSON.match(text, compound.end())
        return compound[0] if is_person else ";" * len(compound[0])

    return COMPOUND.sub(hidden, text)


def _gap(start: int, word: re.Match[str]) -> str:
    return word.string[start : word.start()]


def _is_name(word: re.Match[str], neighbour: re.Match[str] | None, doubt_all: bool) -> bool:
    text = word.string
    lower = word[0].lower().removesuffix("'s")
    back = max(0, word.start() - _LOOK_BACK)
    is_eponym = neighbour is not None and neighbour[0].lower().removesuffix("s") in EPONYM_HEADS
    has_capital = word[0][0].isupper()
    if _TITLE.search(text, back, word.start()) and (has_capital or _is_strange(word)):
        return not is_eponym or not text.endswith(("called ", "named "), 0, word.start())
    if lower in PEOPLE and not is_eponym:
        return True
    if is_eponym or len(lower) == 1 or not _is_strange(word) or _opens_an_eponym(neighbour):
        return False
    acts_as_a_person = _ACTS_AS_A_PERSON.match(text, word.end()) is not None
    if is_plain(lower) and not (doubt_all or acts_as_a_person):
        return False
    if doubt_all:
        return has_capital or acts_as_a_person
    if not has_capital or ORDINARY.fullmatch(lower):
        return False
    if acts_as_a_person or _has_a_condition(word):
        return True
    is_cued = any(cue.search(text, back, word.start()) for cue in (_PATIENT, _IS_MEANT_FOR))
    return is_cued or _opens_a_full_name(neighbour)


def _has_a_condition(word: re.Match[str]) -> bool:
    """Okafor has gout, while Xofluza has few interactions."""
    had = _HAS.match(word.string, word.end())
    if had is None:
        return False
    following = WORD.finditer(word.string, had.start(), had.end())
    return any(word_kind(each) in (Kind.CONDITION, Kind.MEDICAL) for each in following)


def _opens_an_eponym(neighbour: re.Match[str] | None) -> bool:
    """Whether two words follow as they do in Stevens Johnson syndrome."""
    if neighbour is None or not neighbour[0][0].isupper() or not _is_strange(neighbour):
        return False
    third = WORD.match(neighbour.string, neighbour.end() + 1)
    return third is not None and third[0].lower() in EPONYM_HEADS


def _opens_a_full_name(neighbour: re.Match[str] | None) -> bool:
    """Priya Raman is a person, and Wound Staging is not."""
    if neighbour is None or not neighbour[0][0].isupper() or not _is_strange(neighbour):
        return False
    lower = neighbour[0].lower()
    return not (ORDINARY.fullmatch(lower) or is_plain(lower))


def _continues_a_name(word: re.Match[str]) -> bool:
    """After a given name, even Parkinson is a surname, and so is LEE."""
    written = word[0].removesuffix("'s")
    if written.lower() in EPONYMS or _is_strange(word):
        return True
    is_in_capitals = word.string[max(0, word.start() - 4) : word.start()].isupper()
    return is_in_capitals and written.isalpha() and is_abbreviation(written)


def _is_strange(word: re.Match[str]) -> bool:
    return not is_filler(word[0].lower()) and word_kind(word) is Kind.UNKNOWN


def _spelt_chinese_names(text: str) -> Iterator[Span]:
    """A surname and a common given name, where a person may stand. jieba misses some of these."""
    for name in _SPELT_CHINESE_NAME.finditer(text):
        start, end = name.start(), name.end(1)
        if text.startswith(_AFTER_AN_EPONYM, end):
            continue
        ahead = text[start : end + 8]
        first = next(chinese.pieces(ahead, guess=False))
        if len(first.text) > 1 and not first.tag.startswith("nr"):
            continue  # It is a word of the dictionary.
        # Leave a drug whole: 刘芳 takes 华法林, and 罗红霉素 is nobody.
        for term in chinese.chinese_terms(ahead)[:1]:
            if term.kind is Kind.DRUG and term.start == 0:
                end = min(end, start + len(term.text) - _SHORTEST_DRUG)
        if end - start >= 2:
            yield start, end


def _guessed_chinese_names(text: str) -> Iterator[Span]:
    if not re.search(f"[{HAN}]", text):
        return
    # jieba takes many drugs for people, so its word counts only outside a medical term.
    medical: set[int] = set()
    for term in chinese.chinese_terms(text):
        if term.kind in (Kind.DRUG, Kind.CONDITION):
            medical.update(range(term.start, term.start + len(term.text)))
    for piece in chinese.pieces(text, guess=True):
        end = piece.start + len(piece.text)
        is_person = piece.tag.startswith("nr") and _CHINESE_NAME.fullmatch(piece.text)
        is_place = piece.tag in ("ns", "nt") and piece.text.endswith(_PLACES)
        if not (is_person or is_place) or text.startswith(_AFTER_AN_EPONYM, end):
            continue
        # In 张伟糖尿病 the term only seems to begin with the name: the rest is a term by itself.
        rest = next(chinese.pieces(text[end : end + 8], guess=False), None)
        is_before_a_name = rest is not None and len(rest.text) > 2
        is_taken = text.endswith(chinese.TAKING, 0, piece.start)
        is_medical = piece.start in medical and not is_before_a_name
        if not (is_medical or is_taken or chinese.kind_of(piece.text) is Kind.DRUG):
            yield piece.start, end
