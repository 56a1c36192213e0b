"""Whether one rewrite of a passage may be trained on. Rules decide it, with no model.

- `quantity`: `500 mg` and `五百毫克` pass for `0.5 g`. Another amount, unit, frequency or side of a
  limit fails, also in a question. So does one end of a range that is given for the whole.
- `addition`: a sentence has almost none of the passage's words, or a time such as `a few weeks`
  that the passage lacks.
- `no_subject`: this includes a dose that is given without its drug.
- `copy`: a paraphrase has 90% of the passage's wording.
- `cut_off`: the reply ran past twice the passage's length.
- `no_question` and `malformed`: it lacks its question or its answer, is a bare yes or no, or holds
  a control token.

A check takes milliseconds of CPU, and tens of them for a whole passage.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from agent.checking.names import DRUG, labels
from agent.checking.sentences import folded
from agent.checking.texts import Sentence, all_names, all_quantities, sentences_of
from agent.result import Citation
from knowledge.words import terms, words
from tcrag.workflows.rewriting.additions import addition
from tcrag.workflows.rewriting.faults import Fault
from tcrag.workflows.rewriting.figures import changed_figure, with_plain_figures
from tcrag.workflows.rewriting.forms import Parts, parts_of
from tcrag.workflows.rewriting.meaning import changed_meaning
from tcrag.workflows.rewriting.topic import telling_terms, topic_terms
from tcrag_core.text.language import has_han, is_chinese
from tcrag_core.text.sentences import GAP

RULES = 1  # Raise this when a rule changes, so that stored replies are checked again.

_REFUSAL = re.compile(
    r"\bi(?: am|'m) (?:sorry|unable|not able)|\bi (?:cannot|can't|can not|won't|apologi[sz]e)"
    r"|\bas an? (?:ai|language model)|\bthere is no information"
    r"|抱歉|对不起|我(?:无法|不能)|作为(?:一个|一名)? ?(?:ai|人工智能|语言模型)"
)
_LEANS = re.compile(
    r"\b(?:the|this|that) (?:(?:given|provided|above|original|source) )?"
    r"(?:passage|text|excerpt|paragraph|article|document|context)s?\b(?! of\b)"
    r"|\b(?:mentioned|described|stated|listed|discussed) (?:above|here|earlier)\b"
    r"|\bthe (?:above|information (?:given|provided))\b|\babove-?mentioned"
    r"|[本上该原短]文(?![化件献])|文中|文章|这段(?!时|期)|段落|上述|(?:所给|给定|提供|根据)的?(?:材料|资料|内容|文[本字])"
)
# A question that opens so has not said what it is about.
_POINTS = re.compile(
    r"\b(?:this|these) (?:drug|medic(?:ine|ation)|treatment|disease|condition|disorder|syndrome"
    r"|study|trial|patient|procedure|test|product)s?\b|\bthe (?:drug|medic(?:ine|ation))\b"
    r"|[该此本](?:药|品|病|症|研究|试验|患者)|这[种个类项位](?:药|疾?病|研究|试验|患者|情况)"
)
_MARK = re.compile(rf"<\|[^<>\n]{{1,40}}\|>|</?think>|{re.escape(GAP)}")
_ONLY_YES_OR_NO = re.compile(r"\W*(?:yes|no|是的?|不是|否|不?可以|不?能|不?会|不?需要)\W*")
# Any medical question may have these words, so they do not tell what it is about.
_GENERAL_TERMS = terms(
    "dose dosage usual recommended starting initial maximum daily day much many often long take "
    "taken given use used treat drug medicine medication patient adult children common side "
    "effect adverse reaction main cause symptom sign risk avoid happen work does "
    "常用剂量 起始剂量 最大剂量 推荐剂量 用法用量 每日 每天 一次 多少 多久 成人 儿童 患者 药物 "
    "服用 使用 用于 治疗 常见 主要 不良反应 副作用 禁忌 症状 原因 注意事项 如何 为 应 可以 需 几"
)
_MOST_COPIED = 0.9  # of a paraphrase's runs of words
_RUN_WORDS = 4
_CACHED_PASSAGES = 256


def fault_of(rewrite: str, passage: str) -> Fault | None:
    """Why `rewrite` must not be trained on, or None if it may.

    A rewrite is a paraphrase, or `Question: ...` and `Answer: ...` (or `问：` and `答：`) on two
    lines. It may leave out some of the passage's facts.
    """
    parts = parts_of(rewrite)
    fault = _wrong_form(parts, passage) or _not_by_itself(parts, passage)
    if fault:
        return fault

    # An answer is read as the sequel of its question, which may be what names the drug.
    sources = _sentences(passage)
    whole = sentences_of(with_plain_figures(f"{parts.question}\n{parts.statement}"))
    asked = len(sentences_of(parts.question))
    question = whole[:asked]
    claims = whole[asked:]
    if _gives_a_dose_of_nothing(whole, sources):
        return Fault("no_subject", "a dose without its drug")
    return (
        changed_figure(question, claims, sources)
        or changed_meaning(question, claims, sources)
        or addition(claims, sources)
    )


def same_wording(one: str, other: str) -> bool:
    """Whether two texts differ only in case, spacing and punctuation."""
    return _keys(one) == _keys(other)


def _wrong_form(parts: Parts, passage: str) -> Fault | None:
    text = f"{parts.question}\n{parts.statement}"
    if not words(parts.statement):
        return Fault("malformed", "it states nothing")
    if _ONLY_YES_OR_NO.fullmatch(folded(parts.statement)):
        return Fault("malformed", "a bare yes or no cannot be checked")
    mark = _MARK.search(text)
    if mark:
        return Fault("malformed", mark[0])
    refusal = _new_phrase(_REFUSAL, text, passage)
    if refusal:
        return Fault("refusal", refusal)
    if _is_in_another_language(text, passage):
        return Fault("wrong_language")
    if not parts.question and _is_a_copy(text, passage):
        return Fault("copy")
    return None


def _not_by_itself(parts: Parts, passage: str) -> Fault | None:
    """A rewrite is trained on without its passage, so it has to say what it is about."""
    text = f"{parts.question}\n{parts.statement}"
    leaning = _LEANS.search(folded(parts.question))
    phrase = leaning[0] if leaning else _new_phrase(_LEANS, text, passage)
    if phrase:
        return Fault("leans_on_passage", phrase)

    known = terms(passage)
    opening = folded(parts.question or sentences_of(parts.statement)[0].text)
    pointer = _POINTS.search(opening)
    if pointer and not _subjects(opening[: pointer.start()]) & known:
        return Fault("no_subject", pointer[0])
    if not _subjects(parts.question or text) & known:
        return Fault("no_subject")
    return None


def _gives_a_dose_of_nothing(rewrite: Sequence[Sentence], sources: Sequence[Sentence]) -> bool:
    topic = topic_terms(sources)
    has_a_dose = any(quantity.is_dose for quantity in all_quantities(rewrite))
    names_a_drug = bool(labels(all_names(rewrite), DRUG))
    names_the_topic = any(sentence.terms & topic for sentence in rewrite)
    return has_a_dose and bool(topic) and not names_a_drug and not names_the_topic


def _subjects(text: str) -> set[str]:
    return telling_terms(text) - _GENERAL_TERMS


def _new_phrase(pattern: re.Pattern[str], text: str, passage: str) -> str:
    """A match that the passage does not have. A patient may well say `I can't sleep`."""
    known = folded(passage).replace("’", "'")
    for phrase in pattern.findall(folded(text).replace("’", "'")):
        if phrase not in known:
            return str(phrase)
    return ""


def _is_in_another_language(text: str, passage: str) -> bool:
    if has_han(text) and not has_han(passage):
        return True
    return is_chinese(text) != is_chinese(passage)


def _is_a_copy(text: str, passage: str) -> bool:
    own = _runs(text)
    if not own:
        return " ".join(_keys(text)) in " ".join(_keys(passage))
    return len(own & _runs(passage)) >= _MOST_COPIED * len(own)


def _runs(text: str) -> set[tuple[str, ...]]:
    keys = _keys(text)
    starts = range(len(keys) - _RUN_WORDS + 1)
    return {tuple(keys[start : start + _RUN_WORDS]) for start in starts}


def _keys(text: str) -> list[str]:
    return [word.key for word in words(text)]


@lru_cache(_CACHED_PASSAGES)
def _sentences(passage: str) -> Sequence[Sentence]:
    """A sentence remembers its quantities and names, so a passage is read once for all rewrites."""
    text = with_plain_figures(passage)
    return sentences_of(text, Citation(number=1, id="", text=text, source=""))
