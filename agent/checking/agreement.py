"""How far other samples of a short answer agree with it."""

from collections.abc import Sequence
from dataclasses import replace

from agent.checking.checker import wording
from agent.checking.quantities.reading import read_quantities
from agent.checking.verdict_words import split_off_verdict, verdict_word
from agent.prompt.citations import unmarked
from agent.prompt.forms import spelled_out, without_options
from agent.result import RISK_LIMIT, Check, Form
from knowledge.words import STOP_WORDS, words
from tcrag_core.text.language import Language

_SEARCH_CHARACTERS = 300
_DISSENT_WEIGHT = 0.5


def with_agreement(
    check: Check,
    question: str,
    samples: Sequence[str],
    form: Form,
    language: Language | None = None,
) -> tuple[Check, float]:
    """The check with the dissent weighed in, and the share of the samples that agree."""
    answer = spelled_out(form, question, check.answer)
    spelled = [spelled_out(form, question, unmarked(sample)) for sample in samples]
    others = [sample for sample in spelled if not says_the_same(answer, sample)]
    agreement = 1 - len(others) / len(samples)
    if not others or not check.claims or check.claims[0].verdict == "unchecked":
        return check, agreement

    # The answer itself is one vote, and it needs a majority of all.
    dissent = len(others) / (len(samples) + 1)
    others = [" ".join(other.split()) for other in dict.fromkeys(others)]
    first, *rest = check.claims
    first = replace(first, risk=_together(first.risk, dissent))
    if first.verdict == "supported" and first.risk >= RISK_LIMIT:
        reason = wording(question, language)("no_agreement", others=others)
        first = replace(first, verdict="not_found", reason=reason)
    topic = " ".join(without_options(form, question).split())[-_SEARCH_CHARACTERS:]
    weighed = replace(
        check,
        risk=max(check.risk, first.risk),
        claims=(first, *rest),
        open_question=" ".join([topic, *answer.splitlines(), *others]),
    )
    return weighed, agreement


def says_the_same(one: str, other: str) -> bool:
    """Both say yes, or one holds all the words of the other and their figures are equal."""
    verdicts = [verdict_word(split_off_verdict(text)[0]) for text in (one, other)]
    if verdicts != [None, None]:
        return verdicts[0] == verdicts[1]
    if "\n" in one + other:  # These are several options, and none may be missing.
        return set(one.splitlines()) == set(other.splitlines())
    if _figures(one) and _figures(other):
        return _figures(one) <= _figures(other) or _figures(other) <= _figures(one)
    shorter, longer = sorted((_words(one), _words(other)), key=len)
    return bool(shorter) and shorter <= longer


def _together(risk: float, dissent: float) -> float:
    """A majority against the answer fails it. Less dissent only raises the risk a little."""
    weighed = 1 - (1 - risk) * (1 - dissent * _DISSENT_WEIGHT)
    return max(weighed, dissent) if dissent > RISK_LIMIT else weighed


def _figures(text: str) -> set[tuple[str, str, str]]:
    exact = [each for each in read_quantities(text) if each.kind and not each.is_vague]
    return {(each.kind, f"{each.low:.6g}", f"{each.high:.6g}") for each in exact}


def _words(text: str) -> set[str]:
    """The `a` of vitamin A counts, and so does a `not`."""
    return {word.key for word in words(text)} - (STOP_WORDS - {"a", "no", "not"})
