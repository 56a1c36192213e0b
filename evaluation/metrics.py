"""Whether an answer is right, and how well a score tells right answers from wrong ones."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from tcrag_core.language import HAN

_TOKEN = re.compile(rf"[{HAN}]|\d+(?:\.\d+)?|[^\W\d_{HAN}]+")
_ARTICLES = {"an", "the"}  # not "a", or vitamin A would equal any vitamin


def answer_tokens(text: str) -> list[str]:
    """Words, numbers and Han characters, without case, width or punctuation."""
    folded = re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", text).casefold())
    tokens = [token for token in _TOKEN.findall(folded) if token not in _ARTICLES]
    return tokens[1:] if tokens[:1] == ["a"] and len(tokens) > 1 else tokens


def contains(answer: str, golds: Iterable[str]) -> bool:
    """Whether a gold answer stands in `answer` as whole tokens: `no` is not in `not known`."""
    text = f" {' '.join(answer_tokens(answer))} "
    return any(f" {' '.join(tokens)} " in text for tokens in map(answer_tokens, golds) if tokens)


def auroc(values: ArrayLike, right: ArrayLike) -> float:
    """The chance that a right answer has a lower value than a wrong one. A tie counts half."""
    scores, is_right = np.asarray(values, dtype=float), np.asarray(right, dtype=bool)
    wrong, good = np.sort(scores[~is_right]), scores[is_right]
    if not len(wrong) or not len(good):
        return float("nan")
    below = np.searchsorted(wrong, good, "left") + np.searchsorted(wrong, good, "right")
    return float(1 - below.mean() / (2 * len(wrong)))
