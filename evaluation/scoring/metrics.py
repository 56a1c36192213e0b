"""How close a text is to the gold answers: exact match, F1, BLEU and ROUGE."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from sacrebleu.metrics.bleu import BLEU

from tcrag_core.text.language import HAN

# Signs count where they change the meaning: <5 mg, -5, CD4+ and Rh-, but not in IL-6 or 5-10.
_SIGN = r"[<>≤≥](?= ?\d)|(?<![\w%)])-(?=\.?\d)|(?<=[a-z\d])(?:\+|-(?![\w -]))"
_NUMBER = r"\d+(?:\.\d+)?|(?<![\w.)])\.\d+"
_MINUS = re.compile(r"(?<![\w%)])[−–](?=\.?\d)")
_TOKEN = re.compile(rf"[{HAN}]|{_NUMBER}|[^\W\d_{HAN}]+|{_SIGN}")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3})")
_ARTICLES = {"an", "the"}  # "a" is dropped only as a first word, or vitamin A would be any vitamin.
_VERDICTS = (["yes"], ["no"])


def answer_tokens(text: str) -> list[str]:
    """Words, numbers and Han characters, without case, width or mere punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = _THOUSANDS_COMMA.sub("", folded)
    folded = _MINUS.sub("-", folded)
    tokens = [_by_value(token) for token in _TOKEN.findall(folded) if token not in _ARTICLES]
    if len(tokens) > 1 and tokens[0] == "a":
        return tokens[1:]
    return tokens


def contains(answer: str, golds: Iterable[str]) -> bool:
    """Whether a gold answer stands in `answer` as whole tokens: `no` is not in `not known`."""
    # A minus is joined to its number, so that 2.5 is not found in -2.5.
    said = _spaced(answer_tokens(answer))
    return any(_spaced(gold) in said for gold in _gold_tokens(golds))


def exact_match(answer: str, golds: Iterable[str]) -> bool:
    return answer_tokens(answer) in _gold_tokens(golds)


def token_f1(answer: str, golds: Iterable[str]) -> float:
    """F1 with the closest gold answer. As in HotpotQA, `yes` and `no` give no partial credit."""
    said = answer_tokens(answer)
    best = 0.0
    for gold in _gold_tokens(golds):
        must_be_exact = said in _VERDICTS or gold in _VERDICTS
        if must_be_exact and said != gold:
            continue
        best = max(best, 2 * _shared(said, gold) / (len(said) + len(gold)))
    return best


def rouge_recall(answer: str, golds: Iterable[str]) -> float:
    """ROUGE-R of section 8.7.5, on single tokens: the share of the gold answer that is said."""
    said = answer_tokens(answer)
    return max((_shared(said, gold) / len(gold) for gold in _gold_tokens(golds)), default=0.0)


def bleu(answer: str, golds: Sequence[str], order: int) -> float:
    """sacrebleu's sentence BLEU from 0 to 1, in which each Han character is a token."""
    said = unicodedata.normalize("NFKC", answer)
    references = [unicodedata.normalize("NFKC", gold) for gold in golds]
    percent = _bleu(order).sentence_score(said, references).score
    return min(percent / 100, 1.0)


@cache
def _bleu(order: int) -> BLEU:
    return BLEU(lowercase=True, tokenize="zh", max_ngram_order=order, effective_order=True)


def _gold_tokens(golds: Iterable[str]) -> Iterator[list[str]]:
    """The tokens of each gold answer that has any."""
    for gold in golds:
        tokens = answer_tokens(gold)
        if tokens:
            yield tokens


def _by_value(token: str) -> str:
    """`5.0` is 5 and `.50` is 0.5. A code such as 007 keeps its zeros."""
    if "." not in token:
        return token
    whole, fraction = token.split(".")
    return f"{whole or 0}.{fraction}".rstrip("0").rstrip(".")


def _spaced(tokens: list[str]) -> str:
    return re.sub(r" - (?=\d)", " -", f" {' '.join(tokens)} ")


def _shared(said: list[str], gold: list[str]) -> int:
    return (Counter(said) & Counter(gold)).total()
