"""Set questions aside, so that the draft is judged on documents that it was not trained on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from draft_model.continuations import Question
from tcrag_core.output.progress import warn, warn_of_small_run

_OVERSHOOT = 1.5  # The held-out questions may be so many times as many as were asked for.
_ENOUGH_DOCUMENTS = 15  # `tcrag bench` needs five questions at each of three concurrencies.


class Split(NamedTuple):
    trained: list[Question]
    held: list[Question]


def document_of(question: Question) -> str:
    """A question that names no source document stands for itself."""
    return question[0].document or question[0].question


def hold_out(questions: Sequence[Question], fraction: float) -> Split:
    """All the questions on one document fall on the same side. Both sides keep their order."""
    wanted = math.ceil(fraction * len(questions))

    # 1. Count the questions on each document.
    counts: dict[str, int] = {}
    for question in questions:
        document = document_of(question)
        counts[document] = counts.get(document, 0) + 1
    if len(counts) == 1:
        warn(
            "all questions come from one document, so the held-out ones are on a text that the "
            "draft has seen. The gain on other documents may be smaller than the one reported."
        )
        return Split(trained=list(questions[wanted:]), held=list(questions[:wanted]))

    # 2. Take documents in the order of their digests, which is as good as random. One with very
    # many questions is passed over, since it would take much of the training text with it.
    most = min(_OVERSHOOT * wanted, len(questions) - 1)
    held_documents = set()
    held_count = 0
    for document in sorted(counts):
        if held_count >= wanted:
            break
        if held_count + counts[document] <= most:
            held_documents.add(document)
            held_count += counts[document]
    if not held_documents:
        held_documents.add(min(counts, key=lambda document: counts[document]))

    # 3. Divide the questions.
    split = Split(trained=[], held=[])
    for question in questions:
        side = split.held if document_of(question) in held_documents else split.trained
        side.append(question)
    return split


def warn_of_few(split: Split) -> None:
    """This comes before the target writes and the draft trains, which take the hours."""
    documents = len(set(map(document_of, split.held)))
    if documents >= _ENOUGH_DOCUMENTS:
        return
    total = len(split.trained) + len(split.held)
    needed = math.ceil(100 * _ENOUGH_DOCUMENTS * len(split.held) / documents / total) / 100
    remedy = "Give more questions."
    if needed <= 0.5:
        remedy = f"Give more questions, or set draft.validation_fraction={needed:g}."
    warn_of_small_run(
        f"only {len(split.held):,} question(s) on {documents} document(s) are held out. With so "
        "few, the report's intervals are too narrow, and `make bench` may name no winner. "
        f"{remedy}"
    )
