"""What the words of a cell say about its part in a table, in English and Chinese."""

import re
from collections.abc import Sequence
from functools import lru_cache

from data_prep.readers import fields as keys

_CONTENT_KEYS = frozenset((*keys.TEXT, *keys.QUESTION, *keys.ANSWER, *keys.DIALOGUE))
_MAX_LABEL = 60

_NUMBER = r"[-+−]?(?:\.?\d[\d.,]*|[½¼¾])(?: ?× ?10[⁰-⁹¹²³⁻]+|[⁰-⁹¹²³⁻]+)?"
_COMPARISON = r"(?:[<>≤≥≦≧＜＞=~≈]=?|under|over|above|below|up to|less than|more than|约)"
_AMOUNT = rf"{_COMPARISON}? ?{_NUMBER}(?: ?(?:[-–—~～/]|to|至) ?{_NUMBER})*"
_DOSE_UNIT = (
    r"(?:(?:micro|milli|nano)?(?:grams?|lit(?:re|er)s?)|[mµμun]?g|mcg|[mµμud]?l|[mµμun]?mol|meq"
    r"|[mk]?i?u|units?|tab(?:let)?s?|cap(?:sule)?s?|drops?|puffs?"
    r"|[毫微纳]?[克升]|万?单位|万u|[片粒滴袋支丸])"
)
_OTHER_UNIT = (
    r"(?:%|kg|lbs?|[cm]?m[²2]?|mmhg|°c|s|min(?:ute)?s?|h|hrs?|hours?|d|days?|weeks?|months?|years?"
    r"|times|doses?|n|bpm|cells|million|kcal|千克|公斤|分钟?|小时|[天日周月岁次])"
)
_POWER = "(?:[×x] ?)?10[⁰-⁹¹²³]+"
_ANY_UNIT = f"(?:(?:{_POWER} ?|million )?(?:{_DOSE_UNIT}|{_OTHER_UNIT})|{_POWER})"
_UNIT = re.compile(
    rf"(?:in )?[(（\[]?{_ANY_UNIT}"
    rf"(?: ?(?:[/·]|per|an?|每) ?[(（]?[\d. ]*{_ANY_UNIT}[⁻¹²]*)*(?: daily)?[)）\]]*",
    re.I,
)
# Alone in a sentence, these are ordinary words, as in `neonatal unit` and `填报单位`.
_ORDINARY_WORD = r"(?:[片支丸袋粒滴克升lu]|unit|(?<!国际)单位)(?![a-z])"
_MENTIONED_UNIT = re.compile(
    rf"(?<![a-z'’])(?!{_ORDINARY_WORD}){_DOSE_UNIT}(?![a-z])|\d ?{_DOSE_UNIT}(?![a-z])", re.I
)
_BARE_AMOUNT = re.compile(rf"(?:~~[^~]+~~ ?)?{_AMOUNT}", re.I)
_DOSE = re.compile(rf"(?:~~[^~]+~~ ?)?{_AMOUNT} ?{_DOSE_UNIT}(?![a-z]|/min|/l)", re.I)
_DOSE_WITHIN = re.compile(rf"\d ?{_DOSE_UNIT}(?![a-z]|/min|/l)", re.I)
_STATEMENT = re.compile(r"[^\d:：]{1,20}[:：] ?\S")
# A year, `5-FU`, `24-hour dose` and `1st line` start with a digit, and are names all the same.
_VALUE = re.compile(
    rf"(?:~~)?(?!(?:19|20)\d\d$|\d+(?:-[^\W\d]|st\b|nd\b|rd\b|th\b)){_AMOUNT}", re.I
)

