"""The drugs and classes that a text names, and whether an allergy to one holds for another."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from agent.checking.names import DRUG, names_in
from tcrag_core.text.language import HAN
from tcrag_core.text.sentences import Stretch

_IN_NO_NAME = "用予改换选给服射注滴的和与或及为是对如括免忌禁止停者有在应能宜勿非代无认受加但而时后"
_OPENS_A_NAME = re.compile(f"(?:(?![{_IN_NO_NAME}])[{HAN}])+$")


@dataclass(frozen=True)
class Substance:
    label: str
    written: str
    place: Stretch
    classes: frozenset[str] = frozenset()
    is_a_class: bool = False

    def is_akin_to(self, other: "Substance") -> bool:
        return self.label == other.label or bool(self.classes & other.classes)


@dataclass(frozen=True)
class _DrugClass:
    names: re.Pattern[str]
    members: re.Pattern[str]
    covers: frozenset[str]


def substances_in(plain: str) -> list[Substance]:
    """In the order of a `folded` text."""
    drugs = {name.place: name.label for name in names_in(plain) if name.family == DRUG}
    for drug_class in _classes().values():
        for match in drug_class.members.finditer(plain):
            if not any(place.holds(match.start()) for place in drugs):
                drugs[Stretch(*match.span())] = match[0]

    found = {}
    for place, label in drugs.items():
        own = [name for name, each in _classes().items() if _has(each, label)]
        place = _whole_name(plain, place) if not label.isascii() else place
        found[place] = Substance(label, place.of(plain), place, frozenset(own))
    for name, drug_class in _classes().items():
        for match in drug_class.names.finditer(plain):
            place = Stretch(*match.span())
            is_part_of_a_name = any(each.holds(place.start) and each != place for each in drugs)
            if not is_part_of_a_name:
                found[place] = Substance(name, match[0], place, drug_class.covers, is_a_class=True)
    return sorted(found.values(), key=lambda substance: substance.place)


def _whole_name(plain: str, ending: Stretch) -> Stretch:
    """An unlisted Chinese name is known only by its ending, as 氟氯西林 is."""
    opening = _OPENS_A_NAME.search(plain, max(ending.start - 3, 0), ending.start)
    return Stretch(opening.start(), ending.end) if opening else ending


def _has(drug_class: _DrugClass, label: str) -> bool:
    has_its_name = not label.isascii() and drug_class.names.search(label)
    return bool(drug_class.members.search(label) or has_its_name)


@cache
def _classes() -> dict[str, _DrugClass]:
    stored = yaml.safe_load((Path(__file__).parent / "classes.yaml").read_text(encoding="utf-8"))
    classes = {}
    for name, entry in stored.items():
        classes[name] = _DrugClass(
            names=_any_of(entry["names"]),
            members=_any_of(entry.get("members", [])),
            covers=frozenset(entry.get("includes", [name])),
        )
    return classes


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    """With no pattern, it matches nothing."""
    alternatives = []
    for pattern in patterns:
        is_chinese = re.fullmatch(r"[^\x00-\x7f]+", pattern)
        alternatives.append(pattern if is_chinese else f"(?<![a-z])(?:{pattern})s?(?![a-z])")
    return re.compile("|".join(alternatives) or "(?!)")
