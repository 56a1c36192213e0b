"""Check the values of a JSON answer, as the claims of one answer."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from agent.checking.sentences import folded
from agent.checking.statements import statements_of
from agent.checking.verifier import MAX_ANSWER_CHARACTERS
from agent.monitors.verified import check_on_the_stack
from agent.prompt.templating import Templates
from agent.result import Check, Citation, Claim
from agent.run import Run
from agent.shaping.sentences import Worded
from agent.tools.json_schema import place_name


async def check_values(values: Sequence[Worded], run: Run, text: Templates) -> Check:
    review = run.review
    assert review
    passages = run.stack.passages
    known = folded(" ".join([review.question, *(passage.text for passage in passages)]))
    stated = []
    for value in values:
        # `name: digoxin` alone is nothing that a source would say. If the sources have the name, it
        # is checked as the subject of its figures.
        is_a_known_subject = value.is_subject and folded(value.value).strip() in known
        if not is_a_known_subject and not _names_a_passage(value, passages):
            stated.append(value)
    answer = "\n".join(value.sentence for value in stated)
    if len(answer) > MAX_ANSWER_CHARACTERS:
        return Check("", risk=1.0, claims=(Claim(answer, "unchecked", 1.0, text("unchecked")),))
    started = time.monotonic()
    try:
        check = await check_on_the_stack(answer, "text", review, run.stack)
    finally:
        review.seconds += time.monotonic() - started

    # The checker passes over courtesies and headings. A number or a flag must not pass for one.
    passed_over = []
    for value in stated:
        roles = [statement.role for statement in statements_of(value.sentence, review.question)]
        if not isinstance(value.value, str) and set(roles) != {"claim"}:
            name = place_name(value.place)
            passed_over.append(Claim(f"{name}: {value.value}", "unchecked", 1.0, text("unchecked")))
    miscited = []
    for value in values:
        if _names_a_passage(value, passages) and not _names_a_passage(value, check.citations):
            miscited.append(Claim(value.sentence, "not_found", 1.0, text("miscited")))
    return replace(check, claims=(*check.claims, *passed_over, *miscited))


def _names_a_passage(value: Worded, passages: Sequence[Citation]) -> bool:
    """`"sources": [2]` is no claim about medicine itself. It is right if that passage is cited."""
    if not value.cites:
        return False
    name = re.sub(r"^\[(\d+)\]$", r"\1", str(value.value))
    return any(name in (str(passage.number), passage.source) for passage in passages)
