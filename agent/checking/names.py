"""The drugs, diseases, routes and groups of patients that a text names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from agent.checking.sentences import folded
from tcrag_core.text.language import HAN
from tcrag_core.text.sentences import Stretch

DRUG = "drug"
DISEASE = "disease"
ROUTE = "route"
AGE_GROUP = "age group"

# A name that `names.yaml` lacks is known by its ending. Most are the WHO's stems for drug names.
_DRUG_ENDINGS = (
    "mab|tinib|parib|ciclib|pril|sartan|olol|dipine|statin|fibrate|parin|xaban|gatran|grel|"
    "cillin|mycin|micin|cycline|floxacin|penem|conazole|prazole|dazole|tidine|vudine|vir|"
    "gliptin|gliflozin|glitazone|glutide|formin|semide|thiazide|azosin|azepam|azolam|apine|"
    "peridol|peridone|oxetine|triptyline|pramine|triptan|setron|caine|curonium|codone|morphone|"
    "profen|coxib|fenac|oxicam|olone|asone|sonide|terol|tropium|lukast|dronate|dronic|platin|taxel|"
    "rubicin|zine|citabine|rozole|lutamide|limus|afil|barbital|stigmine|zosin|teplase|"
    "fentanil|flurane|curium|prost|relin|fungin|bactam|pezil|racetam|gabalin|suximide|pitant|"
    "goline|criptine|thyronine"
)
_CHINESE_DRUG_ENDINGS = (
    "单抗|替尼|普利|沙坦|洛尔|地平|他汀|沙班|西林|霉素|环素|沙星|培南|康唑|拉唑|替丁|夫定|洛韦|"
    "那韦|列汀|列净|列酮|鲁肽|西泮|唑仑|氮平|哌酮|西酮|西汀|替林|帕明|司琼|卡因|洛芬|昔布|特罗|"
    "拉汀|戈汀|克索|尼罗|角林|司特|韦林|帕酮|氯铵|沙芬|塞平|螺酮|克隆|普隆|必利|地尔|噻嗪|米松|尼龙|"
    "芬净|膦酸"
)
_NO_DISEASE = (
    "the|this|that|of|a|which|what|any|for|with|his|her|their|my|and|or|clinical|rare|common|"
    "chronic|acute|severe|mild|active|advanced|underlying|genetic|inherited"
)
_UNLISTED = {
    DRUG: (
        rf"\b(?:[a-z]{{2,20}}(?:{_DRUG_ENDINGS})|ce(?:f|phal)[a-z]{{3,12}}(?:in|ime|one|or|ir))\b"
        rf"|头孢(?![菌类])[{HAN}]{{2}}|[{HAN}](?:{_CHINESE_DRUG_ENDINGS})(?!类)"
        rf"|(?:(?![次用服注予的和与或及为])[{HAN}]){{2}}[唑苷嗪啶](?![类酸仑酮坦])"
    ),
    DISEASE: (
        r"\b(?!diagnosis|prognosis)[a-z]{3,20}(?:itis|osis|iasis|emias?|omas?|path(?:y|ies))\b"
        rf"|\b(?!(?:{_NO_DISEASE})\b)"
        r"[a-z-]{3,30}(?=(?:['’]s)? (?:syndrome|disease|cancer)\b)"
        rf"|[{HAN}]{{2}}(?:综合征|(?<![发消抗])炎|癌|瘤)"
    ),
}
# Chinese has no spaces, so these two hold only beside Latin letters.
_STARTS_A_WORD = r"(?:(?<![a-z])|(?![a-z]))"
_ENDS_A_WORD = r"(?:s?(?![a-z\d])|(?<![a-z\d])|(?<=[a-z])(?=\d))"
_INTRATHECAL = re.compile(r"(?<![A-Za-z])(?<![A-Z] )IT(?![A-Za-z]| [A-Z]{2})")  # This is no "it".
_BEFORE_LATIN = re.compile(f"(?<=[{HAN}])(?=[a-z])")  # Some writers put a space here.
_COMMON_WORDS = frozenset({"magazine", "april", "cytokine", "cholesterol", "ergosterol"})


@dataclass(frozen=True)
class Name:
    family: str
    label: str  # Every spelling of a listed name has the same label, in both languages.
    place: Stretch
    is_listed: bool

    def could_stand_in(self, *, has_han: bool) -> bool:
        """An unlisted name cannot be looked for in a text of the other language."""
        return self.is_listed or has_han != self.label.isascii()


def names_in(text: str) -> list[Name]:
    """In the order of the text."""
    plain = folded(text)
    names = []
    # One pass finds where any listed name starts. Each family is then tried only there.
    starts = [match.start() for match in _listed_start().finditer(plain)]
    for family, (pattern, label_of) in _listed().items():
        end = 0
        for start in starts:
            match = pattern.match(plain, start) if start >= end else None
            if match:
                end = match.end()
                names.append(Name(family, label_of[match[1]], Stretch(start, end), is_listed=True))
    for match in _INTRATHECAL.finditer(text):
        names.append(Name(ROUTE, "intrathecal", Stretch(*match.span()), is_listed=True))
    characters = list(plain)
    for name in names:
        if name.family in _UNLISTED:
            start, end = name.place
            characters[start:end] = "\0" * (end - start)
    rest = "".join(characters)
    for family, unlisted in _UNLISTED.items():
        for match in re.finditer(unlisted, rest):
            if match[0] not in _COMMON_WORDS:
                label = _singular(match[0].replace("aemia", "emia"))
                names.append(Name(family, label, Stretch(*match.span()), is_listed=False))
    return sorted(names, key=lambda name: name.place)


def _singular(name: str) -> str:
    return re.sub("(?<!i)s$", "", re.sub("ies$", "y", name))


def labels(names: list[Name], family: str) -> set[str]:
    return {name.label for name in names if name.family == family}


def agree(claimed: set[str], stated: set[str]) -> bool:
    """Whether what a source states for these can hold for those. The elderly are adults too."""
    if "elderly" in claimed and "adult" in stated:
        return True
    return not claimed or not stated or bool(claimed & stated)


@cache
def _listed() -> dict[str, tuple[re.Pattern[str], dict[str, str]]]:
    """For each family, a pattern for any listed spelling, and the label of each spelling."""
    stored = yaml.safe_load((Path(__file__).parent / "names.yaml").read_text(encoding="utf-8"))
    families = {}
    for family, entries in stored.items():
        label_of: dict[str, str] = {}
        for label, spellings in entries.items():
            spaced = [_BEFORE_LATIN.sub(" ", spelling) for spelling in spellings]
            label_of |= dict.fromkeys((label, *spellings, *spaced), label)
        alternatives = _any_of(label_of)
        families[family] = re.compile(f"{_STARTS_A_WORD}({alternatives}){_ENDS_A_WORD}"), label_of
    return families


@cache
def _listed_start() -> re.Pattern[str]:
    spellings = {spelling for _, label_of in _listed().values() for spelling in label_of}
    return re.compile(f"{_STARTS_A_WORD}(?=(?:{_any_of(spellings)}){_ENDS_A_WORD})")


def _any_of(spellings: Iterable[str]) -> str:
    """The longest one that fits. They are grouped by their first letter, so that few are tried."""
    endings: dict[str, list[str]] = {}
    for spelling in sorted(spellings, key=len, reverse=True):
        endings.setdefault(spelling[0], []).append(re.escape(spelling[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items())
