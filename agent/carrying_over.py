"""Complete a follow-up with the words of the questions before it, with no model.

"And for a child?" after "Adrenaline dose for an adult?" gives "And for a child (adrenaline dose)?".
"""

import re
from collections.abc import Sequence

from agent.checking.kinds import needs_no_search
from agent.checking.names import AGE_GROUP, DISEASE, DRUG, names_in
from agent.checking.quantities.reading import read_quantities
from agent.checking.sentences import folded
from knowledge.words import terms
from tcrag_core.text.language import has_han
from tcrag_core.text.sentences import Stretch

_LINK = r"^\W*(?:(?:and|but|also|then|so|what about|how about|what if)\b|那么?|还有|如果|要是)|呢"
# These point back to a drug or a disease. The "it" of "Is it safe to ..." points to nothing.
_THING = (
    r"\bit\b(?! \w+ (?:to|that)\b)|\b(?:its|them|same|instead)\b|\bth(?:is|at)\W*$"
    r"|\bth(?:is|at|ese|ose) (?:drug|dose|medicine|one|safe|be)s?\b|它|[该此]药|[这那]个药|上述"
)
_ANYONE = (
    r"\b(?:it|they|their|th[eo]se|s?he|her|his|him)\b|\bis th(?:is|at)\b|^[他她其][的能可应需]"
)
_LEANS_BACK = re.compile(f"{_LINK}|{_THING}")
_ONLY_POINTS = re.compile(f"{_LINK}|{_THING}|{_ANYONE}")
_KIND_OF_DOSE = re.compile(
    r"\b(?:max(?:imum)?|min(?:imum)?|highest|lowest|starting|initial|loading|maintenance|usual)\b"
    r"|最[大小高低]|起始|初始|负荷|维持|常用"
)
# These ask, and name no subject. The follow-up does its own asking.
_ASKING_WORDS = re.compile(
    r"\b(?:what|which|who|when|where|why|how(?: often| much| many| long)?|is|are|was|were|do|does|"
    r"can|should|the|an?|for|of|in|at|to|be|i|and|about)\b|['’]s\b"
    r"|是?多少|是?什么|怎么|如何|请问|[吗呢]|[?,;:!。、()]|\.(?!\d)"
)
# A question that is made only of such words asks more about the subject before it.
_ASPECTS = terms(
    "dose dosage maximum minimum starting usual daily side effects interactions contraindications "
    "monitoring alternatives route duration given taken safe pregnancy children child adults "
    "elderly kg years old "
    "剂量 最大剂量 起始剂量 用量 用法 副作用 不良反应 禁忌 疗程 儿童 成人 老人 孕妇"
)
_CONDITION = re.compile(
    r"(?P<allergy>allerg\w*|过敏(?!性))|(?P<pregnancy>pregnan\w*|妊娠|怀孕|孕妇)"
)
_LAST_WORDS = re.compile(r"(?:\b[a-z]+ ){1,2}$")  # These say what a figure is: "eGFR of 20".
_BARE_AGE = re.compile(
    r"(?P<number>\d+(?:\.\d+)?) ?(?P<unit>(?:year|month|week|day)s?|岁|个月|天)?"
)
_ASKS_THE_AGE = re.compile(r"(?:how old|\bage\b|几岁|多大|年龄)[^?.。]*\?\W*$")
_FINAL_MARKS = "?？.。!！ "
_NEARBY = 40
_QUESTIONS_LOOKED_AT = 8
_MOST_CHARACTERS = 300


def with_its_subject(question: str, earlier: Sequence[str]) -> str:
    """The question as it is, if it stands by itself."""
    whole = ""
    for asked in [*earlier[-_QUESTIONS_LOOKED_AT:], question]:
        if needs_no_search(asked, has_history=True):
            continue
        subject = _subject(whole, follow_up=asked) if _follows_up(asked) else ""
        whole = with_an_aside(asked, subject) if subject else asked
    return whole or question


def with_an_aside(question: str, aside: str) -> str:
    """It goes before the question mark, since the check reads the last sentence as the question."""
    words = question.rstrip(_FINAL_MARKS)
    return f"{words} ({aside.rstrip(_FINAL_MARKS)}){question[len(words) :]}"


