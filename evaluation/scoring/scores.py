"""Score one answer by the metrics that fit the form of its question."""

import re
from collections.abc import Mapping, Sequence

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

METRICS = ("em", "f1", "contains", "judged", "bleu1", "bleu4", "rouge_recall", "unreadable")
_ITEM_SEPARATOR = re.compile(r"[;；，、\n]|,(?!\d)| and ")


def score(question: Question, answer: str) -> dict[str, float]:
    """Each is from 0 to 1. An answer that is empty or commits to nothing is `unreadable`."""
    answer = unmarked(answer)
    if question.options:
        letters = read_options(answer, dict(question.options))
        return _choice_scores(letters, frozenset(question.answers))
    if question.form in ("yes_no", "yes_no_maybe"):
        label = read_label(answer)
        said = frozenset([label] if label else [])
        return _choice_scores(said, frozenset(gold.casefold() for gold in question.answers))
    if question.form == "list":
        return _list_scores(answer, question.items)
    return _text_scores(answer, question.answers)


def is_right(form: str, scores: Mapping[str, float]) -> bool:
    """The label for risk. A list must be exact, and any other answer must contain the gold one."""
    return bool(scores["em" if form == "list" else "contains"])


def _choice_scores(said: frozenset[str], gold: frozenset[str]) -> dict[str, float]:
    """`contains` is exact too, or naming every option would earn it."""
    return {
        "em": float(said == gold),
        "f1": 2 * len(said & gold) / (len(said) + len(gold)),
        "contains": float(said == gold),
        "unreadable": float(not said),
    }


def _list_scores(answer: str, items: Sequence[tuple[str, ...]]) -> dict[str, float]:
    found = [synonyms for synonyms in items if contains(answer, synonyms)]
    parts = {" ".join(answer_tokens(part)) for part in _ITEM_SEPARATOR.split(answer)}
    parts.discard("")
    wrong = [part for part in parts if not _is_among(part, found)]
    f1 = 2 * len(found) / (len(found) + len(wrong) + len(items))
    return {
        "em": float(f1 == 1),
        "f1": f1,
        "contains": float(len(found) == len(items)),
        "unreadable": float(not parts),
    }


def _is_among(part: str, items: Sequence[tuple[str, ...]]) -> bool:
    """An item may itself hold a comma, so a part of the answer may be just a piece of one."""
    for synonyms in items:
        if contains(part, synonyms) or contains(" ".join(synonyms), [part]):
            return True
    return False


def _text_scores(answer: str, golds: Sequence[str]) -> dict[str, float]:
    first_gold = golds[0].casefold()
    if first_gold in ("yes", "no"):  # The word must be the verdict, and not just stand somewhere.
        has_gold = read_label(answer) == first_gold
    else:
        has_gold = contains(answer, golds)
    return {
        "em": float(exact_match(answer, golds)),
        "f1": token_f1(answer, golds),
        "contains": float(has_gold),
        "unreadable": float(not answer_tokens(answer)),
        "bleu1": bleu(answer, golds, order=1),
        "bleu4": bleu(answer, golds, order=4),
        "rouge_recall": rouge_recall(answer, golds),
    }
