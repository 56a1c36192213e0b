"""The `verified` monitor: the risk of the conclusion's weakest claim, by `agent/checking`."""

import asyncio
import re
import time
from dataclasses import replace

from agent.checking.agreement import with_agreement
from agent.checking.checker import wording
from agent.monitors.monitor import Measure, Moment
from agent.prompt.forms import echoes, is_short, strays
from agent.result import RISK_LIMIT, Action, Check
from agent.stack import Stack

_LISTS_ALLERGIES = re.compile(r"(?!.*(?:guid|protocol|指南)).*(?:allerg|过敏).*", re.IGNORECASE)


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
    checking = review.verifier.check(
        question,
        answer,
        passages,
        moment.form,
        review.cost,
        language=review.language,
        history=review.history_text,
        allergy_lists=allergy_lists(moment.stack),
    )
    if is_short(moment.form) and passages:
        # The samples go out with the judge's requests, so that both take one round trip.
        check, samples = await asyncio.gather(checking, moment.resample())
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
    return check


def allergy_lists(stack: Stack) -> set[int]:
    """The passages from a search tool whose name says that it looks up a patient's allergies."""
    numbers = set()
    for entry in stack.entries:
        if entry.tool and not entry.is_call and _LISTS_ALLERGIES.fullmatch(entry.tool):
            numbers |= {passage.number for passage in entry.passages}
    return numbers


def _failed(check: Check, reason: str) -> Check:
    """Fail the last claim, unless the answer has failed already."""
    if not check.supported:
        return check
    *rest, last = check.claims
    risk = RISK_LIMIT + check.risk
    last = replace(last, verdict="not_found", risk=risk, reason=reason)
    return replace(check, risk=risk, claims=(*rest, last))


MONITORS = (Measure("verified", sigma=RISK_LIMIT, measure=_verified),)
