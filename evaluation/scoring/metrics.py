"""Whether an answer is right, and how well a score tells right answers from wrong ones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from sacrebleu.metrics.bleu import BLEU

from tcrag_core.text.language import HAN

# Signs count where they change the meaning: <5 mg, -5, CD4+ and Rh-, but not in IL-6 or 5-10.
_SIGN = r"[<>≤≥](?= ?\d)|(?<![\w%)])-(?=\d)|(?<=[a-z\d])(?:\+|-(?![\w -]))"
_TOKEN = re.compile(rf"[{HAN}]|\d+(?:\.\d+)?|[^\W\d_{HAN}]+|{_SIGN}")
_ARTICLES = {"an", "the"}  # not "a", or vitamin A would equal any vitamin


def answer_tokens(text: str) -> list[str]:
    """Words, numbers and Han characters, without case, width or mere punctuation."""
    folded = re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", text).casefold())
    tokens = [token for token in _TOKEN.findall(folded) if token not in _ARTICLES]
    return tokens[1:] if tokens[:1] == ["a"] and len(tokens) > 1 else tokens


def contains(answer: str, golds: Iterable[str]) -> bool:
    """Whether a gold answer stands in `answer` as whole tokens: `no` is not in `not known`."""
    text = f" {' '.join(answer_tokens(answer))} "
    return any(f" {' '.join(tokens)} " in text for tokens in map(answer_tokens, golds) if tokens)


def exact_match(answer: str, golds: Iterable[str]) -> bool:
    tokens = answer_tokens(answer)
    return bool(tokens) and tokens in map(answer_tokens, golds)


def token_f1(answer: str, golds: Iterable[str]) -> float:
    """With the closest gold answer. As in HotpotQA, `yes` and `no` give no partial credit."""
    said = answer_tokens(answer)
    return max(
        (
            2 * _shared(said, gold) / (len(said) + len(gold))
            for gold in map(answer_tokens, golds)
            if gold and (said == gold or not {tuple(said), tuple(gold)} & {("yes",), ("no",)})
        ),
        default=0.0,
    )


def rouge_recall(answer: str, golds: Iterable[str]) -> float:
    """ROUGE-R of section 8.7.5, on single tokens: the share of the gold answer that is said."""
    said = answer_tokens(answer)
    return max((_shared(said, g) / len(g) for g in map(answer_tokens, golds) if g), default=0.0)


def bleu(answer: str, golds: Sequence[str], order: int) -> float:
    """sacrebleu's sentence BLEU from 0 to 1, in which each Han character is a token."""
    said, *references = (unicodedata.normalize("NFKC", text) for text in (answer, *golds))
    return min(_bleu(order).sentence_score(said, references).score / 100, 1.0)


@cache
def _bleu(order: int) -> BLEU:
    return BLEU(lowercase=True, tokenize="zh", max_ngram_order=order, effective_order=True)


def _shared(said: list[str], gold: list[str]) -> int:
    return (Counter(said) & Counter(gold)).total()
