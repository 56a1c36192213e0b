"""The `verified` monitor: the risk of the conclusion's weakest claim, by `agent/checking`."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace

from agent.checking.agreement import with_agreement
from agent.checking.checker import wording
from agent.monitors.monitor import Measure, Moment, Review
from agent.prompt.forms import echoes, is_short, strays
from agent.result import RISK_LIMIT, Action, Check, Form
from agent.stack import Stack
from tcrag_core.system.tasks import together

_LISTS_ALLERGIES = re.compile(r"(?!.*(?:guid|protocol|指南)).*(?:allerg|过敏).*", re.IGNORECASE)
_OF_A_PATIENT = re.compile(r"patient|\bbed\b|chart|患者|病人|床|病历", re.IGNORECASE)
_SAYS_IT_IS_DONE = re.compile(
    r"\b(?:(?:has|have) (?:now )?been|is now|I(?: have|'ve)?) (?:\w+ed|sent|given|made|written)\b"
    r"|\b(?:was|were) (?:ordered|placed|booked|sent|prescribed)\b|已(?![知有])"
)


async def _verified(moment: Moment) -> float:
    if moment.action is not Action.CONCLUSION:  # A thought never halts the run.
        return 1.0
    review = moment.review
    assert review
    started = time.monotonic()
    try:
        review.latest = await _checked(moment)
    finally:
        review.seconds += time.monotonic() - started
    return review.latest.risk


async def _checked(moment: Moment) -> Check:
    review = moment.review
    assert review and moment.resample
    question = review.question
    answer = moment.body.text.strip()
    passages = moment.stack.passages
    checking = check_on_the_stack(answer, moment.form, review, moment.stack)
    if is_short(moment.form) and passages:
        # The samples go out with the judge's requests, so that both take one round trip.
        check, samples = await together(checking, moment.resample())
        if samples:
            check, moment.figures["agreement"] = with_agreement(
                check, question, samples, moment.form, review.language
            )
    else:
        check = await checking

    text = wording(question, review.language)
    if strays(moment.form, answer) or echoes(moment.form, question, answer):
        return _failed(check, text("off_topic"))
    if moment.was_cut:
        return _failed(check, text("cut_off"))
    if review.lacks_a_call and _SAYS_IT_IS_DONE.search(answer):
        return _failed(check, text("not_done"))
    return check


async def check_on_the_stack(answer: str, form: Form, review: Review, stack: Stack) -> Check:
    """Against the stack's passages, with all else that is known of the question."""
    return await review.verifier.check(
        review.question,
        answer,
        stack.passages,
        form,
        review.cost,
        language=review.language,
        history=review.history_text,
        allergy_lists=_allergy_lists(stack, review.searches),
    )


def _allergy_lists(stack: Stack, searches: Mapping[str, str]) -> set[int]:
    """The passages from a search tool that says that it looks up a patient's allergies."""
    numbers = set()
    for entry in stack.entries:
        is_a_search = entry.tool in searches
        if entry.tool and is_a_search and _lists_allergies(entry.tool, searches[entry.tool]):
            numbers |= {passage.number for passage in entry.passages}
    return numbers


def _lists_allergies(name: str, description: str) -> bool:
    is_described_so = _LISTS_ALLERGIES.match(description) and _OF_A_PATIENT.search(description)
    return bool(_LISTS_ALLERGIES.match(name) or is_described_so)


def _failed(check: Check, reason: str) -> Check:
    """Fail the last claim, unless the answer has failed already."""
    if not check.supported:
        return check
    *rest, last = check.claims
    risk = RISK_LIMIT + check.risk
    last = replace(last, verdict="not_found", risk=risk, reason=reason)
    return replace(check, risk=risk, claims=(*rest, last))


MONITORS = (Measure("verified", sigma=RISK_LIMIT, measure=_verified),)
