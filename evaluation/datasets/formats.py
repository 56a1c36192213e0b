"""The published benchmarks and a user's own table, each recognised by its fields."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from agent.result import Form
from data_prep.readers import fields as keys
from data_prep.readers.fields import Fields, as_text
from data_prep.readers.options import inline_options, listed_options
from evaluation.datasets.questions import (
    Broken,
    Question,
    keyed_letters,
    passage,
    strings,
    with_options,
)
from knowledge.tool import Passage

OWN = "own"  # the name for any file that is no published benchmark
PUBMEDQA = "PubMedQA"

_GOLD = (
    *keys.ANSWER,
    "goldenanswers",
    "gold",
    "label",
    "reference",
    "正确答案",
    "标准答案",
    "参考答案",
)
_CONTEXT = ("context", "contexts", "passage", "passages", "evidence", "资料")
_CASE = ("case", "病例", *keys.QUESTION_DETAIL)
_BIOASQ_FORMS: dict[str, Form] = {"yesno": "yes_no", "factoid": "phrase", "list": "list"}
_MEDMCQA_LETTERS = {"1": "A", "2": "B", "3": "C", "4": "D"}
_BAR_OUTSIDE_BRACKETS = re.compile(r"\|(?![^()]{0,200}\))")


@dataclass(frozen=True)
class _Format:
    name: str
    marks: tuple[str, ...]  # A record is of this format if it has all of these keys.
    read: Callable[[Fields, str], Question]  # takes the record and the source for its passages


def parse(fields: Fields, source: str) -> tuple[str, Question]:
    """The benchmark's name and the record's question, with an empty id if it has none."""
    found = _format_of(fields)
    question = found.read(fields, source)
    if not question.text:
        raise Broken("it has no question")
    if not question.answers:
        raise Broken("it has no answer")
    return found.name, replace(question, id=as_text(fields.get(*keys.ID, "testid")))


def _format_of(fields: Fields) -> _Format:
    for published in _PUBLISHED:
        if all(fields.get(key) is not None for key in published.marks):
            return published
    return _Format(OWN, (), _own)


def _bioasq(fields: Fields, source: str) -> Question:
    """`exact_answer` is a string, lists of synonyms, or absent from a summary question."""
    kind = as_text(fields.get("type"))
    exact = fields.get("exactanswer")
    gold = exact
    if not exact and kind not in _BIOASQ_FORMS:
        gold = fields.get("idealanswer")
    source_of = {}
    for snippet in fields.get("snippets") or ():
        text = as_text(snippet["text"])
        source_of[text] = snippet.get("document", source)
    items = []
    if kind == "list" and exact:
        items = [tuple(strings(item)) for item in exact]
    return Question(
        id="",
        text=as_text(fields.get("body")),
        type=kind,
        answers=tuple(strings(gold)),
        evidence=tuple(passage(text, document) for text, document in source_of.items()),
        form=_BIOASQ_FORMS.get(kind, "text"),
        items=tuple(items),
    )


def _multihop(fields: Fields, source: str) -> Question:
    """2WikiMultihopQA's `evidences` are triples that spell the answer, and are not read."""
    supporting_titles = {title for title, _ in fields.get("supportingfacts")}
    evidence: list[Passage] = []
    distractors: list[Passage] = []
    for title, sentences in fields.get("context"):
        group = evidence if title in supporting_titles else distractors
        body = " ".join(strings(sentences))
        group.append(passage(f"{html.unescape(title)}\n{body}", source))
    return Question(
        id="",
        text=as_text(fields.get("question")),
        type=as_text(fields.get("type")),
        answers=tuple(strings(fields.get("answer"))),
        evidence=tuple(evidence),
        distractors=tuple(distractors),
    )


def _strategyqa(fields: Fields, source: str) -> Question:
    return Question(
        id="",
        text=as_text(fields.get("question")),
        type="yesno",
        answers={True: ("yes",), False: ("no",)}.get(fields.get("answer"), ()),
        evidence=_passages(fields.get("facts"), source),
        form="yes_no",
    )


def _iirc(fields: Fields, source: str) -> Question:
    """In the layout of Ni et al. 2021, whose `predicted_*` fields are a model's and not read."""
    gold = fields.get("qa")["gold_answer"][0]
    parts = list(strings([gold.get("spans"), gold.get("number")]))
    if not parts:
        raise Broken("it is marked as unanswerable")
    if parts in (["yes"], ["no"]):
        kind = "binary"
    elif gold.get("spans"):
        kind = "span"
    else:
        kind = "number"
    links = fields.get("contextretrieval")["gold_link_name_sent_list"]
    linked_sentences = [link["sent"] for link in links]
    return Question(
        id="",
        text=as_text(fields.get("question")),
        type=kind,
        answers=(", ".join(parts),),  # Several spans are the parts of one answer.
        evidence=_passages([fields.get("originalparagraph"), linked_sentences], source),
    )


