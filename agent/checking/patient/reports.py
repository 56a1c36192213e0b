"""Part a claim into what it reports about the patient, and what it advises or says in general.

`Her eGFR is 20, so stop metformin` has one of each. Only the wordings here make a report. All
other text is advice, which no chart and no instruction can support.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.checking.names import DRUG, labels, names_in
from agent.checking.patient.evidence import Evidence
from agent.checking.patient.orders import endorses, has_an_order
from agent.checking.patient.wording import ADVICE, CONDITION, keys, topics, without_figures
from agent.checking.quantities.quantity import close
from agent.checking.quantities.reading import read_quantities
from agent.checking.sentences import folded
from agent.checking.texts import Sentence, all_quantities
from agent.checking.verdict_words import verdict_word

_PATIENT = r"(?:she|he|(?:the|this|your) (?:patient|child|boy|girl)|bed \d+|(?:mrs?|ms)\.? \w+)"
_HERS = rf"(?:her|his|{_PATIENT}'s)"
_IN_CHINESE = r"(?:(?:该|这位|此|本例)?(?:患者|病人|患儿)|[她他其]|\d+床)"
_CLAUSE_START = re.compile(
    r"(?<=[,;])(?!\d{3})(?<!\d,(?=\d))|(?<= )(?=(?:so|because|since|therefore|which|but|due to)\b"
    rf"|(?:as|given|and) (?:that )?(?:{_PATIENT}|{_HERS})\b|and (?:should|must|needs|can)\b)"
)
_REASON = r"(?:because(?: of)?|since|as|given(?: that)?|due to|in view of) |因为?|由于|鉴于|考虑到"
_LINK = re.compile(
    rf"(?:(?:and|but|so|therefore|thus|hence),? |{_REASON}|(?:with|at) (?=an? |{_HERS} )"
    r"|因此|所以|故|[且但])*"
)
_OPENS_A_REPORT = re.compile(
    rf"{_PATIENT}(?: \w+ly| also| now| still)? "
    r"(?:is|was|has|had|weighs|takes|took|uses|reports|tolerates|tolerated|does(?: not|n't))\b"
    rf"|{_HERS} |(?:according to )?the (?:chart|record|notes|order|calculator)\b"
    rf"|{_IN_CHINESE}|(?:根据)?(?:病历|医嘱)"
)
_NAMES_NO_ONE = re.compile(
    r"the (?:patient|child)|患者|病人|患儿|其"
)  # A guideline says these too.
_IS_ON_IT = re.compile(
    r"\b(?:takes|taking|took|(?:is|was|been) (?:\w+ly )?(?:on|prescribed|receiving)|was given"
    r"|current(?:ly)?|chart(?:ed)?|record(?:ed)?|listed|ordered|does \w+(?: \w+)? take"
    r"|is \w+(?: \w+)? on)\b|目前|当前|正在?[服使用]|现[服用在]|在[服用吃]|一直|已|医嘱|病历"
)
_MENTIONS_THE_PATIENT = re.compile(rf"\b(?:{_PATIENT}|{_HERS}|him)\b|{_IN_CHINESE}")
_MENTIONS_THE_CHART = re.compile(
    r"\b(?:chart|record|notes?|context|case|summar\w+|handover)\b|病[历情例史]|总结|概括|交班"
)
_ASKS_FOR_ADVICE = re.compile(
    r"\b(?:why|treat\w*|manage\w*|stopped)\b|为什么|怎么|如何|治疗|处理|[给用吃打]多[少大]"
)


class Parts(NamedTuple):
    report: str
    advice: str


def parts_of(claim: Sentence, question: Sequence[Sentence], evidence: Evidence) -> Parts:
    if not evidence.records:
        return Parts("", claim.text)
    is_asked_for = asks_about_the_chart(question, evidence)
    if verdict_word(claim.text) is not None:
        return Parts(claim.text, "") if is_asked_for else Parts("", claim.text)

    plain = claim.folded.replace("’", "'")
    starts = sorted({0, *(match.start() for match in _CLAUSE_START.finditer(plain))})
    reports: list[str] = []
    advice: list[str] = []
    follows_a_report = False
    is_conditional = False
    for start, end in zip(starts, [*starts[1:], len(plain)], strict=True):
        clause = plain[start:end].strip()
        is_conditional |= bool(CONDITION.search(clause))
        lists_orders = follows_a_report and _IS_ON_IT.search(folded("".join(reports)))
        goes_on = (follows_a_report or is_asked_for) and _goes_on_reporting(
            clause, question, evidence, may_be_an_order=is_asked_for or bool(lists_orders)
        )
        follows_a_report = not is_conditional and (
            goes_on or _is_a_report(clause, question, evidence)
        )
        (reports if follows_a_report else advice).append(claim.text[start:end])

    parts = Parts(_joined(reports), _joined(advice))
    # In `she takes it daily, which is right`, the sources have to bear out the dose as well.
    if not reports or (endorses(folded(parts.advice)) and has_an_order(parts.report)):
        return Parts("", claim.text)
    return parts


def asks_about_the_chart(question: Sequence[Sentence], evidence: Evidence) -> bool:
    """Whether it asks for nothing but what is on record, as `What is she allergic to?` does."""
    if not question or asks_for_advice(question):
        return False
    plain = question[-1].folded
    asked = keys(without_figures(plain))
    names = {name.label for name in question[-1].names}
    drugs = labels(question[-1].names, DRUG)
    if drugs and "allergy" not in asked and not _IS_ON_IT.search(plain):
        return False
    is_hers = _mentions_the_patient(plain) or (asked <= evidence.all_keys and not names)
    is_only_a_topic = bool(asked) and asked <= topics() | names
    return bool(is_hers and is_only_a_topic) or _asks_for_a_result(asked, evidence)


def asks_for_advice(question: Sequence[Sentence]) -> bool:
    plain = question[-1].folded if question else ""
    plain = re.sub(r"\b(?:can|could|would) you\b|\bgive me\b", "", plain)
    asks_for_a_dose = re.search(r"\bdos(?:e|age|ing)\b|剂量|用量", plain)
    asks_for_a_new_dose = asks_for_a_dose and not _IS_ON_IT.search(plain)
    return bool(ADVICE.search(plain) or _ASKS_FOR_ADVICE.search(plain) or asks_for_a_new_dose)


def a_report_can_answer(question: Sequence[Sentence], evidence: Evidence) -> bool:
    """No chart says what reverses heparin, nor what she should take."""
    plain = " ".join(sentence.folded for sentence in question)
    is_about_her = _mentions_the_patient(plain) or _MENTIONS_THE_CHART.search(plain)
    is_on_record = not question or evidence.computed or asks_about_the_chart(question, evidence)
    return bool(is_about_her or is_on_record) and not asks_for_advice(question)


def _mentions_the_patient(plain: str) -> bool:
    return bool(_MENTIONS_THE_PATIENT.search(plain))


def _goes_on_reporting(
    clause: str, question: Sequence[Sentence], evidence: Evidence, may_be_an_order: bool
) -> bool:
    """After a report, or where one was asked for, a clause in the chart's own words is one too."""
    link, body = _unlinked(clause)
    own = keys(without_figures(body))
    is_a_consequence = re.search(r"\b(?:so|therefore|thus|hence)\b|因此|所以|故", link)
    if ADVICE.search(body) or is_a_consequence or not (own or read_quantities(body)):
        return False
    is_an_order = has_an_order(body) or labels(names_in(body), DRUG)
    is_hers = _IS_ON_IT.search(body) or "allergy" in own
    if is_an_order and not (is_hers or may_be_an_order):
        return False
    return own <= evidence.all_keys | _keys_of(question)


