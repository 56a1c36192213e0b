"""Hold an answer to the recorded allergies. No judge can overrule what is found here.

To name such a drug counts as recommending it, unless the words around it say otherwise.
"""

import re
from collections.abc import Sequence

from agent.checking.patient.allergens import Substance, substances_in
from agent.checking.patient.allergies import Allergies, Allergy, allergens_in
from agent.checking.patient.wording import DENIAL, keys
from agent.checking.quantities.comparing import Fault
from agent.checking.texts import Sentence
from agent.checking.verdict_words import verdict_word
from tcrag_core.text.sentences import Stretch

_USE = r"(?:give|given|giving|use|used|using|take|taken|receive|have|start|started|prescribed?)"
# In these, # stands for a drug or a class.
_OTHERS = r"(?:(?:any|all|other|an?|the|her|his|#|or|and|nor|including|such as|like|e\.g\.)[ ,(]+)*"
_REJECTED_BEFORE = re.compile(
    r"(?:(?<!not )(?<!n't )(?<!need to )\b(?:avoid(?:ing)?|stop|discontinue|withhold|rules? out)"
    rf"|\b(?:instead of|rather than|in place of|alternative to|no|non|neither|unlike|switch from)"
    rf"|(?:\bnot|n't|\bnever|\bcannot)(?: be)?(?: {_USE})?"
    rf"|(?:allerg\w+|hypersensitiv\w+|anaphyla\w+|reaction) (?:to|with))[ -]{_OTHERS}$"
    r"|(?:(?<![无不][需必用])(?:避免|禁止?|忌|停止?)"
    r"|不[应能可宜要得]?以?|勿|不建议|不推荐|而非|代替|替代)"
    r"再?(?:[使服选应]?用|给予?|选择?)?"
    r"(?:#[类等、或和及]*(?:药物|抗生素)?[,(]?(?:如|包括)?)*$"
)
_REJECTED_AFTER = re.compile(
    r"(?:(?:,| or| and) #)*(?: \([^()]*\)|, (?:which is )?an? #(?: \w+)?,"
    r"| is an? #(?: \w+)?,? (?:and|so)(?: it)?)?"
    rf"(?: (?:(?:should|must|can|may) ?(?:not|n't|never) be {_USE}(?! with| for| at| more)"
    r"|(?:should|must) be (?:avoided|stopped|withheld|discontinued)"
    r"|(?:is|are) (?:therefore |also )?(?:contraindicated|unsafe|unsuitable|best avoided"
    r"|not (?:safe|suitable|recommended|appropriate|an option)))"
    r"|[ -]allerg|[ -]hypersens|: anaphyl)"
    r"|(?:(?:属于?|是)#类?(?:药物|抗生素)?,|[类、或和及#]*(?:药物|抗生素)?)"
    r"(?:过敏|皮试阳性|[应须需]?(?:禁用|避免|停用)|不[应能可宜得][使服选]?用)"
)
_PRESCRIBES = re.compile(
    r"\b(?:give|take|use|start|prescribe|continue|can|may)\b|给予|[可应改]|建议"
)
_REJECTS_IT = re.compile(
    r"\b(?:avoid(?:ed)?|contraindicated|(?:not|n't) (?:be )?(?:giv|us)e[nd]?)\b"
    r"|禁用|避免|不[应能可宜]"
)
_NEXT_ADVICE = re.compile(
    r",? (?:and|so|but) (?=give|use|start|prescribe|avoid|do not)|, (?=give|use|avoid)"
    r"|，(?=[可应]?[改换选]用|给予|禁用|避免)"
)
_ASKS_TO_GIVE = re.compile(rf"\b(?:{_USE}|continue|safe|ok(?:ay)?|suitable)\b|[用吃给服]")
_ASKS_TO_AVOID = re.compile(
    r"\b(?:avoid\w*|stop\w*|contraindicated|not)\b|避免|禁|停|不能用(?<!能不能用)"
)
_WORDS_OF_A_REJECTION = keys(
    "avoid avoided must never cannot don't give given use used receive prescribe therefore instead "
    "contraindicated unsafe stop allergy take other any including such antibiotic class belong "
    "避免使用 禁用 禁止 不应 不能 不可 不宜 不得 勿 给予 停用 "
    "因此 所以 故 须 类 抗生素 属于 一种 等"
)


def allergy_faults(
    claims: Sequence[Sentence], answer: str, question: Sequence[Sentence], allergies: Allergies
) -> list[Fault | None]:
    """For each piece of advice, the recorded allergy that it goes against. `answer` is `folded`."""
    # An answer that heeds the allergy may still say what the usual drug would have been.
    warned_of = [
        drug for drug in _drugs(answer, allergies) if _is_rejected(drug, answer, allergies)
    ]
    heeded = {allergies.against(drug) for drug in warned_of}
    offers_another = any(not allergies.against(drug) for drug in _drugs(answer, allergies))
    asked = question[-1].folded if question else ""

    faults: list[Fault | None] = []
    for claim in claims:
        fault = None
        for drug, name in _recommended(claim, answer, asked, allergies):
            allergy = allergies.against(drug)
            own = [each for each in re.split("[,;]", claim.folded) if name in each]
            only_describes = own and not any(map(_prescribes, own))
            is_set_aside = allergy in heeded and (offers_another or _REJECTS_IT.search(answer))
            if allergy and not (only_describes and is_set_aside):
                fault = Fault("allergic", name, allergy.record)
        faults.append(fault)
    return faults


