"""Telephone numbers, identity and record numbers, and e-mail addresses."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.spans import GAP, Kind, Note, Span, one_of, spaced

_NUMBER_WORD = r"\.? ?(?:(?:id|card) ?)?(?:number|num\b|no\b|nr\b|#|id\b|identifier)"
_ENGLISH_IDS = "social_security passport national_insurance ni insurance licence license identity"
_ENGLISH_RECORDS = """medical_record record patient pt account acct chart hospital hosp unit case
    encounter visit admission accession specimen member membership policy medicare medicaid claim
    subscriber health health_card file episode registration reg mr ip op lab pathology clinic
    ref reference subject beneficiary plan resident client group"""
_ENGLISH_PHONES = """tel telephone phone cellphone cell mobile mob fax call callback call_back
    contact ph pager bleep whatsapp landline home work number reached reachable text ring telecom"""
_CHINESE_RECORDS = """住院 病历 病案 病例 门诊 急诊 就诊 就诊卡 诊疗卡 医保 医保卡 社保 社保卡 档案
    病理 影像 登记 检查 检验 标本 样本 条码 条形码 患者 病人 体检 超声 放射 处方 流水 保单 银行卡
    申请单 卡 ct id"""
_CHINESE_IDS = spaced("身份证 证件 护照 身份号 社会保障号 军官证 驾驶证 通行证")
_CHINESE_PHONES = spaced("电话 手机 传真 联系方式 座机 我的号码 致电 拨打 回电")
_ENGLISH_LABEL = re.compile(
    rf"\b(?:(?P<ID>(?:ssn|nhs|nric|hkid|nino|aadhaar|npi|gmc|nmc|national id"
    "|social security|passport)"
    rf"(?:{_NUMBER_WORD})?(?: end(?:s|ing)(?: in| with)?| last (?:4|four))?"
    rf"|ss ?#|{one_of(_ENGLISH_IDS)}{_NUMBER_WORD})"
    rf"|(?P<RECORD>(?:mrn|urn?|chi|nhi|csn|fin|uhid|mbi"
    r"|phn|ohip|hcn|ppsn?|ihi|hicn|medicare|medicaid|accession|acct)"
    rf"(?:{_NUMBER_WORD})?|{one_of(_ENGLISH_RECORDS)}{_NUMBER_WORD}|(?:our|your) ref"
    r"|(?:account|specimen|chart|policy|group|case|ref)(?=[ :]{1,2}[a-z]{0,3}(?:-?\d){6})"
    r"|(?:(?<![^\n])|(?<=[,;.|(] )|(?<=\())id(?=[ :#]+[a-z]{0,2}\d{5}))"
    rf"|(?P<PHONE>(?<!lot )(?<!batch ){one_of(_ENGLISH_PHONES)}(?:{_NUMBER_WORD})?"
    r"(?: (?:me|us|him|her|them|back))?(?: (?:at|on))?))(?![a-z])" + GAP,
    re.ASCII,
)
_CHINESE_LABEL = re.compile(
    rf"(?:(?P<ID>{_CHINESE_IDS}(?: *号)?码?)"
    rf"|(?P<RECORD>{spaced(_CHINESE_RECORDS)} {{0,6}}(?:编?号码?|id))"
    rf"|(?P<PHONE>{_CHINESE_PHONES}号?码?|qq号?))(?:\([^()\n]{{1,8}}\)|[也就]是|改成|换成|尾号)?{GAP}"
)
# In a text about patients, any kind of number is a person's unless it is known to be a thing's.
_ANY_LABEL = re.compile(
    rf"(?:\b(?:number|no\b|id\b|identifier|licen[cs]e|dea|record|card|ref|reference|insurance)"
    rf"(?![a-z])|#|号码?|[卡证]|账户){GAP}"
)
_OF_A_THING = re.compile(
    r"(?:\b(?:lot|batch|model|catalog(?:ue)?|cat|product|ndc|cas|ec|omim|mim|gene|trial|study"
    r"|protocol|grant|patent|publication|pubmed|approval|item|part|code|copy|cell|total|the)\W{0,2}"
    r"|[批型货刊书序信符字文]|(?:批准|注册|专利|标准|试验|产品)[证编]?|[\d第])\Z"
)
# These are a specimen's number, such as S24-18833, and a US Medicare number.
_CODE = re.compile(
    r"\b(?:[A-Z]{1,3}-?(?:20)?[012]\d-\d{5,7}|\d[A-Z][A-Z\d]\d(?:-?[A-Z][A-Z\d]\d)-?[A-Z]{2}\d\d)\b"
)
_LOCAL_PHONE = re.compile(
    r"\b(?:call|phone|voicemail|message|reach)[^\d\n]{0,50} (?:at|on) ([2-9]\d\d-\d{4})"
    r"(?![\d-]| ?(?:m[gl]|mcg|units|iu|kcal))"
)
_MOST_DIGITS = 19
_FIRST_GROUP = re.compile(
    r"(?:[A-Z]{1,3} (?=\d)|[A-Za-z]{1,6}[-/]?(?:[A-Z]{1,4}-)?)?\(?\+?\d[A-Za-z\d]{0,24}"
    r"(?:(?:[-./]|\) ?-?| ?\()[A-Z]{0,3}\d[A-Z\d]{0,18}|-[A-Z]{1,2}\b){0,8}",
    re.ASCII,
)
_NEXT_GROUP = re.compile(r" (\d{1,11}[Xx]?(?:-\d{2,8}){0,2})(?![A-Za-z\d])")
_UNIT = (
    r"%|/[A-Za-zµμ]| ?(?:[mµμnk][gLl]|g|mcg|IU|units|copies|cells|CFU|Bq|mmHg|mmol|U(?=/))\b"
    r"| ?(?:个(?!人)|毫[克升]|单位(?![:])|拷贝)"
)
_IS_A_VALUE = re.compile(_UNIT, re.ASCII)
_IS_A_SMALL_VALUE = re.compile(
    rf"{_UNIT}|[./:]\d|-[a-z]| ?[岁床次片年月日天周时点]"
    r"| (?i:y/?o|y|years?|yrs?|days?|weeks?|hours?|times|tab\w*|[ap]m|[mful])\b",
    re.ASCII,
)
_SECOND_PHONE = re.compile(
    rf"(?: or | ?/ ?|或|、)(\d{{3,4}}[ -]?\d{{4}})(?![\d-]|{_UNIT})", re.ASCII
)
_DATE = re.compile(r"(?:19|20)\d\d([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2(?:19|20)\d\d")
_FREE_AREA = "8(?:00|33|44|55|66|77|88)"
_TOLL_FREE = re.compile(
    rf"\(?(?:\+?1[ .-]?)?\(?{_FREE_AREA}[ .)-]+\d{{3}}[ .-]\d{{4}}|0800 |1800 \d{{3}} |400-\d{{3}}-"
)
_TOLL_FREE_IN_ONE_PIECE = re.compile(rf"1{_FREE_AREA}\w{{7}}")
_LETTER = re.compile("[A-WYZa-wyz]")

_BORN = r"(?:0[1-9]|1[0-2]) ?(?:[0-2]\d|3[01])"
_UNLABELLED_IDS = (
    rf"[1-8]\d{{5}}[ -]?(?:19|20)\d\d ?{_BORN}[ -]?\d{{3}}[\dXx]",  # a Chinese resident's
    r"[1-8]\d{3} \d\d(?:19|20) \d{4} \d{4} \d[\dXx]",
    r"\d{3}-\d\d-\d{4}",  # US social security
)
_UNLABELLED_PHONES = (
    r"(?:\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}",  # a Chinese mobile
    r"(?:0\d{2,3}[- ]|\(0\d{2,3}\) ?)\d{3,4} ?\d{4}(?:-\d{1,4})?",
    r"(?:\+?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]"  # North America
    r"|[2-9]\d\d(?P<mark>[ .-])\d{3}(?P=mark))\d{4}",
    r"0[1-9]\d{3} ?\d{3} ?\d{3}|0[1-9]\d\d? \d{3,4} \d{3,4}|\(0\d{1,3}\) \d{3,4} \d{4}",  # UK, AU
    r"\+\d{1,3}(?: ?\(0\))?(?:[ -]?\d){8,12}",
)
_UNLABELLED = re.compile(
    # The number is no part of a decimal, a power, a range or a variant's id.
    r"(?=[\d(+])(?<![\d×^])(?<!\d-)(?<!rs)(?<![\d.]\d\.)(?<!0\.)"
    rf"(?:(?P<ID>{'|'.join(_UNLABELLED_IDS)})|(?P<PHONE>{'|'.join(_UNLABELLED_PHONES)}))"
    rf"(?!\d|[.-]\d|{_UNIT})",
    re.ASCII,
)
_LONG_NUMBER = re.compile(r"[\d(+](?:[ ().+-]{0,2}\d){8,40}[Xx]?")
_ROUND_VALUES = re.compile(r"\d*0{6}|\d\d[05][ .-]\d\d[05][ .-]\d\d[05]0")
_MEASURED = re.compile(r"(?:载量|计数|拷贝数|dna|\b(?:load|count|ndc|isbn|doi|pmid))\W{0,3}\Z")
_FOUR_DIGITS = re.compile(r"\d(?:[ .-]?\d){3}")
_EMAIL = re.compile(
    r"(?a)(?<![\w.%+-])[\w.%+'-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}",
)
_HANDLE = re.compile(
    rf"(?:微信|[Ww]e[Cc]hat)(?:号码?| ?ID)?{GAP}([A-Za-z][A-Za-z\d_-]{{4,27}}|\d{{5,13}})"
)
_DIGIT_WORD = "(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double)"
_SPOKEN_IN_ENGLISH = re.compile(rf"\b{_DIGIT_WORD}(?:[ ,-]{{1,2}}{_DIGIT_WORD}\b){{6,18}}")
_SPOKEN_IN_CHINESE = re.compile("[零〇幺一](?:[ ,]?[零〇幺一二三四五六七八九]){10,17}")


def numbers(note: Note) -> Iterator[Span]:
    if "@" in note.text:
        yield from (Span(*email.span(), "EMAIL") for email in _EMAIL.finditer(note.text))
    if "微信" in note.text or "wechat" in note.lower:
        yield from (Span(*handle.span(1), "PHONE") for handle in _HANDLE.finditer(note.text))
    if note.is_about_patients:
        yield from _spoken(note)
        yield from (Span(*code.span(), "RECORD") for code in _CODE.finditer(note.text))
    if not _FOUR_DIGITS.search(note.text):
        return
    if note.has_chinese:
        yield from _labelled(note, _CHINESE_LABEL)
    if note.has_english:
        yield from _labelled(note, _ENGLISH_LABEL)
    yield from _unlabelled(note)
    if note.is_about_patients:
        yield from _after_any_label(note)
        yield from (Span(*phone.span(1), "PHONE") for phone in _LOCAL_PHONE.finditer(note.lower))


def _labelled(note: Note, labels: re.Pattern[str]) -> Iterator[Span]:
    for label in labels.finditer(note.lower):
        kind = _kind_of(label)
        end = _end_of_number(note.text, label.end())
        number = note.text[label.end() : end]
        is_dialled = kind == "PHONE" and not label[0].startswith(("pager", "bleep"))
        is_long_enough = sum(map(str.isdigit, number)) >= (7 if is_dialled else 4)
        is_value = _IS_A_VALUE.match(note.text, end) or _DATE.fullmatch(number)
        is_code = kind == "PHONE" and _LETTER.match(number)
        is_public = kind != "ID" and _is_toll_free(note, number)
        if is_long_enough and not (is_value or is_code or is_public):
            yield Span(label.end(), end, kind)
            second = _SECOND_PHONE.match(note.text, end) if kind == "PHONE" else None
            if second:
                yield Span(*second.span(1), kind)


def _after_any_label(note: Note) -> Iterator[Span]:
    for label in _ANY_LABEL.finditer(note.lower):
        end = _end_of_number(note.text, label.end())
        number = note.text[label.end() : end]
        if sum(map(str.isdigit, number)) < 6 or _is_toll_free(note, number):
            continue
        is_value = _IS_A_VALUE.match(note.text, end) or _DATE.match(number) or "." in number
        if not is_value and not _OF_A_THING.search(
            note.lower, max(0, label.start() - 16), label.start()
        ):
            yield Span(label.end(), end, "RECORD")


def _is_toll_free(note: Note, number: str) -> bool:
    """Poison control is nobody's number. But 18002221222 is also a mobile's in China."""
    is_american = not note.has_chinese and _TOLL_FREE_IN_ONE_PIECE.match(number)
    return bool(is_american or _TOLL_FREE.match(number))


def _kind_of(found: re.Match[str]) -> Kind:
    if found["ID"]:
        return "ID"
    return "PHONE" if found["PHONE"] else "RECORD"


def _end_of_number(text: str, start: int) -> int:
    """A number may go on after a space, but `943 476 5919 10 mg` ends before its dose."""
    first = _FIRST_GROUP.match(text, start)
    if first is None:
        return start
    end = first.end()
    digits = sum(map(str.isdigit, first[0]))
    is_whole = digits >= 7 and "(" not in first[0]
    while not is_whole:
        group = _NEXT_GROUP.match(text, end)
        if group is None or _IS_A_SMALL_VALUE.match(text, group.end()):
            break
        is_short = len(group[1]) < 3
        follows_short = not text[end - 3 : end].isdigit()
        if is_short and not follows_short and (digits >= 10 or end == first.end() > start + 5):
            break
        digits += len(group[1])
        end = group.end()
        is_whole = digits >= _MOST_DIGITS - 1
    return end


def _unlabelled(note: Note) -> Iterator[Span]:
    # Long numbers are rare and quick to find, so the shapes are tried only on them.
    for run in _LONG_NUMBER.finditer(note.text):
        for number in _UNLABELLED.finditer(note.text, run.start(), run.end() + 10):
            start = number.start()
            is_measured = _MEASURED.search(note.lower, max(0, start - 12), start)
            is_value = is_measured or _ROUND_VALUES.fullmatch(number[0])
            if number.end() <= run.end() and not is_value and not _is_toll_free(note, number[0]):
                yield Span(*number.span(), _kind_of(number))


def _spoken(note: Note) -> Iterator[Span]:
    """A transcript may have a number in words. Counting from one upwards is no number."""
    spoken: list[re.Match[str]] = []
    if note.has_chinese:
        spoken += _SPOKEN_IN_CHINESE.finditer(note.text)
    if "number" in note.lower or "phone" in note.lower or "call" in note.lower:
        spoken += _SPOKEN_IN_ENGLISH.finditer(note.lower)
    for number in spoken:
        if not number[0].replace(",", "").startswith(("one two three", "一二三")):
            yield Span(*number.span(), "PHONE")
