"""The words that a whole passage is about, and those that tell one part of it from another."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from agent.checking.names import DRUG, labels
from agent.checking.texts import Sentence, all_names
from knowledge.words import STOP_WORDS, is_han, terms

# These stand beside any dose.
_PLAIN_TERMS = terms(
    "dose dosage give given take taken use used recommended usual patient people treat day must "
    "剂量 用量 推荐 建议 服用 使用 给予 每次 每日 每天 患者 治疗"
)
_LEAST_MENTIONS = 3
_CACHED_PASSAGES = 256


def telling_terms(text: str) -> set[str]:
    """A single Han character tells nothing, and nor does a pair such as `量是`."""
    telling = set()
    for term in terms(text) - _PLAIN_TERMS:
        has_a_particle = is_han(term[0]) and any(part in STOP_WORDS for part in term)
        if len(term) > 1 and not has_a_particle and not term.isdigit():
            telling.add(term)
    return telling


def topic_terms(sources: Sequence[Sentence]) -> set[str]:
    """Those of a title, of the passage's only drug, and of most of its sentences."""
    return _topic_terms(tuple(sources))


@lru_cache(_CACHED_PASSAGES)
def _topic_terms(sources: tuple[Sentence, ...]) -> set[str]:
    first = sources[0]
    is_a_title = len(sources) > 1 and not first.quantities and first.text[-1] not in ".。"
    topic = telling_terms(first.text) if is_a_title else set()

    if len(labels(all_names(sources), DRUG)) == 1:
        for sentence in sources:
            drugs = [name.place.of(sentence.text) for name in sentence.names if name.family == DRUG]
            topic |= telling_terms(" ".join(drugs))

    mentions = Counter(term for sentence in sources for term in telling_terms(sentence.text))
    least = max(_LEAST_MENTIONS, 3 * len(sources) / 4)
    return topic | {term for term, count in mentions.items() if count >= least}