_SUBJECT = re.compile(
    r"(?:drug|medicine|medication|agent|product|generic|brand|name|patient|regimen|vaccine"
    r"|药品|药物|药名|品名|名称|通用名|商品名|姓名|患者|方案)s?$"
)
_FIELD = re.compile(
    r"(?:\b(?:dose|dosage|dosing|strength|route|frequenc(?:y|ie)|interval|duration|limit|rate|unit"
    r"|max(?:imum)?|min(?:imum)?|start|amount|volume|concentration|form(?:ulation)?|class|group"
    r"|population|age|weight|sex|clearance|crcl|e?gfr|(?:contra-?)?indication|diagnosis|allerg(?:y|ie)"
    r"|effect|caution|warning|monitoring|storage|note|comment|remark|date|time|item|parameter|value"
    r"|result|test|range|type|categor(?:y|ie)|description|treatment|condition|presentation|preparation|dilu(?:ent|tion)|administration|stability|interaction|ward|step|stage)s?"
    r"|剂量|用量|用法|规格|剂型|途径|频[次率]|次数|间隔|疗程|[上下]限|极量|速度|单位|浓度|人群|年龄|体重|性别"
    r"|清除率|适应[症证]|禁忌[症证]?|诊断|过敏史|反应|事项|贮藏|备注|日期|时间|项目|指标|结果|范围|[类级组]别"
    r"|[分种]类|类型|科室|配制|溶媒|疾病)$"
)
_BOUND = re.compile(
    r"\b(?:age|weight|clearance|crcl|e?gfr|day|week|step|strength)\b(?<!/day)"
    r"|年龄|体重|清除率|规格"
)
_POPULATION = re.compile(
    r"\b(?:adults?|child(?:ren)?|pa?ediatrics?|infants?|neonat\w+|newborns?|adolescents?|elderly"
    r"|older|pregnan\w+|(?:wo)?men|(?:fe)?males?|renal|hepatic)\b"
    r"|成年?人|儿童|小儿|婴幼?儿|新生儿|青少年|老年|孕妇|妊娠|哺乳|[肝肾]功能"
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:oral(?:ly)?|i\.?[vm]|p[or]|s[cl]|intra\w+|subcutaneous|rectal|topical|loading|initial|maintenance"
    r"|mild|moderate|severe|prophylaxis|crcl|e?gfr|(?:day|week) \d+)\b"
    r"|^(?:(?:modified|prolonged|slow|extended|immediate)[- ]release|tablets?|capsules?|injection)"
    r"|^(?:[缓控]释|肠溶|普通)?(?:片剂?|胶囊)$|^注射[液剂]$"
    r"|口服|静脉|肌[肉内注]|皮下|负荷|[起初]始|维持|[轻中重]度"
)
# These stand where a value would, and so do not make their row a header.
_INSTEAD_OF_A_VALUE = re.compile(
    r"^(?:[-–—/?.…*]+|n/?[ad]|nil|none|unknown|yes|无)$"
    r"|\b(?:no(?!\.| of)|not|avoid(?! in$)|contra-?indicated|see|same|as|half|halve|reduced?|use"
    r"|seek|ask|consult|titrate|adjust|normal|unchanged|stop|withhold)\b"
    r"|[禁慎停忌]用|不[宜推详适需建]|[未遵]|减[量半]|^[同见按]|尚"
)
_DITTO_WORDS = ("ditto", "do.", "idem", "as above", "same as above")
DITTO = frozenset(('"', "''", "”", "〃", "同上", *_DITTO_WORDS, *map(str.capitalize, _DITTO_WORDS)))
_REMARK = re.compile(
    r"[*†‡§¶ᵃᵇᶜᵈᵉᶠᵍ]|\^\(|(?:notes?|source|abbreviations?|备?注|说明|来源) ?[:：\d]", re.I
)
_INSTRUCTION = re.compile(
    r"^(?:halve|reduce|increase|double|avoid|give|take|stop|withhold|monitor|check|dilute|never"
    r"|do not|not for|use with|seek|consult|see) "
    r"|(?:减半|减量|[禁慎停]用|不得\w+|不宜\w+)$(?<=.{5})",
    re.I,
)
_BRACKETS = re.compile(r"[(（\[][^()（）\[\]]*[)）\]]|[*†‡^]")


def is_value(cell: str) -> bool:
    """Whether it opens with an amount, as `81 mg`, `<60` and `10–20 mg daily` do."""
    return _VALUE.match(cell) is not None


def are_units(cells: Sequence[str]) -> bool:
    """Whether these are a row of units. Most must be known ones, and none may be an amount."""
    units = [cell for cell in cells if is_unit(cell)]
    others = [cell for cell in cells if cell not in units and not stands_for_a_value(cell)]
    are_terse = all(len(cell) < 20 and not is_value(cell) for cell in others)
    return bool(units) and len(units) >= len(others) and are_terse