def as_an_age(reply: str, asked_back: str) -> str:
    """After "How old is the child?", "4 years" is an age and no duration."""
    bare_age = _BARE_AGE.fullmatch(folded(reply).rstrip(_FINAL_MARKS))
    if not bare_age or not _ASKS_THE_AGE.search(folded(asked_back)):
        return reply
    if has_han(reply + asked_back):
        return f"年龄{bare_age['number']}{bare_age['unit'] or '岁'}"
    return f"{bare_age['number']} {bare_age['unit'] or 'years'} old"


def own_terms(follow_up: str) -> set[str]:
    """What it says itself, without the words that only point back."""
    pieces = _ONLY_POINTS.split(folded(follow_up))
    return {term for piece in pieces for term in terms(piece)}


def left_behind(earlier: Sequence[str], now: str) -> list[str]:
    """What the earlier questions said of the patient, where `now` says nothing of that kind."""
    said: dict[str, str] = {}
    for asked in earlier[-_QUESTIONS_LOOKED_AT:]:
        said |= _patient_facts(asked)
    kept = _patient_facts(now)
    return [words for kind, words in said.items() if kind not in kept]


def _patient_facts(text: str) -> dict[str, str]:
    """By their kind, such as `age`."""
    plain = folded(text)
    places: dict[str, Stretch] = {}
    for name in names_in(plain):
        if name.family == AGE_GROUP:
            places["age"] = name.place
    places |= {each.trait: each.place for each in read_quantities(plain) if each.trait}
    for match in _CONDITION.finditer(plain):
        places[match.lastgroup or ""] = Stretch(*match.span())
    facts = {}
    for kind, (start, end) in places.items():
        before = _LAST_WORDS.search(plain[max(start - _NEARBY, 0) : start])
        facts[kind] = f"{before[0] if before else ''}{plain[start:end]}".strip()
    return facts


def _follows_up(question: str) -> bool:
    if len(question) > _MOST_CHARACTERS:
        return False
    plain = folded(question)
    leaning = _LEANS_BACK.search(plain)
    if leaning:  # In "What is metformin, and what is its dose?" the pointer stays within.
        return leaning[0] == "呢" or not _names_a_subject(plain[: leaning.start()])
    if _names_a_subject(plain):
        return False
    if re.search(_ANYONE, plain):
        return True
    named = terms(_ASKING_WORDS.sub(" ", plain)) - _ASPECTS
    return all(term.isdecimal() for term in named)


def _names_a_subject(text: str) -> bool:
    return any(name.family in (DRUG, DISEASE) for name in names_in(text))


def _subject(before: str, *, follow_up: str) -> str:
    """The words of the question before, less those for which the follow-up has its own."""
    plain = folded(before)[-_MOST_CHARACTERS:]
    for start, end in _replaced(plain, follow_up):
        plain = plain[:start] + " " * (end - start) + plain[end:]
    if _KIND_OF_DOSE.search(folded(follow_up)):
        plain = _KIND_OF_DOSE.sub(" ", plain)
    plain = _ONLY_POINTS.sub(" ", plain)
    said = terms(follow_up)
    kept = []
    for word in _ASKING_WORDS.sub(" ", plain).split():
        if terms(word) - said:
            kept.append(word)
    return " ".join(kept)


def _replaced(before: str, follow_up: str) -> list[Stretch]:
    """A child takes the place of an adult, of that adult's age and weight, and so on."""
    families = {name.family for name in names_in(follow_up)}
    if re.search(_THING, folded(follow_up)):  # A second drug then joins the first.
        families -= {DRUG, DISEASE}
    kinds = {quantity.trait or quantity.kind for quantity in read_quantities(follow_up)}
    if AGE_GROUP in families or "age" in kinds:
        families.add(AGE_GROUP)
        kinds |= {"age", "weight"}
    places = [name.place for name in names_in(before) if name.family in families]
    for quantity in read_quantities(before):
        if (quantity.trait or quantity.kind) in kinds:
            places.append(quantity.place)
    return places
