"""Chinese addresses, after a label or by their shape."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.spans import COLON, GAP, Note, Span, spaced
from tcrag_core.text.language import HAN

_NUMBER = r"[\d一二三四五六七八九十百零A-Za-z-]{1,8} ?"
_DOOR = "(?:号楼|号院|单元|[号栋幢座室楼层弄组队社户期区排巷房舍])"
_DOORS = rf"(?: ?[甲乙附东西南北]?{_NUMBER}{_DOOR}){{1,6}}(?: ?\d{{3,4}}(?![\d年岁]))?"
_ESTATE = "(?:小区|花园|公寓|大厦|广场|新村|家园|社区|胡同|宿舍|家属院|大院|[苑园庭湾])"
_PLACE = rf"(?:街道|大道|[省市区县旗镇乡村屯庄路街巷弄州府城里]|{_ESTATE})"

_FIELDS = spaced(
    "住址 地址 户籍 户籍地 户籍所在地 户口所在地 居住地 出生地 籍贯 家住 现住 现居 常住地"
)
_LABEL = re.compile(
    rf"(?:{_FIELDS}(?:(?:{COLON}|(?<=籍贯))(?P<field>)|[于在是为 ]{{0,2}})"
    r"|(?:居住|住在|居于|家在|住(?<=,住)(?!院)|(?<![^:,。出])生于|我住|搬到|寄到)[于在]?)"
    r"(?!不详|同上|未|无(?!锡)|地|址|住址|http)"
)
_VALUE = re.compile(rf"(?:[{HAN}A-Za-z\d#-]| (?=\d)|(?<=\d) (?={_DOOR})){{2,60}}")
_NEXT_FIELD = re.compile(
    "联系|电话|手机|邮编|邮政|工作单位|职业|民族|婚姻|性别|年龄|入院|身份证|主诉|诊断|现住|出生"
    "|[因的与]|附近"
)
_TO_THE_LAST_PLACE = re.compile(
    rf".*(?:{_PLACE}|\d ?{_DOOR})(?:{_DOORS}|[\d-]{{3,9}}(?![\d年岁]))?"
)
_IS_A_PLACE = re.compile(rf".[省市县镇村路街]|..区|\d ?{_DOOR}|小区|花园|公寓|胡同")
# To live in the country, or in an area where a disease is endemic, is part of the history.
_NO_HOME = re.compile("医院|病[房区]|[农乡山]村|[地山牧疫郊城市]区$|流行|城市|城镇|科|潮湿|环境")
_POSTCODE = re.compile(rf"邮(?:政编码|编){GAP}(\d{{6}})")

# With no label, an address has a street with a number, or several districts in a row.
_STREET = re.compile(
    rf"(?:路(?<![通回环旁思套线道走]路)|大道|[街巷弄村镇]|{_ESTATE})"
    rf"(?=[ 甲乙]?\d|{_NUMBER}(?:[号栋幢组]|单元)){_DOORS}"
    rf"(?:[{HAN}]{{1,6}}{_ESTATE}(?:{_DOORS})?)?"
)
_DISTRICTS = re.compile(
    rf"(?:[省市][{HAN}]{{2,6}}[区县市]|[县镇乡]|区(?=[{HAN}]{{2,10}}\d{{1,4}}{_DOOR}))"
    rf"[{HAN}]{{2,12}}(?:[镇乡村街区]|(?<![通回环])路|街道|{_ESTATE})(?:{_DOORS})?"
)
_HOME_TOWN = re.compile(rf"(?<![{HAN}])([{HAN}]{{2,3}}省[{HAN}]{{2,10}}[市县区])人(?![{HAN}])")
_NO_DISTRICTS = re.compile(
    "医院|卫生|[的和及与或等在]|[农乡]村|[地社病]区|城[乡镇]|乡镇|^[县镇乡][级上里痛静咳吐定]"
)
_BEGINNING = re.compile(rf"(?:(?![在于到至往住居是从的了去回由址自])[{HAN}]){{1,30}}\Z")


def chinese_addresses(note: Note) -> Iterator[Span]:
    for code in _POSTCODE.finditer(note.text):
        yield Span(*code.span(1), "ADDRESS")
    yield from _labelled(note)
    if note.is_about_patients:
        yield from _by_their_shape(note.text)


def _labelled(note: Note) -> Iterator[Span]:
    for label in _LABEL.finditer(note.text):
        value = _VALUE.match(note.text, label.end())
        if value is None:
            continue
        address = _NEXT_FIELD.split(value[0])[0]
        if label["field"] is None:
            address = _address_in_a_sentence(address) if note.is_about_patients else ""
        if len(address) > 1:
            yield Span(label.end(), label.end() + len(address), "ADDRESS")


def _address_in_a_sentence(words: str) -> str:
    place = _TO_THE_LAST_PLACE.match(words)
    if place is None or not _IS_A_PLACE.search(place[0]):
        return ""
    has_a_door = any(map(str.isdigit, place[0])) and "病" not in place[0]
    return place[0] if has_a_door or not _NO_HOME.search(place[0]) else ""


def _by_their_shape(text: str) -> Iterator[Span]:
    if "省" in text:
        yield from (Span(*town.span(1), "ADDRESS") for town in _HOME_TOWN.finditer(text))
    endings = list(_STREET.finditer(text))
    endings += [found for found in _DISTRICTS.finditer(text) if not _NO_DISTRICTS.search(found[0])]
    for ending in endings:
        beginning = _BEGINNING.search(text, max(0, ending.start() - 30), ending.start())
        if beginning:
            yield Span(beginning.start(), ending.end(), "ADDRESS")
