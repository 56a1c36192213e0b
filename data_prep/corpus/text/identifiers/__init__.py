"""Mask what identifies a person, and keep what is clinical. This is no legal de-identification."""

from collections import Counter

from data_prep.corpus.text.identifiers.finding import find
from data_prep.corpus.text.identifiers.spans import Span

__all__ = ["KINDS_ABOUT_PATIENTS", "Span", "find", "mask"]

# In a book or an exam, Mr Hyde is no patient.
KINDS_ABOUT_PATIENTS = ("text", "dialogue", "qa", "chat")


def mask(text: str, counts: Counter[str], *, titles: bool = True) -> str:
    """Put a mark such as `[PHONE]` in place of each identifier, and count it in `counts`.

    With `titles`, the text may be about patients, so names and addresses are also looked for
    after a title or a relative, and in running text. Without it they need a label.
    """
    parts = []
    done = 0
    for span in find(text, about_patients=titles):
        parts += [text[done : span.start], f"[{span.kind}]"]
        counts[span.kind.lower()] += 1
        done = span.end
    return "".join([*parts, text[done:]])
