"""Whether a rewrite names another drug, or says the opposite, as far as its words show."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from agent.checking.judges.signs import word_signs
from agent.checking.judges.witnesses import closest
from agent.checking.names import DRUG, labels
from agent.checking.sentences import clause_stretches
from agent.checking.texts import Sentence, all_names
from knowledge.words import terms, words
from tcrag.workflows.rewriting.faults import Fault
from tcrag.workflows.rewriting.topic import telling_terms, topic_terms
from tcrag_core.text.sentences import Stretch

# The `not` of `not more than` belongs to a limit, and the 不 of 不良反应 to a noun.
_NEGATIVE = re.compile(
    r"\b(?:no|not|none|never|cannot|neither|nor|avoid\w*|contraindicat\w*|stop\w*|hold|spare[sd]?"
    r"|discontinu\w*|withh[oe]ld|un(?:suitable|safe|necessary|able|affected)|ineffective"
    r"|lacks?|rule[sd] out|away from|advised against|instead of|rather than|(?<!or )without)\b"
    r"(?! (?:be )?(?:more|less|fewer|later|only|to exceed|exceed))|n['’]t\b(?! exceed)"
    r"|不(?![良适足同全少低超到仅但过久断宁耐安]|[得能要宜应可][超少低高多大])"
    r"|无(?!论|力)|[未没勿禁忌戒停]|避[免开]|难以|(?<![特分区性类个级])别(?!嘌)"
)
# These say no more than a `must not` does, so they may stand in its place.
_WARNS = re.compile(r"interact|danger|unsafe|harm|\bonly\b|相互作用|危险|有害|[仅只]")
_ADJECTIVE = re.compile(r"(?:ic|al|ed|ing|ous|ive|ry)$")
_SHORTEST_NAME = 6  # letters
_LOOKS_ALIKE = 0.8
_LEAST_SHARED = 0.5  # of the shorter clause's terms, for two clauses to be about the same
_LEAST_TERMS = 2


class _Clause(NamedTuple):
    terms: set[str]
    groups: set[str]  # such as `pregnant`, in whatever words
    is_negative: bool
    in_a_negative: bool  # Its sentence has a negation or a warning somewhere.


def changed_meaning(
    question: Sequence[Sentence], claims: Sequence[Sentence], sources: Sequence[Sentence]
) -> Fault | None:
    topic = topic_terms(sources)
    whole = [*question, *claims]
    drug = _new_drug(whole, sources) or _misspelt_topic(whole, sources, topic)
    if drug:
        return Fault("name", f"{drug} is not in the passage")
    theirs = [clause for sentence in sources for clause in _clauses(sentence, topic)]
    asks_in_the_negative = any(_NEGATIVE.search(sentence.folded) for sentence in question)
    for claim in claims:
        witnesses = closest(claim, [], sources, question)
        signs = word_signs(claim, witnesses, sources, question) if witnesses else {}
        if signs.get("other_subject"):
            return Fault("name", claim.text)
        if signs.get("opposite"):
            return Fault("opposite", claim.text)
        if any(_is_reversed(own, theirs, asks_in_the_negative) for own in _clauses(claim, topic)):
            return Fault("opposite", claim.text)
    return None


def _new_drug(sentences: Sequence[Sentence], sources: Sequence[Sentence]) -> str:
    known = {name.label for name in all_names(sources)}
    passage = " ".join(sentence.folded for sentence in sources)
    for sentence in sentences:
        for name in sentence.names:
            if name.family == DRUG and name.label not in known and name.label not in passage:
                return name.place.of(sentence.text)
    return ""


def _misspelt_topic(
    sentences: Sequence[Sentence], sources: Sequence[Sentence], topic: set[str]
) -> str:
    """A word that is nearly the passage's subject, which the rewrite itself never names."""
    known = {word.key for sentence in sources for word in words(sentence.text)}
    own = {word.key for sentence in sentences for word in words(sentence.text)}
    absent = [key for key in known - own if len(key) >= _SHORTEST_NAME and terms(key) & topic]
    for key in sorted(own - known):
        for near in get_close_matches(key, absent, cutoff=_LOOKS_ALIKE):
            # `diabetic` is no misspelling of `diabetes`, and `anaemia` none of `anemia`.
            if len(key) == len(near) and not _ADJECTIVE.search(key):
                return key
    return ""


def _is_reversed(own: _Clause, theirs: Sequence[_Clause], asks_in_the_negative: bool) -> bool:
    """Whether it is negated and the passage's nearest clauses are not, or the other way round."""
    nearest = [other for other in theirs if own.groups & other.groups] or _nearest(own, theirs)
    if not nearest:
        return False
    if own.is_negative:
        return not any(other.in_a_negative for other in nearest)
    is_excused = own.in_a_negative or asks_in_the_negative
    return not is_excused and all(other.is_negative for other in nearest)


def _nearest(own: _Clause, theirs: Sequence[_Clause]) -> list[_Clause]:
    """Those that share most terms with it, if that is enough for them to be about the same."""
    most = max(len(own.terms & other.terms) for other in theirs)
    nearest = [other for other in theirs if len(own.terms & other.terms) == most]
    shortest = min(len(clause.terms) for clause in (own, *nearest))
    enough = max(min(_LEAST_TERMS, shortest), _LEAST_SHARED * shortest, 1)
    return nearest if most >= enough else []


def _clauses(sentence: Sentence, topic: set[str]) -> list[_Clause]:
    plain = sentence.folded
    in_a_negative = bool(_NEGATIVE.search(plain) or _WARNS.search(plain))
    clauses = []
    for stretch in clause_stretches(plain, Stretch(0, len(plain))):
        text = stretch.of(plain)
        names = [name for name in sentence.names if stretch.holds(name.place.start)]
        clause = _Clause(
            terms=telling_terms(_NEGATIVE.sub(" ", text)) - topic,
            groups=labels(names, "state"),
            is_negative=bool(_NEGATIVE.search(text)),
            in_a_negative=in_a_negative,
        )
        clauses.append(clause)
    return clauses
