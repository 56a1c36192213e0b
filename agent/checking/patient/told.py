"""The allergies that the user has told of in the question, or in an earlier turn.

They are no passage, so they support nothing. They only rule a drug out.
"""

import re
from collections.abc import Sequence

from agent.checking.patient.allergies import Allergies, allergies_of
from agent.checking.texts import Sentence, sentences_of

_MENTIONS_ONE = re.compile(r"allerg|hypersens|anaphyla|过敏|皮试", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;:，；]\s*(?=\D)")
# "What can I give a man who is allergic to penicillin?" tells of one even as it asks.
_TELLS_IN_PASSING = re.compile(
    r"(?:\bwho is|\bpatient|\bman|\bwoman|\bchild) allergic to\b|\bwith (?:an? )?\w+ allergy\b"
    r"|过敏的?(?:患者|病人|患儿)"
)


def told_allergies(question: Sequence[Sentence], history: str) -> Allergies:
    earlier = sentences_of(history) if _MENTIONS_ONE.search(history) else []
    statements = []
    for sentence in (*earlier, *question):
        if _MENTIONS_ONE.search(sentence.text):
            statements.append(Sentence(_stated_part(sentence)))
    return allergies_of(statements)


def _stated_part(sentence: Sentence) -> str:
    """`What are the signs of penicillin allergy?` tells of none, so its last clause is left out."""
    if not sentence.folded.endswith("?") or _TELLS_IN_PASSING.search(sentence.folded):
        return sentence.text.rstrip("?？")
    ends = [match.start() for match in _CLAUSE_END.finditer(sentence.text)]
    return sentence.text[: max(ends, default=0)]