def is_bare_amount(cell: str) -> bool:
    return _BARE_AMOUNT.fullmatch(cell) is not None


def is_dose(cell: str) -> bool:
    """A bare number counts too, since its unit may stand in the header."""
    has_comparison = not cell.lstrip("~")[:1].isdigit()
    return _DOSE.match(cell) is not None or (is_bare_amount(cell) and not has_comparison)


def holds_a_dose(cell: str) -> bool:
    return _DOSE_WITHIN.search(cell) is not None


def has_an_amount(cell: str) -> bool:
    return is_value(cell) or holds_a_dose(cell)


def is_statement(cell: str) -> bool:
    """Whether it has both a label and its value, as `Unit: mg` does."""
    return _STATEMENT.match(cell) is not None


def is_unit(cell: str) -> bool:
    """A bare `10⁶` is an amount, and a bare `Dose` or `min` more likely names a column."""
    if len(cell) > _MAX_LABEL or cell.casefold() in ("dose", "doses", "min", "unit", "day", "week"):
        return False
    return _UNIT.fullmatch(cell) is not None and not is_bare_amount(cell)


def mentions_unit(text: str) -> bool:
    return _MENTIONED_UNIT.search(text) is not None


def is_content_key(cell: str) -> bool:
    """Whether it names a column of a data set, such as `question` or `text`."""
    return len(cell) < _MAX_LABEL and keys.key_of(cell) in _CONTENT_KEYS


def is_subject_label(cell: str) -> bool:
    """Whether it asks what the other values are about, as `Drug` and `药品名称` do."""
    return is_label(cell) and _SUBJECT.search(_words(cell)) is not None


def is_bound_label(cell: str) -> bool:
    """Whether the numbers under it say what a row is for, as those under `Weight` do."""
    return _BOUND.search(cell.casefold()) is not None


def is_label(cell: str) -> bool:
    """Whether it names a kind of value, as `Adult dose (mg)` does."""
    return len(cell) <= _MAX_LABEL and _is_label(cell)


@lru_cache(maxsize=4096)
def _is_label(cell: str) -> bool:
    if is_value(cell) or stands_for_a_value(cell):
        return False
    words = _words(cell)
    return bool(_FIELD.search(words) or _SUBJECT.search(words)) or cell.endswith((":", "："))


def may_name_a_column(cell: str) -> bool:
    is_population = len(cell) <= _MAX_LABEL and names_population(cell)
    return is_label(cell) or (is_population and not holds_a_dose(cell))


def names_population(text: str) -> bool:
    return _POPULATION.search(text.casefold()) is not None


def is_qualifier(cell: str) -> bool:
    """Whether it narrows a dose to some patients, a route or a phase."""
    is_threshold = is_value(cell) and not is_dose(cell)
    return is_threshold or names_population(cell) or bool(_CIRCUMSTANCE.search(cell.casefold()))


def is_same_kind_of_qualifier(one: str, other: str) -> bool:
    """Whether the two are alternatives, as two routes or two groups of patients are."""
    return any(
        kind.search(one.casefold()) and kind.search(other.casefold())
        for kind in (_POPULATION, _CIRCUMSTANCE)
    )


def stands_for_a_value(cell: str) -> bool:
    return _INSTEAD_OF_A_VALUE.search(cell.casefold()) is not None


def is_sentence(cell: str) -> bool:
    if len(cell) > 100 or cell.endswith(("。", "？")):
        return True
    return cell.endswith(".") and cell.count(" ") > 3


def is_remark(cell: str) -> bool:
    """Whether a cell that is alone in its row comments on the table, and heads no rows."""
    is_full_sentence = cell.endswith(("。", ".")) and is_sentence(cell)
    if _INSTRUCTION.search(cell) and not cell.endswith((":", "：")):
        return True
    return is_full_sentence or len(cell) > 300 or _REMARK.match(cell) is not None


def _words(cell: str) -> str:
    words = _BRACKETS.sub("", cell.casefold()).replace("_", " ")
    return words.partition(",")[0].strip(" :：\n")
