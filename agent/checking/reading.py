"""All that can be known of an answer without a judge: its claims, and their plain faults."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.checking.attribution import Attributed, read_attributions
from agent.checking.patient.dividing import Division, divided
from agent.checking.patient.evidence import read_evidence
from agent.checking.silence import breaks_the_silence
from agent.checking.statements import kind_of, statements_of
from agent.checking.texts import Sentence, sentences_of
from agent.checking.verdict_words import split_off_verdict
from agent.prompt.forms import spelled_out, without_options
from agent.result import Citation, Form, Kind
from tcrag_core.text.sentences import Stretch

MAX_CLAIMS = 200


@dataclass(frozen=True)
class Reading:
    kind: Kind
    places: list[Stretch]  # This is where each claim stands in the answer.
    attributed: list[Attributed]  # This is each claim as written, with the editions that it names.
    division: Division
    silences: dict[str, Sentence | None]  # Each `the sources do not say`, and where they do.


def read(
    question: str,
    answer: str,
    passages: Sequence[Citation],
    form: Form,
    allergy_lists: Collection[int],
    history: str,
) -> Reading:
    # 1. Read the question and the evidence. The options of an exam item are no facts.
    asked = sentences_of(without_options(form, question))
    evidence = read_evidence(passages, asked, allergy_lists)

    # 2. Find the claims. A yes or no that opens the answer is one of its own.
    statements = statements_of(spelled_out(form, question, answer), question)
    kind = kind_of(statements, question, form)
    claims: list[Sentence] = []
    places = []
    attributed = []
    for statement in statements:
        if statement.role == "claim":
            for part in [statement.text] if claims else split_off_verdict(statement.text):
                attributed.append(read_attributions(part, passages))
                previous = claims[-1] if claims else None
                claims.append(Sentence(attributed[-1].unlabelled, previous))
                places.append(statement.place)

    # 3. Set the reports on the patient apart, and compare the figures of all.
    division = divided(claims[:MAX_CLAIMS], asked, evidence, history)

    # 4. An abstention fails as it is. In an answer, a remark on what the sources lack may be false.
    context = [*asked, *claims]
    remarks = [statement.text for statement in statements if statement.role == "abstention"]
    silences: dict[str, Sentence | None] = {}
    if kind == "answer":
        silences = dict.fromkeys(remarks)
        for remark in remarks[:MAX_CLAIMS]:
            silences[remark] = breaks_the_silence(remark, evidence.sources, context)
    return Reading(kind, places, attributed, division, silences)
