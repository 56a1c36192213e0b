"""What a judge is given, and what it gives back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from agent.checking.quantities.comparing import Comparison
from agent.checking.texts import Sentence


@dataclass(frozen=True)
class Case:
    question: Sequence[Sentence]
    claims: Sequence[Sentence]
    comparisons: Sequence[Comparison]  # There is one for each claim.
    sources: Sequence[Sentence]
    restated_question: str = ""  # This is its last sentence, restated as a claim is.
    facts: Sequence[Sentence] = ()  # These describe the patient, and bear out no advice.
    traits: Sequence[Sentence] = ()  # These give the age, size and kidney function among those.
    is_on_the_chart: bool = False  # The claims report on the patient, and the sources are records.
    answer: str = ""  # This is the whole answer, of which the claims may be only a part.
    # A judge may spare itself the rulings that its caller will set aside.
    settled: Collection[Sentence] = ()  # These claims need no ruling.
    needs_pertinence: bool = True

    @property
    def asked(self) -> list[Sentence]:
        """The question, as if the patient's traits stood in it."""
        return [*self.traits, *self.question]


@dataclass(frozen=True)
class Ruling:
    support: float  # This is the chance that the sources bear the claim out.
    contradiction: float = 0.0
    witnesses: tuple[Sentence, ...] = ()  # These come closest to supporting it.
    opponents: tuple[Sentence, ...] = ()  # These say otherwise.
    is_for_others: bool = False  # The witnesses set a condition that the patient does not meet.


@dataclass
class Cost:
    """What checking has asked of the served model."""

    requests: int = 0
    tokens: int = 0


@dataclass(frozen=True)
class Rulings:
    on_claims: Sequence[Ruling]
    pertinence: float  # This is the chance that the answer is about what was asked.


class ClaimJudge(Protocol):
    @property
    def name(self) -> str: ...

    async def rule(self, case: Case, cost: Cost) -> Rulings: ...

    async def equivalence(self, question: str, gold: str, answer: str) -> float:
        """The chance that an answer means the same as the gold one. Evaluation asks this."""
