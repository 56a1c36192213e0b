"""Model-written questions, passages and answers about invented drugs.

Each question has a drug of its own, which every sentence names. No cache can therefore spare the
work on a passage, as none could with a large knowledge base.
"""

import re
from collections.abc import Sequence

from knowledge.models.reranking import Reranker
from knowledge.models.scale import MS_MARCO
from knowledge.tool import Passage

DRUG = re.compile(r"tav(?:[bdfgklmnrs]a)+zol", re.IGNORECASE)
_SYLLABLES = [f"{consonant}a" for consonant in "bdfgklmnrs"]
_PASSAGES = (
    "{Drug} is indicated for chronic heart failure with a reduced ejection fraction. The usual "
    "dose of {drug} in adults is 50 mg twice daily, taken with food. If the eGFR is below 30 "
    "mL/min, the dose of {drug} is 25 mg once daily. {Drug} should be stopped if serum potassium "
    "rises above 5.5 mmol/L. Renal function is checked one week after {drug} is started, and "
    "every three months thereafter.",
    "The commonest adverse effects of {drug} are dizziness, dry cough and symptomatic "
    "hypotension. In a trial of 4,200 patients, 7% stopped {drug} because of an adverse event. "
    "Angioedema is rare with {drug}, but calls for permanent withdrawal. {Drug} is "
    "contraindicated in pregnancy and in bilateral renal artery stenosis. Anti-inflammatory "
    "drugs weaken the effect of {drug} and add to the risk of acute kidney injury.",
    "{Drug} is absorbed within 2 hours, and about 60% of it reaches the circulation. The "
    "half-life of {drug} is 11 hours, and is doubled in severe renal impairment. The kidneys "
    "excrete two thirds of {drug} unchanged, and haemodialysis removes little of it. Mild "
    "hepatic impairment does not alter the clearance of {drug}. Elderly patients who take a loop "
    "diuretic should have their blood pressure measured before {drug} is increased.",
)


def drug_of(ticket: int) -> str:
    return f"tav{''.join(_SYLLABLES[int(digit)] for digit in str(ticket))}zol"


def question(drug: str) -> str:
    return f"What dose of {drug} suits an adult with an eGFR of 22, and when is it stopped?"


def query(drug: str) -> str:
    return f"{drug} dose in renal impairment"


def answer(drug: str) -> str:
    return (
        f"With an eGFR below 30 mL/min, the dose of {drug} is 25 mg once daily [1]. "
        f"Stop {drug} if serum potassium rises above 5.5 mmol/L [1]."
    )


class Formulary:
    """A search and a reranker that take no time. A knowledge base has benchmarks of its own."""

    name = "documents"
    description = "find passages in the formulary."

    def __init__(self) -> None:
        self.reranker = Reranker(self, scale=MS_MARCO)

    async def search(self, query: str, k: int) -> list[Passage]:
        passages = []
        for drug in DRUG.findall(query)[:1]:
            for number, template in enumerate(_PASSAGES[:k]):
                text = template.format(drug=drug, Drug=drug.capitalize())
                passages.append(Passage(f"{drug}-{number}", text, f"{drug}.md"))
        return passages

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        return [8.0] * len(texts)