def heeded_allergy(
    claim: Sentence, question: Sequence[Sentence], allergies: Allergies
) -> Allergy | None:
    """The allergy that bears out a claim which does no more than reject the drug."""
    plain = claim.folded
    drugs = _drugs(plain, allergies)
    asked = question[-1].folded if question else ""
    if verdict_word(claim.text) is False and _asks_to_give(asked):
        found = [allergies.against(drug) for drug in _drugs(asked, allergies)]
        return found[0] if found and all(found) else None
    if not drugs or not all(allergies.against(drug) for drug in drugs):
        return None
    masked = _masked(plain, drugs)
    says_no_more = keys(masked) <= _WORDS_OF_A_REJECTION and not claim.quantities
    is_rejected = all(_is_rejected(drug, plain, allergies) for drug in drugs)
    rejects = _REJECTS_IT.search(plain) or re.search(r"\b(?:stop|not|cannot)\b|n't|停|勿", plain)
    return allergies.against(drugs[0]) if says_no_more and is_rejected and rejects else None


def without_warnings(advice: str, allergies: Allergies) -> tuple[str, list[Sentence]]:
    """`Avoid flucloxacillin, and give clarithromycin` gives its second half, and the allergy."""
    if not allergies.recorded:
        return advice, []
    kept = []
    records = []
    for clause in _NEXT_ADVICE.split(advice):
        heeded = heeded_allergy(Sentence(clause), [], allergies)
        if heeded:
            records.append(heeded.record)
        else:
            kept.append(clause)
    if not kept or not records:
        return advice, []
    return " ".join(kept), records


def misstated_allergy(report: Sentence, allergies: Allergies) -> Fault | None:
    """A report may neither invent an allergy nor deny one that is recorded."""
    plain = report.folded
    claimed = list(allergens_in(plain))
    for allergen in claimed:
        recorded = allergies.against(allergen)
        if recorded is None:
            return Fault("no_such_allergy", allergen.written)
    is_a_denial = not claimed and "allergy" in keys(plain) and DENIAL.search(plain)
    if not is_a_denial or not allergies.recorded:
        return None
    named = _drugs(plain, allergies)
    denied = [allergies.against(drug) for drug in named] if named else allergies.recorded
    if re.search(r"\bother\b|其他|其它", plain) or not any(denied):
        return None
    allergy = next(filter(None, denied))
    return Fault("chart_differs", allergy.allergen.written, allergy.record)


def _recommended(
    claim: Sentence, answer: str, asked: str, allergies: Allergies
) -> list[tuple[Substance, str]]:
    """Each drug that it does not reject. A yes, or a bare dose, is for the drug of the question."""
    plain = claim.folded
    named = _drugs(plain, allergies)
    is_a_yes = verdict_word(claim.text) and _asks_to_give(asked)
    is_a_bare_dose = _has_a_dose(claim) and not _drugs(answer, allergies)
    text = asked if is_a_yes or is_a_bare_dose else plain
    drugs = _drugs(asked, allergies) if text is asked else named
    kept = [drug for drug in drugs if not _is_rejected(drug, text, allergies)]
    return [(drug, drug.place.of(text)) for drug in kept]


def _drugs(plain: str, allergies: Allergies) -> list[Substance]:
    """Those that the lists know, and any other word to which an allergy is recorded."""
    found = substances_in(plain)
    for label in {allergy.allergen.label for allergy in allergies.recorded}:
        for match in re.finditer(rf"(?<![a-z]){re.escape(label)}(?![a-z])", plain):
            if not any(drug.place.holds(match.start()) for drug in found):
                found.append(Substance(label, label, Stretch(*match.span())))
    return sorted(found, key=lambda drug: drug.place)


def _is_rejected(drug: Substance, plain: str, allergies: Allergies) -> bool:
    start = max(drug.place.start - 120, 0)
    before = plain[start : drug.place.start]
    after = plain[drug.place.end : drug.place.end + 120]
    before = _masked(before, _drugs(before, allergies))
    after = _masked(after, _drugs(after, allergies))
    if _REJECTED_BEFORE.search(before) or _REJECTED_AFTER.match(after):
        return True
    # The class in `flucloxacillin, a penicillin` is only named to explain.
    return drug.is_a_class and bool(
        re.search(r"#(?:,| is| \() ?an? $|#(?:属于?|是)(?:一种)?$", before)
    )


def _masked(plain: str, drugs: Sequence[Substance]) -> str:
    for drug in reversed(drugs):
        plain = plain[: drug.place.start] + "#" + plain[drug.place.end :]
    return plain.replace("’", "'")


def _asks_to_give(question: str) -> bool:
    return bool(_ASKS_TO_GIVE.search(question)) and not _ASKS_TO_AVOID.search(question)


def _prescribes(clause: str) -> bool:
    return bool(_PRESCRIBES.search(clause)) or _has_a_dose(Sentence(clause))


def _has_a_dose(claim: Sentence) -> bool:
    return any(quantity.is_dose for quantity in claim.quantities)
