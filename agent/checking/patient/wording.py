"""The words by which a chart and an answer are compared, and those that qualify a fact."""

import re
from functools import cache
from pathlib import Path

import yaml

from agent.checking.names import DISEASE, DRUG, names_in
from agent.checking.quantities.reading import read_quantities
from agent.checking.sentences import folded
from knowledge.words import terms
from tcrag_core.text.language import HAN

# Each of these patterns is for `folded` text.
ADVICE = re.compile(
    r"\b(?:should|must|needs?|ought|recommend\w*|advis\w*|suggest\w*|requir\w*|can(?:not|'t)?|may"
    r"|could|will|would|avoid\w*|stop|continue|give|start|switch|reduce|increase|hold|withhold"
    r"|(?:has|is|are) to|is (?:given|started|stopped|treated|best|due)|(?:contra)?indicat\w*"
    r"|(?:un)?safe|(?:un)?suitable|eligible|candidate|risk|(?:in)?appropriate|(?:in)?correct|right"
    r"|wrong|too|target|(?:ab)?normal|therapeutic|maintenance|threshold|limit|maximum|minimum)\b"
    r"|(?<![反效对])应|[需须宜可能会要禁慎]|建议|推荐|避免|给予|停[用药]|继续|[改换选]用|[减加]量"
    r"|首选|适[合用]|合适|安全|风险|正确|正常|目标|维持|最[大高小低]|[上下]限|[过偏][高低量]"
)
CONDITION = re.compile(
    r"\b(?:if|when(?:ever)?|unless|whether|in case|patients|people|those|anyone)\b"
    r"|\b(?:in|for) (?:\w+ ){1,2}allergy\b|如果|[若如]有|若|是否|(?<![患记])者|时[,应]"
)
RELATIVE = re.compile(
    r"\b(?:mother|father|mum|mom|dad|sister|brother|sibling|son|daughter|wife|husband|partner"
    r"|aunt|uncle|grand\w+|family|fhx?)\b(?! (?:says|reports|states|recalls))"
    r"|(?:母亲|父亲|[其父]母|其父|儿子|女儿|姐|妹|哥|弟|丈夫|妻|家族)(?!代?[诉述])"
)
PAST = re.compile(
    r"\b(?:previous\w*|prior|baseline|formerly|ago|last (?:year|month)|in (?:19|20)\d\d|used to"
    r"|at (?:the )?age|birth)\b|既往|[此以之]前|去年|[年月]前|基线|曾|岁时|出生"
)
DENIAL = re.compile(
    r"\b(?:no|not|never|none|nil|non|denies|denied|negative|without)\b|n't|无|否认|没有|未|不|阴性"
)

# These words only frame a report, as `she`, `has` and `currently` do.
_FRAME = re.compile(
    r"\b(?:she|he|her|his|patient|bed|mrs?|ms|wom[ae]n|m[ae]n|(?:fe)?male|years?|chart(?:ed)?"
    r"|record(?:ed|s)?|notes?|says?|shows?|lists?|listed|documented|known|current(?:ly)?|now|today"
    r"|latest|level|value|result|serum|about|approximately|around|roughly|calculat\w+|estimated?"
    r"|computed?|get|according|because|since|given|due|also|does|drugs?|dose|much|often|yes)\b|'s\b"
    r"|床|患者|病人|患儿|这位|病历|记录|显示|根据|目前|当前|现在|正在|最[近新]|[估计]算|结果|水平"
    r"|因为|由于|鉴于|已知|药物?|剂量|多少|[男女]性?|[其对为约因且岁值用]"
)
_SAME_PERIOD = {r"\b(?:daily|days?)\b|每[日天]": " daily ", r"\bweek(?:ly|s)?\b|每周": " weekly "}
_CLAUSE_END = re.compile(r"(?<!\d),|,(?!\d{3})|[;。、]|\b(?:and|but|with)\b|[且但]")


def keys(text: str) -> set[str]:
    """What a text speaks of. A listed topic, drug or disease has one key in both languages."""
    plain = folded(text).replace("’", "'")
    found = set()
    for name in reversed(names_in(text)):
        if name.family in (DRUG, DISEASE, "state"):
            start, end = name.place
            found.add(name.label)
            plain = plain[:start] + " " * (end - start) + plain[end:]
    plain = re.sub(r"(?<!how)[ -]old\b", " ", plain)
    pattern, topic_of = _topics()
    found |= {topic_of[spelling] for spelling in pattern.findall(plain)}
    plain = _FRAME.sub(" ", pattern.sub(" ", plain))
    for spellings, period in _SAME_PERIOD.items():
        plain = re.sub(spellings, period, plain)
    is_a_pair = re.compile(f"[{HAN}]{{2}}").fullmatch
    return found | {term for term in terms(plain) if not term[0].isdigit() and not is_a_pair(term)}


def topics() -> set[str]:
    """The keys of what any chart may record, such as `allergy` and `weight`."""
    return set(_topics()[1].values())


def without_figures(text: str) -> str:
    for quantity in reversed(read_quantities(text)):
        if not quantity.is_vague:
            start, end = quantity.bounded_place or quantity.place
            text = text[:start] + " " * (end - start) + text[end:]
    return text


def clauses(text: str) -> list[str]:
    """The `folded` parts of a sentence, each of which holds about one fact."""
    return [part.strip() for part in _CLAUSE_END.split(folded(text)) if part.strip()]


@cache
def _topics() -> tuple[re.Pattern[str], dict[str, str]]:
    stored = yaml.safe_load((Path(__file__).parent / "topics.yaml").read_text(encoding="utf-8"))
    topic_of: dict[str, str] = {}
    for topic, spellings in stored.items():
        topic_of |= dict.fromkeys((topic, *spellings), topic)
    alternatives = "|".join(map(re.escape, sorted(topic_of, key=len, reverse=True)))
    starts = r"(?:(?<![a-z/])|(?![a-z]))"
    ends = r"(?:s?(?![a-z])|(?<![a-z]))"
    return re.compile(f"{starts}({alternatives}){ends}"), topic_of
