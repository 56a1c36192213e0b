"""The allergies that a record gives the patient."""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from agent.checking.patient.allergens import Substance, substances_in
from agent.checking.patient.records import SECTION
from agent.checking.patient.wording import ADVICE, CONDITION, RELATIVE
from agent.checking.quantities.reading import read_quantities
from agent.checking.texts import Sentence
from tcrag_core.text.sentences import Stretch

_REACTION = r"(?:anaphyla\w+|angio-?o?edema|hives|urticaria|rash|stevens-johnson|sjs)"
_ALLERGY = r"(?:allerg(?:y|ies|ic)|hypersensitiv\w+)"
_PAUSE = re.compile(r"(?<!\d),|,(?!\d{3})|;|\b(?:but|so|because|since|although|though)\b|但|因此")
# A list of allergens follows this. It goes on over commas for as long as they part bare names.
_LEADS_A_LIST = re.compile(
    rf"(?:{_ALLERGY}|{_REACTION})(?: reactions?)? (?:to|with|after|on|from|following|when)\b"
    r"(?: (?:she|he|was|on|given|taking|took|starting|receiving))*|reacts? to\b"
    rf"|(?:allerg(?:y|ies|ens?)(?: \w+)?|allergic) ?(?::| -| includes?| are| is(?= to))"
    r"|^allergies\b|过敏(?:史|药物|原)? ?[:为]"
)
# One allergen, or several, stands just before this.
_FOLLOWS_A_NAME = re.compile(
    rf"(?: (?:drug|class|antibiotic)s?)?[ -]{_ALLERGY}(?! (?:to|is|are)\b)"
    r"| ?(?:[:(→–—-]|->| causes| caused| gave \w+) ?(?:an? |severe |reaction: )?"
    rf"(?:{_REACTION}|{_ALLERGY})"
    r"|类?(?:药物|抗生素)?(?:严重)?"
    r"(?:有?过敏(?!性[鼻紫哮休])|(?<![疗于救])过敏性休克|皮试 ?(?:阳性|\(\+\)))"
    r"|(?: ?[:(]|后|时|[引导][起致])[^无未不没]{0,8}?(?:过敏|[皮药]疹|荨麻疹|喉头水肿|休克)"
)
_JOINS_NAMES = re.compile(r" ?(?:and|or|&|/|、|[和及与或]|类[、和及与或]) ?")
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:no|not|never|non|nil|denies|denied|without)\b|n't)(?:(?!\band\b)[^:]){0,40}$"
    r"|(?:无|否认|没有|未见|未发现|不(?![全良适]))[^:且]{0,16}$"
)
_DENIED_AFTER = re.compile(
    r"\b(?:de-?label\w+|ruled out|disproved|excluded|refuted|negative|entered.in.error)\b"
    r"|: (?:no|none|false)\W*$|排除|阴性|: ?[无否]\W*$|不过敏"
)
_ALL_BUT = re.compile(
    r"\bno (?:\w+ ){0,3}allergies,? (?:except(?: for| to)?|apart from|other than|besides)"
)
_NONE = re.compile(r"\W*(?:(?:none|nil|no|not|unknown)\b|无|否认|不详)")
_TOLERATES = re.compile(
    r"(?<!not )(?<!n't )\btolerat(?:es|ed|ing)\b|(?<![不未])(?<!不能)(?<!无法)耐受"
)
_ENDS_A_LIST = re.compile(
    rf"{SECTION} ?:|\b(?:takes?|taking|on|uses?|has|is|was|needs?|given|started|treated)\b"
    r"|[服使改可]用|口服|目前|正在|予"
)
_ASIDE = re.compile(r"\([^()]{0,80}\)")
_ONE_NAME = re.compile(r"[a-z][a-z-]{3,30}|[^\x00-\x7f]{2,8}")
_LAST_NAME = re.compile(r"(?:[a-z][a-z-]{3,30}|(?<=对)[^\x00-\x7f]{2,8})$")
_NO_NAME = re.compile(
    rf"{_REACTION}|{_ALLERGY}|drugs?|food|known|severe|mild|other|this|that|their|have|with|true"
    r"|seasonal|documented|recorded|reported|confirmed|possible|suspected|multiple|reaction|about"
    r"|check|severity|criticality|status|date|category|type|medications?|antibiotics?|patient|swelling|itching|nausea|vomiting|.*(?:药物|皮疹|过敏).*"
)


