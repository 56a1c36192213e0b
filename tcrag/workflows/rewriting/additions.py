"""Find what a rewrite adds to its passage, where it gives no figure that could be checked."""

import re
from collections.abc import Sequence

from agent.checking.texts import Sentence, all_names
from tcrag.workflows.rewriting.faults import Fault
from tcrag_core.text.language import has_han

_SOME_TIME = re.compile(
    r"\b(?:few|several|couple of|many) (?P<en>minute|hour|day|week|month|year)s"
    r"|(?<![指次])[几数]个?(?P<zh>分钟|小时|天|周|月|年)"
)
_LEAST_TERMS = 4  # A shorter sentence may be all synonyms.
_LEAST_SHARED = 0.15


def addition(claims: Sequence[Sentence], sources: Sequence[Sentence]) -> Fault | None:
    passage = " ".join(sentence.folded for sentence in sources)
    known = {term for sentence in sources for term in sentence.terms}
    known_names = {name.label for name in all_names(sources)}
    for claim in claims:
        for time in _SOME_TIME.finditer(claim.folded):
            unit = time["en"] or time["zh"]
            if not re.search(rf"(?<![a-z]){unit}s?(?![a-z])", passage):
                return Fault("addition", time[0])

        # Pairs of Han characters seldom survive a rewording, so the characters are counted.
        own = {term for term in claim.terms if len(term) == 1 or not has_han(term)}
        shared = len(own & known) + sum(name.label in known_names for name in claim.names)
        if len(own) >= _LEAST_TERMS and shared < _LEAST_SHARED * len(own):
            return Fault("addition", claim.text)
    return None
