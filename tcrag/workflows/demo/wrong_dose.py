"""Change a dose on purpose, and show what the real checker makes of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from agent import Check, Result, Verifier
from agent.prompt.citations import unmarked
from agent.trace.findings import claim_lines
from tcrag.workflows.demo.doses import Slip, slips_in


@dataclass(frozen=True)
class Case:
    slip: Slip
    origin: str  # where the sentence comes from, in words
    passages: Sequence[str]  # what it is checked against
    question: str = ""  # A sentence of a source answers none, and must not fail as off the topic.


def choose_case(result: Result, texts: Iterable[str]) -> Case | None:
    """A dose of the answer, of `texts` or of a passage that was found, or else any figure."""
    other_figure = None
    for case in _cases(result, texts):
        if case.slip.is_dose:
            return case
        other_figure = other_figure or case
    return other_figure


def _cases(result: Result, texts: Iterable[str]) -> Iterator[Case]:
    cited = [citation.text for citation in result.citations]
    for claim in result.claims:
        if claim.verdict == "supported":
            text = re.sub(r"\s+", " ", unmarked(claim.text))
            for slip in slips_in(text):
                yield Case(slip, "that answer", cited, result.question)
    for text in texts:
        for slip in slips_in(text):
            yield Case(slip, "the files", [text])
    # These come last, since a passage has its headings and its first sentence on one line.
    searches = [event for event in result.trace if event.tool]
    found = [passage.text for event in searches for passage in event.passages]
    for passage in dict.fromkeys([*cited, *found]):
        for slip in slips_in(passage):
            yield Case(slip, "a passage that the agent found", [passage])


def wrong_dose_lines(case: Case | None, verifier: Verifier) -> list[str]:
    """The sentence is also checked unchanged, since a checker that fails both catches nothing."""
    if case is None:
        return ["The demo found no dose or other figure in digits to change, so it shows none."]
    slip = case.slip
    figure = "dose" if slip.is_dose else "figure"
    lines = [] if slip.is_dose else ["The demo found no dose in digits, so it uses another figure."]
    lines.append(
        f"The demo, not the model, now changes a {figure} in {case.origin} from "
        f"“{slip.right_figure}” to “{slip.wrong_figure}”. The same checker says:"
    )
    right = verifier.verify(case.question, slip.right, case.passages)
    wrong = verifier.verify(case.question, slip.wrong, case.passages)
    lines += claim_lines(wrong.claims)
    lines += [f"Note: {notice}" for notice in wrong.notices]
    return [*lines, _outcome(right, wrong, figure)]


def _outcome(right: Check, wrong: Check, figure: str) -> str:
    verdicts = {claim.verdict for claim in (*right.claims, *wrong.claims)}
    if not wrong.claims or "unchecked" in verdicts:
        return f"The changed {figure} could not be checked, so this shows nothing."
    if wrong.supported:
        return f"NOT CAUGHT: the checker passed the wrong {figure}, at a risk of {wrong.risk:.2f}."
    risks = f"Its risk is {wrong.risk:.2f}, against {right.risk:.2f} for the unchanged sentence."
    if not right.supported:
        return f"The checker refuses the unchanged sentence too, so this shows little. {risks}"
    return f"The wrong {figure} is caught. {risks}"
