"""Choose a query's keywords. PubMed and MediaWiki find only what has every word that is sent.

The keywords are in lower case, and hold no `and`, `or`, `not` or sign that a service could take for
an operator. Common brands, eponyms and everyday medical words are kept in any letter case. Of a
case history, nothing is sent that the patient is said not to have.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.online.keywords.chinese import chinese_terms
from knowledge.online.keywords.english import WORD, english_terms, is_had
from knowledge.online.keywords.identifiers import without_identifiers
from knowledge.scripts import simplified
from tcrag_core.text.language import HAN
from tcrag_core.text.terms.english_words import ORDINARY
from tcrag_core.text.terms.term import Kind, Term

MAX_TERMS = 6
MAX_WORDS = 8
_LONGEST_TERM = 45  # Six of these fit in MediaWiki's 300 characters.
_HISTORY_WORDS = 25  # A longer query is taken for a case history.
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_AGE = re.compile(
    r"(?<![\d.])(?P<count>\d{1,3})[ -]?"
    r"(?P<unit>(?:year|yr|month|week|day)s?[ -]old|y/?o\b|岁|个月[大的]|月龄)",
    re.IGNORECASE,
)
_ADULT_YEARS = 18
_WEIGHTS = {Kind.DRUG: 4, Kind.CONDITION: 4, Kind.MEDICAL: 3, Kind.UNKNOWN: 2.4, Kind.ASPECT: 1.2}
_ASKED_BONUS = 1.5
_REPEAT_PENALTY = 0.7
_SENTENCE = re.compile(r"(?:[^.?!。\n]|(?<=\d)\.(?=\d))+[.?!。\n]*")
# A history lists what the patient does not have, and that is not its subject.
_DENIAL = re.compile(
    r"(?i:\b(?:no|denies|denied|negative for)\b)[^.;,?\n]*|(?:否认|无明显|未见|[,;。]无)[^。;,?\n]*"
)
# Unlike names and everyday words, most other drugs and findings end in one of these.
_TECHNICAL = re.compile(r"[a-z]{4,}(?:in|ine|ide|ol|one|ate|ium|ia|sis|am|il)")


@dataclass(frozen=True)
class Keywords:
    terms: Sequence[Term]  # The most telling comes first.
    is_whole: bool  # Nothing was left out but words such as `what` and `the`.

    def attempts(self) -> list[str]:
        """All the keywords, and then ever fewer, for as long as nothing is found."""
        subject = [term for term in self.terms if term.kind is not Kind.ASPECT]
        choices = [self.terms, subject[:3], subject[:2], subject[:1]]
        runner_up = subject[1:2]
        if runner_up and runner_up[0].kind in (Kind.DRUG, Kind.CONDITION):
            choices.append(runner_up)  # The best may be misspelt.
        return list(dict.fromkeys(_as_sent(terms) for terms in choices if terms))


def keywords(query: str, *, with_chinese: bool = True) -> Keywords:
    # 1. Take out who the patient is, and what the patient does not have.
    whole = _plain(query)
    size = len(WORD.findall(whole)) + len(_HAN_CHARACTER.findall(whole)) / 2
    text, is_history = without_identifiers(whole, is_long=size > _HISTORY_WORDS)
    if is_history:
        text = _DENIAL.sub(lambda denial: "," * len(denial[0]), text)

    # 2. Find the terms. Of a history, only those that are medical may leave the machine.
    found = english_terms(text)
    if _HAN_CHARACTER.search(text):
        found += chinese_terms(text)
    distinct = len({term.text.lower() for term in found})
    asked = _question_span(text) if is_history else range(0)
    allowed = [term for term in found if len(term.text) <= _LONGEST_TERM]
    if is_history:
        allowed = [term for term in allowed if _may_leave(term, text, asked)]
    if not with_chinese:
        allowed = [term for term in allowed if not _HAN_CHARACTER.search(term.text)]
    has_subject = any(term.kind is not Kind.ASPECT for term in allowed)
    if not has_subject and (is_history or len(allowed) < len(found)):
        allowed = []  # A search for `dose` alone would find anything.

    # 3. Keep the best few.
    if allowed:
        allowed += _age_group(whole, with_chinese)
    chosen = _best(allowed, asked)
    has_every_number = _numbers(whole) <= _numbers(_as_sent(chosen))
    is_whole = text == whole and len(chosen) == distinct and has_every_number
    return Keywords(terms=chosen, is_whole=is_whole)


def _age_group(text: str, with_chinese: bool) -> list[Term]:
    """An age is not sent, but the dose for a child is not that for an adult."""
    age = _AGE.search(text)
    if age is None:
        return []
    is_in_years = age["unit"].lower().startswith(("y", "岁"))
    if is_in_years and int(age["count"]) >= _ADULT_YEARS:
        return []
    is_chinese = with_chinese and not age["unit"].isascii()
    return [Term("儿童" if is_chinese else "children", Kind.MEDICAL, age.start())]


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"(?<![A-Za-z\d])\d+", text))


def _plain(query: str) -> str:
    text = unicodedata.normalize("NFKC", query).replace("’", "'")
    text = re.sub(r"[‐‑–]", "-", re.sub(r"[^\S\n]+", " ", text))
    has_no_case = text.isupper() and re.search("[A-Z]{6}", text) and not _HAN_CHARACTER.search(text)
    if has_no_case:
        # A long word keeps its capital, so that a full name still looks like one.
        text = re.sub(r"\b[a-z]{5}", lambda start: start[0].capitalize(), text.lower())
    return simplified(text)


def _question_span(text: str) -> range:
    """The last sentence that asks something, or else the last of all."""
    sentences = list(_SENTENCE.finditer(text))
    questions = [sentence for sentence in sentences if "?" in sentence[0]]
    last = (questions or sentences)[-1:]
    return range(*last[0].span()) if last else range(0)


def _may_leave(term: Term, text: str, asked: range) -> bool:
    if term.kind is Kind.ASPECT:
        return term.start in asked
    if term.kind is Kind.UNKNOWN:
        # A question that follows the history is about the medicine, and seldom names anyone.
        is_asked_about = term.start in asked and asked.start > 0 and term.text.isascii()
        is_technical = _TECHNICAL.fullmatch(term.text) is not None
        is_ordinary = ORDINARY.fullmatch(term.text) is not None
        return is_technical or is_had(term, text) or (is_asked_about and not is_ordinary)
    return True


def _best(terms: Sequence[Term], asked: range) -> list[Term]:
    """Each further term of one kind counts for less, so a drug list does not hide the disease."""
    by_text: dict[str, Term] = {}
    weights: dict[str, float] = {}
    for term in terms:
        key = term.text.lower()
        by_text.setdefault(key, term)
        weight = _WEIGHTS[term.kind] + (_ASKED_BONUS if term.start in asked else 0)
        weights[key] = max(weight, weights.get(key, 0))

    chosen: list[Term] = []
    of_kind: Counter[Kind] = Counter()
    room = MAX_WORDS
    while weights and len(chosen) < MAX_TERMS:
        key = max(weights, key=lambda k: weights[k] - _REPEAT_PENALTY * of_kind[by_text[k].kind])
        del weights[key]
        term = by_text[key]
        length = len(term.text.split())
        if length <= room:
            chosen.append(term)
            of_kind[term.kind] += 1
            room -= length
        if not room:
            break
    return chosen


def _as_sent(terms: Sequence[Term]) -> str:
    """In the query's own order, and in lower case, in which no search engine has an operator."""
    in_order = sorted(terms, key=lambda term: term.start)
    return " ".join(term.text.lower().replace(".", "") for term in in_order)
