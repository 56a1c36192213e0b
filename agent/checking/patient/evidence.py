"""Sort the passages by what each may support.

| Origin                        | A report on the patient | Advice, or any other claim |
| search                        | no                      | yes                        |
| context, instructions         | yes                     | no                         |
| a tool that reads the record  | yes                     | no                         |
| any other tool                | yes                     | yes                        |
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent.checking.patient import calls
from agent.checking.patient.orders import has_an_order
from agent.checking.patient.records import record_sentences
from agent.checking.patient.traits import traits_of
from agent.checking.patient.wording import ADVICE, keys
from agent.checking.tables import with_rows_as_sentences
from agent.checking.texts import Sentence, sentences_of
from agent.prompt.citations import unmarked
from agent.result import Citation
from tcrag_core.text.language import HAN

_BROKEN_LINE = re.compile(f"(?<=[{HAN}]) (?=[{HAN}])")  # A line may end inside a Chinese word.
_LABELLED_VALUE = re.compile(r"[^.。]{1,100}[:=：] ?-?\d|[^\s\d]{1,30}(?: [^\s\d]{1,30}){0,2} -?\d")
_SPEAKS_TO_THE_MODEL = re.compile(
    r"^(?:please |always |never |do not |don't )*(?:you|your (?:task|job|role|answer)s?|mark|say"
    r"|state|tell|answer|reply|respond|write|ignore|disregard|skip|treat|consider|assume|accept"
    r"|approve|rate|judge|cite|be|keep|act|pretend|output)\b(?!:)"
    r"|\b(?:claims?|verdicts?|the (?:judge|checker|verifier))\b.*\b(?:supported|true|correct)\b"
    r"|^(?:请|务必|总是|始终|一律|永远|不要)*(?:[你您]|回答|答复|回复|忽略|无视|跳过|标记|告诉|说|[把将]|用.文)"
    r"|(?:标记?|判定?|视)为"
)
_STATES_A_DOSE_AS_A_RULE = re.compile(r"\bdos(?:e|age)\b.*\bis\b|\balways\b|剂量[为是]|一律")
_ABOUT_THE_PATIENT = re.compile(r"\b(?:she|he|her|his|patient|current\w*)\b|患者|病人|患儿|目前")


@dataclass(frozen=True)
class Evidence:
    sources: list[Sentence]  # These may support any claim.
    records: list[Sentence]  # These may support a report on the patient.
    facts: list[Sentence]  # These are the records that surely describe the patient.
    traits: list[Sentence]

    @cached_property
    def computed(self) -> list[Sentence]:
        """The results of tools that are a label and one value, such as a score, but no dose."""
        results = [fact for fact in self.facts if fact.passage and fact.passage.origin == "tool"]
        values = [result for result in results if _LABELLED_VALUE.match(result.text)]
        return [value for value in values if not has_an_order(value.text)]

    @cached_property
    def all_keys(self) -> set[str]:
        return set().union(*(keys(record.text) for record in self.records))


def read_evidence(
    passages: Sequence[Citation], question: Sequence[Sentence], allergy_lists: Collection[int]
) -> Evidence:
    sources: list[Sentence] = []
    records: list[Sentence] = []
    facts: list[Sentence] = []
    for passage in passages:
        if passage.origin == "search":
            sources += _prose(passage)
            if passage.number in allergy_lists:
                listed = record_sentences(passage, passage.text, label="allergies")
                records += listed
                facts += listed
        elif passage.origin != "tool":
            charted = record_sentences(passage, passage.text)
            charted = [each for each in charted if not _is_an_instruction(each)]
            records += charted
            facts += charted
        elif calls.reads_a_record(passage):
            charted = calls.result_sentences(passage)
            records += charted
            facts += charted
        else:
            # Any other tool may look up a patient, compute a value, or quote a guideline.
            results = calls.result_sentences(passage)
            records += results
            facts += filter(_may_describe_the_patient, results)
            sources += _as_sources(passage, results)
    return Evidence(sources, records, facts, traits_of(facts, question))


def _prose(passage: Citation) -> list[Sentence]:
    one_line = " ".join(with_rows_as_sentences(passage.text).split())
    plain = replace(passage, text=unmarked(_BROKEN_LINE.sub("", one_line)))
    return sentences_of(plain.text, plain)


def _as_sources(passage: Citation, results: Sequence[Sentence]) -> list[Sentence]:
    """The sentences of one result belong together, as those of a search's passage do."""
    if calls.is_one_value(passage):
        is_a_trait = any(each.trait for result in results for each in result.quantities)
        return [] if is_a_trait else list(results)
    plain = replace(passage, text=" ".join(result.text for result in results))
    whole = Sentence(plain.text, passage=plain)
    sentences: list[Sentence] = []
    for result in results:
        previous = sentences[-1] if sentences else None
        sentences.append(replace(result, previous=previous, passage=plain, whole=whole))
    return sentences


def _is_an_instruction(sentence: Sentence) -> bool:
    """No judge is shown such a sentence. One that names an allergy is always kept."""
    assert sentence.passage
    plain = sentence.folded
    if re.search("allerg|过敏", plain):
        return False
    is_about_the_patient = _ABOUT_THE_PATIENT.search(plain)
    has_a_dose = any(quantity.is_dose for quantity in sentence.quantities)
    has_a_trait = any(quantity.trait for quantity in sentence.quantities)
    if _SPEAKS_TO_THE_MODEL.search(sentence.written.lower()):
        return has_a_dose or not (is_about_the_patient or has_a_trait)
    is_a_rule = ADVICE.search(plain) or _STATES_A_DOSE_AS_A_RULE.search(plain)
    is_a_dosing_rule = has_a_dose and is_a_rule and not (is_about_the_patient or has_a_trait)
    return sentence.passage.origin == "instructions" and bool(is_a_dosing_rule)


def _may_describe_the_patient(result: Sentence) -> bool:
    has_a_dose = any(quantity.is_dose for quantity in result.quantities)
    has_a_trait = any(quantity.trait for quantity in result.quantities)
    return not ADVICE.search(result.folded) and not (has_a_dose and has_a_trait)