def _pubmedqa(fields: Fields, source: str) -> Question:
    """`LONG_ANSWER` is not read. It is the abstract's conclusion, and gives the label away."""
    abstract = fields.get("contexts")
    if not abstract:  # The copy on the Hugging Face hub has it one level down.
        nested = fields.get("context") or {}
        abstract = nested.get("contexts")
    return Question(
        id="",
        text=as_text(fields.get("question")),
        type="",
        answers=(as_text(fields.get("finaldecision")).casefold(),),
        evidence=(passage(as_text(abstract), source),),
        form="yes_no_maybe",
    )


def _medqa(fields: Fields, source: str) -> Question:
    return _exam(fields, key=as_text(fields.get("answeridx")), kind=as_text(fields.get("metainfo")))


def _medmcqa(fields: Fields, source: str) -> Question:
    """There is one answer, even where `choice_type` says multi. Its `exp` is not read."""
    number = as_text(fields.get("cop"))
    if number == "0":
        raise ValueError("`cop` is 0, but the published file counts options from 1")
    letter = _MEDMCQA_LETTERS.get(number, number)
    return _exam(fields, key=letter, kind=as_text(fields.get("subjectname")))


def _cmb(fields: Fields, source: str) -> Question:
    """MMCU has the same fields. Some questions of its multiple-answer type have one answer."""
    kind = as_text(fields.get("questiontype"))
    if not kind:
        return _own(fields, source)
    question = _exam(fields, key=as_text(fields.get("answer")), kind=kind)
    is_multiple_answer = "多" in kind
    return replace(question, form="options") if is_multiple_answer else question


def _own(fields: Fields, source: str) -> Question:
    """A user's own table. MMLU, CMB-Clin and 2WikiMultihopQA's bare pairs are read so too."""
    gold = fields.first_named(*_GOLD)
    if isinstance(gold, dict):  # This is SQuAD's layout.
        gold = gold.get("text")
    kind = as_text(fields.get("type", "questiontype", "类型", "题型"))
    evidence = _passages(fields.get(*_CONTEXT), source)
    stem = _stem(fields)

    # Options stand in fields of their own, or else in the question if the answer is letters.
    stem_without_options, inline = inline_options(stem)
    options = listed_options(fields)
    if not options and re.fullmatch("[A-J, ]+", as_text(gold)):
        options = inline
    if options:
        if options == inline:
            stem = stem_without_options
        question = _choice(stem, options, key=",".join(strings(gold)), kind=kind)
        return replace(question, evidence=evidence)

    # In an answer of one line, `|` separates several right answers.
    if isinstance(gold, str) and "\n" not in gold.strip():
        gold = _BAR_OUTSIDE_BRACKETS.split(gold)
    return Question(id="", text=stem, type=kind, answers=tuple(strings(gold)), evidence=evidence)


def _exam(fields: Fields, key: str, kind: str) -> Question:
    return _choice(_stem(fields), listed_options(fields), key, kind)


def _choice(stem: str, options: dict[str, str], key: str, kind: str) -> Question:
    """A multiple-choice question. `key` is its answer, as the file states it."""
    return Question(
        id="",
        text=with_options(stem, options) if stem else "",
        type=kind,
        answers=keyed_letters(key, options) if key else (),
        form="option",
        options=tuple(options.items()),
    )


def _stem(fields: Fields) -> str:
    """The question, after its clinical case if it has one."""
    question = as_text(fields.get(*keys.QUESTION))
    return as_text([fields.get(*_CASE), question]) if question else ""


def _passages(texts: object, source: str) -> tuple[Passage, ...]:
    return tuple(passage(text, source) for text in strings(texts))


# A record is of the first of these whose marks it has.
_PUBLISHED = (
    _Format("BioASQ", ("body", "type"), _bioasq),
    _Format("2WikiMultihopQA", ("evidences", "supportingfacts"), _multihop),
    _Format("HotpotQA", ("supportingfacts", "context"), _multihop),
    _Format("StrategyQA", ("decomposition", "facts"), _strategyqa),
    _Format("IIRC", ("originalparagraph",), _iirc),
    _Format(PUBMEDQA, ("finaldecision",), _pubmedqa),
    _Format("MedQA", ("answeridx",), _medqa),
    _Format("MedMCQA", ("cop",), _medmcqa),
    _Format("CMB-Exam or MMCU", ("examsubject",), _cmb),
)
