"""Whether an answer tells what was asked, by an extractive reader. Entailment cannot say that.

`It is made in the pancreas` may be true, and yet no answer to `Who discovered insulin?`.
"""

import math
import re
from dataclasses import dataclass

from agent.checking.judges.judge import Case
from agent.checking.judges.witnesses import passage_text
from agent.checking.names import DRUG, labels
from knowledge.models.extracting import Extractor
from knowledge.words import terms
from tcrag_core.text.language import has_han

_ASKS_FOR_A_FACT = re.compile(r"\b(?:what|which|who|whom|whose|when|where|how many)\b", re.I)
_HAS_NO_SPAN = re.compile(r"^(?:is|are|was|were|do|does|did|can|should)\b| or ", re.IGNORECASE)
_LEAST_PERTINENCE = 0.3  # The reader misses paraphrases, so its doubt alone is never certain.


@dataclass(frozen=True)
class Reading:
    in_sources: float  # This is the chance that the sources' answer is among the answer's words.
    in_answer: float  # This is the chance that the answer holds any answer to the question.

    def pertinence(self, is_a_fragment: bool) -> float:
        """A fragment gives the reader no sentence to read, so only the sources count for it."""
        share = math.sqrt(self.in_sources)
        if not is_a_fragment:
            share = (share + self.in_answer) / 2
        return _LEAST_PERTINENCE + (1 - _LEAST_PERTINENCE) * share


def read(reader: Extractor, case: Case) -> Reading | None:
    """None unless one English claim answers a question for one fact.

    A dose or another figure for a drug is left out too, since it has been tied to the question.
    """
    if len(case.claims) != 1 or not case.question:
        return None
    question = case.question[-1].text
    [claim] = case.claims
    sources = " ".join(dict.fromkeys(map(passage_text, case.sources)))
    is_english = not has_han(question + claim.text + sources)
    asks_for_a_fact = _ASKS_FOR_A_FACT.search(question) and not _HAS_NO_SPAN.search(question)
    is_a_dose = any(quantity.is_dose for quantity in claim.quantities)
    is_a_drugs_figure = case.comparisons[0].matches and labels(claim.names, DRUG)
    if not is_english or not asks_for_a_fact or is_a_dose or is_a_drugs_figure:
        return None

    said = claim.terms | terms(case.comparisons[0].restated)
    asked = terms(question)
    in_sources = 0.0
    for extract in reader.extracts(question, sources):
        if terms(extract.text) - asked and terms(extract.text) <= said:
            in_sources += extract.chance
    extracts = reader.extracts(question, claim.text)
    in_answer = sum(each.chance for each in extracts if terms(each.text) - asked)
    return Reading(min(in_sources, 1.0), min(in_answer, 1.0))