@dataclass(frozen=True)
class Allergy:
    allergen: Substance
    record: Sentence


@dataclass(frozen=True)
class Allergies:
    recorded: list[Allergy]
    tolerated: set[str]

    def against(self, drug: Substance) -> Allergy | None:
        """A drug that she is known to tolerate is spared the allergies of its class."""
        for allergy in self.recorded:
            is_spared = drug.label in self.tolerated and drug.label != allergy.allergen.label
            if drug.is_akin_to(allergy.allergen) and not is_spared:
                return allergy
        return None


def allergies_of(facts: Sequence[Sentence]) -> Allergies:
    recorded = []
    tolerated = set()
    for fact in facts:
        recorded += [Allergy(allergen, fact) for allergen in allergens_in(fact.folded)]
        for clause in re.split(r"[():]", _PAUSE.sub("(", fact.folded)):
            if _TOLERATES.search(clause):
                tolerated |= {substance.label for substance in substances_in(clause)}
    return Allergies(recorded, tolerated)


def allergens_in(plain: str) -> Iterator[Substance]:
    """What a `folded` sentence says that the patient is allergic to."""
    is_in_a_list = False
    plain = _ALL_BUT.sub("allergic to", plain)
    if re.search(r"\ballergic to (?:it|them)\b", plain) and not re.search(
        r"(?:not|n't) allergic", plain
    ):
        yield from substances_in(plain)[:1]
    if _DENIED_AFTER.search(plain) and len(substances_in(plain)) == 1:
        return
    for clause in _PAUSE.split(_ASIDE.sub(_without_pauses, plain)):
        clause = clause.strip(" .。")
        lead = _LEADS_A_LIST.search(clause)
        ending = _FOLLOWS_A_NAME.search(clause)
        cue = min(filter(None, (lead, ending)), key=re.Match.start, default=None)
        before = clause[: cue.start()] if cue else ""
        is_not_hers = RELATIVE.search(before) or CONDITION.search(
            before + clause[cue.start() : cue.end() + 1].replace("when", "") if cue else ""
        )
        if is_not_hers or _DENIED_BEFORE.search(before) or _DENIED_AFTER.search(clause):
            is_in_a_list = is_in_a_list and not cue
            continue
        if ending:
            yield from _just_before(clause[: ending.start()])
        if lead or is_in_a_list:
            listed = clause[lead.end() :] if lead else clause
            is_in_a_list = yield from _listed(listed)


def _listed(text: str) -> Generator[Substance, None, bool]:
    """The allergens that open the text. It returns whether their list may go on after it."""
    text = _ASIDE.sub("", text)
    endings = [each.search(text) for each in (_ENDS_A_LIST, _TOLERATES, ADVICE)]
    end = min((ending.start() for ending in endings if ending), default=len(text))
    names = text[:end]
    is_an_order = any(quantity.is_dose for quantity in read_quantities(names))
    is_tolerated = _TOLERATES.match(text, end) and not re.search(r"\band\b", names)
    if _NONE.match(names) or is_tolerated or (is_an_order and not re.search(_REACTION, text)):
        return False
    for item in re.split(r"\band\b|\bor\b|[/、和及]", names):
        yield from substances_in(item) or _unlisted(_ONE_NAME.fullmatch(item.split(":")[0].strip()))
    return end == len(text)


def _just_before(text: str) -> Iterator[Substance]:
    """The names that end the text, as those of `penicillin and sulfa` do."""
    end = len(text)
    for substance in reversed(substances_in(text)):
        between = text[substance.place.end : end]
        is_last = end == len(text) and re.fullmatch(r"[^\x00-\x7f]{0,4}| [a-z]", between)
        if not is_last and not _JOINS_NAMES.fullmatch(between):
            break
        yield substance
        end = substance.place.start
    if end == len(text):
        yield from _unlisted(_LAST_NAME.search(text))


def _unlisted(name: re.Match[str] | None) -> list[Substance]:
    """A word that no list knows is an allergen too, if it stands just where one would."""
    if name is None or _NO_NAME.fullmatch(name[0]):
        return []
    return [Substance(name[0], name[0], Stretch(*name.span()))]


def _without_pauses(aside: re.Match[str]) -> str:
    return aside[0].replace(",", " ").replace(";", " ")
