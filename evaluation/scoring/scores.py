"""Score one answer by the metrics that fit the form of its question."""

import re
from collections.abc import Mapping

from agent.prompt.citations import unmarked
from evaluation.datasets.questions import Question
from evaluation.scoring.answers import read_label, read_options
from evaluation.scoring.metrics import (
    answer_tokens,
    bleu,
    contains,
    exact_match,
    rouge_recall,
    token_f1,
)

METRICS = ("em", "f1", "contains", "bleu1", "bleu4", "rouge_recall", "unreadable")


def score(question: Question, answer: str) -> dict[str, float]:
    """Each from 0 to 1. An answer that is empty or commits to nothing is `unreadable`."""
    answer, golds = unmarked(answer), question.answers
    if question.options:
        return _chosen(read_options(answer, dict(question.options)), frozenset(golds))
    if question.form in ("yes_no", "yes_no_maybe"):
        return _chosen(frozenset({read_label(answer)} - {""}), frozenset(map(str.casefold, golds)))
    if question.form == "list":
        return _listed(answer, question.items)
    verdict = golds[0].casefold() if golds[0].casefold() in ("yes", "no") else ""
    scores = {
        "em": float(exact_match(answer, golds)),
        "f1": token_f1(answer, golds),
        "contains": float(read_label(answer) == verdict if verdict else contains(answer, golds)),
        "unreadable": float(not answer_tokens(answer)),
    }
    return scores | {
        "bleu1": bleu(answer, golds, 1),
        "bleu4": bleu(answer, golds, 4),
        "rouge_recall": rouge_recall(answer, golds),
    }


def is_right(form: str, scores: Mapping[str, float]) -> bool:
    """The label for risk. A list must be exact, and any other answer must contain the gold one."""
    return bool(scores["em" if form == "list" else "contains"])


def _chosen(said: frozenset[str], gold: frozenset[str]) -> dict[str, float]:
    """`contains` is exact too, or naming every option would earn it."""
    right, f1 = float(said == gold), 2 * len(said & gold) / (len(said) + len(gold))
    return {"em": right, "f1": f1, "contains": right, "unreadable": float(not said)}


def _listed(answer: str, items: tuple[tuple[str, ...], ...]) -> dict[str, float]:
    found = [synonyms for synonyms in items if contains(answer, synonyms)]
    parts = {" ".join(answer_tokens(p)) for p in re.split(r"[;；，、\n]|,(?!\d)| and ", answer)} - {
        ""
    }
    # An item may itself hold a comma, so a part may be a piece of one.
    wrong = [
        part
        for part in parts
        if not any(contains(part, item) or contains(" ".join(item), [part]) for item in found)
    ]
    f1 = 2 * len(found) / (len(found) + len(wrong) + len(items))
    complete = float(len(found) == len(items))
    return {"em": float(f1 == 1), "f1": f1, "contains": complete, "unreadable": float(not parts)}