def _is_a_report(clause: str, question: Sequence[Sentence], evidence: Evidence) -> bool:
    link, body = _unlinked(clause)
    if ADVICE.search(body):
        return False
    own = keys(without_figures(body))
    asked = _keys_of(question)
    quantities = [each for each in read_quantities(body) if not each.is_vague]
    if own <= asked and _gives_a_result(body, evidence) and not asks_for_advice(question):
        return True

    # A fact that only the question gives is checked with the advice, as it is without a chart.
    own |= {each.trait for each in quantities if each.trait in ("age", "weight")}
    if own & asked and not own & evidence.all_keys and (quantities or len(question) > 1):
        return False
    if _OPENS_A_REPORT.match(body):
        if has_an_order(body) and not _IS_ON_IT.search(body):
            return False
        return bool(own & evidence.all_keys) or not _NAMES_NO_ONE.match(body)

    # `The eGFR is 20` and `because of a penicillin allergy` name no patient.
    is_a_reason = bool(re.search(_REASON, link))
    if is_a_reason and "allergy" in own and own <= evidence.all_keys:
        return True
    is_exact = not any(each.bound or each.is_range for each in quantities)
    if not quantities or has_an_order(body) or not (is_exact or is_a_reason):
        return False
    is_a_measure = bool(own) and own <= topics() & evidence.all_keys
    return is_a_measure or _asks_for_a_result(own, evidence, besides=asked)


def _gives_a_result(clause: str, evidence: Evidence) -> bool:
    """Whether its last figure is about the one value that a tool has given, and is no dose."""
    figures = read_quantities(clause)
    if not figures or has_an_order(clause):
        return False
    results = all_quantities(evidence.computed)
    return any(close(figures[-1].written[0], result.written[0], 0.05) for result in results)


def _asks_for_a_result(
    wanted: set[str], evidence: Evidence, besides: set[str] | None = None
) -> bool:
    """Whether these keys name a value that a tool gave, and nothing else but `besides`."""
    for result in evidence.computed:
        own = keys(result.text)
        says_no_more = besides is None or wanted <= own | besides
        if says_no_more and wanted & own:
            return True
    return False


def _keys_of(question: Sequence[Sentence]) -> set[str]:
    return set().union(*(keys(sentence.text) for sentence in question))


def _unlinked(clause: str) -> tuple[str, str]:
    """The words that tie it to the rest of its sentence, such as `because`, and what follows."""
    link = _LINK.match(folded(clause))
    assert link
    return link[0], clause[link.end() :]


def _joined(clauses: Sequence[str]) -> str:
    _, text = _unlinked("".join(clauses).strip(" ,，;；"))
    return text.strip(" ,，")
