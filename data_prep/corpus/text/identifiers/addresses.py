"""Postal addresses, after a label or by their shape."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.spans import COLON, GAP, Note, Span, one_of, spaced
from tcrag_core.text.language import HAN
from tcrag_core.text.terms.english_words import is_filler

_STREETS = "street road avenue lane drive boulevard terrace crescent parkway highway rd ave blvd"
# These also mean other things in a note: a walk, a CT, a doctor or the ST segment.
_DOUBTFUL_STREETS = """st dr ct ln pl way court place close square circle row walk gardens grove hill
    park mews trail loop parade plaza green view rise end pkwy hwy cres cir ter sq broadway quay
    alley ridge path run pike crossing heights commons nagar marg cottages vale wharf meadows"""
_WORD = r"[A-Z][A-Za-zÀ-ž'-]{1,20}"
_TOWN = rf"(?!(?:Tel|Phone|Mob|DOB|MRN|NHS|GP|Dr|Mrs?|Ms|Dear|Re)\b)(?:St\.? )?{_WORD}\b(?!:)"
_TOWNS = rf"{_TOWN}(?: (?:upon |on )?{_TOWN}){{0,2}}"
_UK_CODE = r"[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}"
_POSTCODE = rf"(?:{_UK_CODE}|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]\d\d [A-Z\d]{{4}})\b"
_CODE = rf"(?:{_POSTCODE}|(?:[A-Z]{{2,3}},? )?\d{{4,6}}(?:-\d{{4}})?\b(?![/.-]\d| ?m[gl]))"
_FLAT = (
    r"(?i:(?:apt|apartment|flat|unit|suite|ste|floor|lot)\b\.? ?#?|#)(?:\d{1,4}[A-Za-z]?|[A-Z])\b"
)
_STREET = re.compile(
    r"(?<![\w./-])\d{1,5}[a-z]?(?:[/-]\d{1,4})?,? "
    r"(?P<name>(?:(?:[a-zà-ž'-]{1,20}|\d{1,3}(?:st|nd|rd|th)|(?:[nsew]|st|jr|mt)\.) ){1,4}?)"
    rf"(?:(?P<plain>{one_of(_STREETS)})|{one_of(_DOUBTFUL_STREETS)})\b"
    rf"(?: {one_of(_STREETS + ' st dr ct ln way court place close')}\b)?"
    r"(?: (?:[ns][ew]|north|south|east|west)\b)?"
)
_OTHER_STREET = re.compile(
    rf"{_TOWNS} (?:House|Cottage|Farm), {_TOWNS}(?<=Lane|Road|reet)"
    r"|P\.? ?O\.? (?:Box|BOX) \d{1,6}"
    rf"|(?:(?<=\bon )|(?<=\bat )|(?<=\boff )){_TOWNS} (?:Street|Road|Avenue|Lane|Drive|Boulevard)\b"
    rf"|(?:\d{{1,4}},? )?(?:Calle|Avenida|Rua|[Rr]ue|Jalan) (?:(?:de|la|del|du|des) ){{0,2}}{_TOWNS}"
    r"(?:,? \d{1,4}\b)?|[A-Z][a-zäöü]{2,20}(?:straße|strasse|weg|straat|gatan) \d{1,4}"
    rf"|(?:(?<=ves at )|(?<=ive at )|(?<=des at )|(?<=ress is ))\d{{1,5}}[A-Za-z]?,? {_TOWNS}"
)
_OTHER_CUE = re.compile(
    one_of("""box street road avenue lane drive boulevard calle avenida rua_ rue_ jalan straße strasse
    weg_ straat gatan ves_at ive_at des_at ress_is""")
)
_FLAT_BEFORE = re.compile(
    rf"\b(?:{_FLAT},? (?:{_TOWNS}, )?|{_TOWNS} (?:House|Cottage|Court|Farm), |(?:Number|No\.|Flat|Unit|Apartment|Apt\.?) )\Z"
)
_REST = (
    rf"(?:\.?,? {_FLAT})?"
    rf"(?:(?:\.?,? ?\n|\.?,? | in )(?:{_TOWNS}(?:,? ?\n|,? )){{0,3}}{_CODE}"
    rf"|(?:\.?,? in |\.?, ){_TOWNS}(?:, {_TOWNS}(?=[.,;)\n]|$))?)?"
)
_REST_IN_CAPITALS = re.compile(_REST)
_REST_IN_LOWER_CASE = re.compile(
    rf"(?i)(?:,? {_FLAT})?(?:,? (?:[a-z]{{2,20}},? ){{0,3}}{_CODE}|, [a-z]{{3,20}}(?=[.,\n]|$))?"
)
_LIVES = re.compile(r"\b(?:address|addr|home|liv(?:es?|ing)|resid\w+|moved|at|to)\W{1,3}(?:is )?\Z")
_CODE_ALONE = re.compile(
    rf"(?<![\w-])(?:(?![BCLST]\d\d? \d(?:ST|ND|RD|TH))[A-Z]{{1,2}}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{{2}}"
    rf"|{_TOWNS}, [A-Z]{{2}} \d{{5}}(?:-\d{{4}})?)\b"
)
_BEFORE_A_CODE = re.compile(
    rf"\b(?:\d{{1,5}}[A-Za-z]?,? (?:{_WORD}(?: [a-z]{{1,3}})?,? ){{1,7}}|{_TOWNS},? )\Z"
)
_CODE_CUE = re.compile(r" \d(?:[A-Z]{2}|\d{4})\b")
_STREET_CUE = re.compile(rf" {one_of(_STREETS + ' ' + _DOUBTFUL_STREETS)}\b")
_FIELD = re.compile(
    r"(?<![a-z])(?<!mail )(?<!web )(?<!ip )(?:address(?: ?line)?(?: ?\d)?|addr|street|residence"
    rf"|birth ?place|place of birth|(?P<town>city|town|county)){COLON}"
    r"|\b(?:post(?:al)? ?code|zip(?: ?code)?)" + GAP + r"(?=[a-z]{0,2}\d)"
)
_FIELD_CUES = ("addr", "street", "residence", "place", "code", "zip", "city:", "town:", "county:")
# FHIR writes the parts of an address as fields of their own.
_PART = r"(?:use|type|text|line|city|district|state|postal code|country): [^;()\n]{1,100}"
_PARTS = re.compile(rf"{_PART}(?:; {_PART}){{0,9}}")
_FIELD_END = re.compile(
    r"[\n;|\t<\"(]| {2}|(?<!\b[a-z])(?<!\b(?:st|rd|dr|no|mt))(?<!\b(?:ave|apt|ste))\.(?: |$)"
    r"|,? (?:(?:home|cell|mobile) )?(?:tel|phone|mobile|dob|mrn|nhs|date of|next of|[a-z]+:)"
    r"|, (?:lives|with|who|where|and)\b|$"
)
_NO_ADDRESS = re.compile(r"(?i)\[|(?:no|not|none|unknown|same|homeless|n/a|as above|on file)\b")
_LONGEST = 120

_NUMBER = r"[\d一二三四五六七八九十百零A-Za-z-]{1,8} ?"
_DOOR = "(?:号楼|号院|单元|[号栋幢座室楼层弄组队社户期区排巷房舍])"
_DOORS = rf"(?: ?[甲乙附东西南北]?{_NUMBER}{_DOOR}){{1,6}}(?: ?\d{{3,4}}(?![\d年岁]))?"
_ESTATE = "(?:小区|花园|公寓|大厦|广场|新村|家园|社区|胡同|宿舍|家属院|大院|[苑园庭府城湾里])"
_PLACE = rf"(?:街道|大道|[省市区县旗镇乡村屯庄路街巷弄州]|{_ESTATE})"
_LIVING = spaced(
    "住址 地址 现住址 户籍 户籍地 户籍所在地 户口所在地 居住地 出生地 籍贯 家住 现住 现居 常住地"
)
_CHINESE_LABEL = re.compile(
    rf"(?:{_LIVING}(?:{COLON}(?P<field>)|[于在是为 ]{{0,2}})|(?:居住|住在|居于|家在|(?<=,)住(?!院)|我住|搬到|寄到)[于在]?)"
    r"(?!不详|同上|未|无|地|址|住址)"
)
_CHINESE_FIELD = re.compile(rf"(?:[{HAN}A-Za-z\d#-]| (?=\d)|(?<=\d) (?={_DOOR})){{2,60}}")
_CHINESE_NEXT = re.compile(
    "联系|电话|手机|邮编|邮政|工作单位|职业|民族|婚姻|性别|年龄|入院|身份证|主诉|现住|出生|因|[的与]|附近"
)
_TO_THE_LAST_PLACE = re.compile(
    rf".*(?:{_PLACE}|\d ?{_DOOR})(?:{_DOORS}|[\d-]{{3,9}}(?![\d年岁]))?"
)
_IS_A_PLACE = re.compile(rf".[省市县镇村路街]|..区|\d ?{_DOOR}|小区|花园|公寓|胡同")
_NO_HOME = re.compile("医院|病[房区]|[农乡山]村|[地山牧疫郊城市]区$|流行|城市|城镇|科|潮湿|环境")
_NO_DISTRICT = re.compile(
    "医院|卫生|[的和及与或等在]|[农乡]村|[地社病]区|城[乡镇]|乡镇|^[县镇乡][级上里痛静咳吐定]"
)
_CHINESE_STREET = re.compile(
    rf"(?:(?<![通回环旁思套线道走])路|大道|[街巷弄村镇]|{_ESTATE}(?<![里府城]))"
    rf"(?:(?=[ 甲乙]?\d|{_NUMBER}(?:[号栋幢组]|单元)){_DOORS})"
    rf"(?:[{HAN}]{{1,6}}{_ESTATE}(?:{_DOORS})?)?"
)
_CHINESE_DISTRICTS = re.compile(
    rf"(?:[省市][{HAN}]{{2,6}}[区县市]|[县镇乡]|区(?=[{HAN}]{{2,10}}\d{{1,4}}{_DOOR}))"
    rf"[{HAN}]{{2,12}}(?:[镇乡村街区]|(?<![通回环])路|街道|{_ESTATE}(?<![里府城]))(?:{_DOORS})?"
)
_BEFORE_THE_STREET = re.compile(rf"(?:(?![在于到至往住居是从的了去回由址自])[{HAN}]){{1,30}}\Z")
_CHINESE_POSTCODE = re.compile(rf"邮(?:政编码|编){GAP}(\d{{6}})")


def addresses(note: Note) -> Iterator[Span]:
    if note.has_chinese:
        yield from _chinese_labelled(note)
        if note.is_about_patients:
            yield from _chinese_streets(note)
    if note.has_english:
        if any(cue in note.lower for cue in _FIELD_CUES):
            yield from _english_fields(note)
        if note.is_about_patients:
            yield from _english_streets(note)


def _english_fields(note: Note) -> Iterator[Span]:
    for label in _FIELD.finditer(note.lower):
        start = label.end()
        if label["town"] and not note.is_about_patients:
            continue
        parts = _PARTS.match(note.text, start)
        if parts:
            yield Span(*parts.span(), "ADDRESS")
            continue
        field_end = _FIELD_END.search(note.lower, start, start + _LONGEST)
        assert field_end is not None
        value = note.text[start : field_end.start()].rstrip(" ,")
        looks_like_one = value[:1].isupper() or any(map(str.isdigit, value))
        if looks_like_one and not _NO_ADDRESS.match(value):
            yield Span(start, start + len(value), "ADDRESS")


def _english_streets(note: Note) -> Iterator[Span]:
    text = note.text
    if _CODE_CUE.search(text):
        for code in _CODE_ALONE.finditer(text):
            lines = _BEFORE_A_CODE.search(text, max(0, code.start() - _LONGEST), code.start())
            yield Span((lines or code).start(), code.end(), "ADDRESS")
    streets = list(_OTHER_STREET.finditer(text)) if _OTHER_CUE.search(note.lower) else []
    if _STREET_CUE.search(note.lower):
        streets += [street for street in _STREET.finditer(note.lower) if _is_street(note, street)]
    for street in streets:
        start, end = street.span()
        pattern = _REST_IN_LOWER_CASE if text[start:end].islower() else _REST_IN_CAPITALS
        rest = pattern.match(text, end)
        flat = _FLAT_BEFORE.search(text, max(0, start - 50), start)
        yield Span(flat.start() if flat else start, rest.end() if rest else end, "ADDRESS")


def _is_street(note: Note, street: re.Match[str]) -> bool:
    """`12 Elm Close` is a street. `6 Minute Walk` and `2 hours to drive` are not."""
    words = street["name"].split()
    if any(
        len(word) > 1 and is_filler(word) and word not in ("old", "new", "the") for word in words
    ):
        return False
    written = note.text[street.start("name") : street.end()]
    if all(word[0].isupper() or word[0].isdigit() for word in written.split()):
        if street["plain"] or not any(word.isupper() for word in written.split()[-2:]):
            return not {"minute", "lead", "step"} & set(words)
    elif not written.islower():
        return False
    is_home = _LIVES.search(note.lower, max(0, street.start() - 16), street.start())
    return is_home is not None or street[0].endswith(("street", "avenue", "road"))


def _chinese_labelled(note: Note) -> Iterator[Span]:
    if "邮" in note.text:
        yield from (
            Span(*code.span(1), "ADDRESS") for code in _CHINESE_POSTCODE.finditer(note.text)
        )
    for label in _CHINESE_LABEL.finditer(note.text):
        is_field = label["field"] is not None
        value = _CHINESE_FIELD.match(note.text, label.end())
        if value is None or not (is_field or note.is_about_patients):
            continue
        address = _CHINESE_NEXT.split(value[0])[0]
        if not is_field:
            place = _TO_THE_LAST_PLACE.match(address)
            address = place[0] if place else ""
            has_door = any(map(str.isdigit, address)) and "病" not in address
            if not _IS_A_PLACE.search(address) or (_NO_HOME.search(address) and not has_door):
                continue
        if len(address) > 1 and not address.startswith("http"):
            yield Span(label.end(), label.end() + len(address), "ADDRESS")


def _chinese_streets(note: Note) -> Iterator[Span]:
    streets = list(_CHINESE_STREET.finditer(note.text))
    districts = _CHINESE_DISTRICTS.finditer(note.text)
    streets += [found for found in districts if not _NO_DISTRICT.search(found[0])]
    for street in streets:
        before = _BEFORE_THE_STREET.search(note.text, max(0, street.start() - 30), street.start())
        if before:
            yield Span(before.start(), street.end(), "ADDRESS")
