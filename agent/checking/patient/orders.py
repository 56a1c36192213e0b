"""Advice to go on as charted takes over the chart's order, which may be the very mistake."""

import re
from collections.abc import Sequence

from agent.checking.names import DRUG, labels
from agent.checking.patient.wording import DENIAL
from agent.checking.quantities.comparing import Fault, Figures
from agent.checking.quantities.quantity import FREQUENCY, Quantity
from agent.checking.quantities.reading import read_quantities
from agent.checking.sentences import clause_stretches
from agent.checking.texts import Sentence, all_names
from agent.checking.verdict_words import verdict_word
from tcrag_core.text.sentences import Stretch

_ENDORSES = re.compile(
    r"\b(?:continue\w*|keep|carry on|stay|correct|right|appropriate|fine|safe|unchanged"
    r"|as (?:charted|prescribed|ordered))\b|继续|维持|照[常旧]|正确|合适|安全|按医嘱"
)


def is_an_order(quantity: Quantity) -> bool:
    """A dose or a frequency. A clearance in mL/min is neither."""
    is_a_clearance = quantity.kind == "volume/time" and "min" in quantity.text
    return (quantity.is_dose and not is_a_clearance) or quantity.kind == FREQUENCY


def has_an_order(text: str) -> bool:
    return any(map(is_an_order, read_quantities(text)))


def endorses(plain: str) -> bool:
    """Whether a `folded` text approves of something, and gives no dose of its own."""
    return bool(_ENDORSES.search(plain)) and not DENIAL.search(plain) and not has_an_order(plain)


def endorsed_fault(
    advice: Sentence, question: Sequence[Sentence], facts: Sequence[Sentence], figures: Figures
) -> Fault | None:
    """The sources give the charted dose of the drug that it approves of on another schedule."""
    says_yes = verdict_word(advice.text) and question
    if not endorses(question[-1].folded if says_yes else advice.folded):
        return None
    drugs = labels(advice.names, DRUG) or labels(all_names([*advice.earlier(1), *question]), DRUG)
    for fact in facts:
        if not drugs & labels(fact.names, DRUG):
            continue
        for order in _orders(fact):
            fault = figures.compare(order).fault if drugs & labels(order.names, DRUG) else None
            if fault and fault.reason == "other_schedule":
                return Fault("wrong_order", order.text.strip(" ,，。."), fault.against)
    return None


def _orders(fact: Sentence) -> list[Sentence]:
    """One line may list several drugs. A clause that names none belongs to the one before it."""
    orders: list[str] = []
    for stretch in clause_stretches(fact.text, Stretch(0, len(fact.text))):
        clause = Sentence(stretch.of(fact.text))
        if labels(clause.names, DRUG) or not orders:
            orders.append("")
        orders[-1] += clause.text
    return [Sentence(order) for order in orders]
