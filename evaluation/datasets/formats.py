"""The published benchmarks and a user's own table, each recognised by its fields."""

import html
import re
from collections.abc import Callable
from dataclasses import replace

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


def parse(fields: Fields, source: str) -> tuple[str, Question]:
    """The benchmark's name and the record's question, with an empty id if it has none."""
    name, read = next(
        (
            found
            for marks, found in _PUBLISHED.items()
            if all(fields.get(key) is not None for key in marks.split())
        ),
        ("own", _own),
    )
    question = read(fields, source)
    if not question.text:
        raise Broken("it has no question")
    if not question.answers:
        raise Broken("it has no answer")
    return name, replace(question, id=as_text(fields.get(*keys.ID, "testid")))


def _bioasq(fields: Fields, source: str) -> Question:
    """`exact_answer` is a string, lists of synonyms, or absent from a summary question."""
    kind, exact = as_text(fields.get("type")), fields.get("exactanswer")
    snippets = {as_text(s["text"]): s.get("document", source) for s in fields.get("snippets") or ()}
    return Question(
        "",
        as_text(fields.get("body")),
        kind,
        tuple(strings(exact if kind in _BIOASQ_FORMS else exact or fields.get("idealanswer"))),
        tuple(passage(text, document) for text, document in snippets.items()),
        _BIOASQ_FORMS.get(kind, "text"),
        items=tuple(tuple(strings(item)) for item in exact or ()) if kind == "list" else (),
    )


def _multihop(fields: Fields, source: str) -> Question:
    """2WikiMultihopQA's `evidences` are triples that spell the answer, and are not read."""
    supporting = {title for title, _ in fields.get("supportingfacts")}
    paragraphs = [
        (title in supporting, passage(f"{html.unescape(title)}\n{' '.join(strings(body))}", source))
        for title, body in fields.get("context")
    ]
    return Question(
        "",
        as_text(fields.get("question")),
        as_text(fields.get("type")),
        tuple(strings(fields.get("answer"))),
        tuple(paragraph for marked, paragraph in paragraphs if marked),
        distractors=tuple(paragraph for marked, paragraph in paragraphs if not marked),
    )


def _strategyqa(fields: Fields, source: str) -> Question:
    label = {True: ("yes",), False: ("no",)}.get(fields.get("answer"), ())
    facts = tuple(passage(fact, source) for fact in strings(fields.get("facts")))
    return Question("", as_text(fields.get("question")), "yesno", label, facts, "yes_no")


def _iirc(fields: Fields, source: str) -> Question:
    """In the layout of Ni et al. 2021, whose `predicted_*` fields are a model's and not read."""
    gold = fields.get("qa")["gold_answer"][0]
    if not (answers := tuple(strings([gold.get("spans"), gold.get("number")]))):
        raise Broken("it is marked as unanswerable")
    kind = "binary" if answers in (("yes",), ("no",)) else "span" if gold.get("spans") else "number"
    linked = [item["sent"] for item in fields.get("contextretrieval")["gold_link_name_sent_list"]]
    texts = strings([fields.get("originalparagraph"), linked])
    text = as_text(fields.get("question"))
    # Several spans are the parts of one answer.
    return Question("", text, kind, (", ".join(answers),), tuple(passage(t, source) for t in texts))


def _pubmedqa(fields: Fields, source: str) -> Question:
    """`LONG_ANSWER` is the abstract's conclusion, which gives the label away."""
    nested = fields.get("context")  # as on the Hugging Face hub
    abstract = as_text(fields.get("contexts") or (nested or {}).get("contexts"))
    label = (as_text(fields.get("finaldecision")).casefold(),)
    text = as_text(fields.get("question"))
    return Question("", text, "", label, (passage(abstract, source),), "yes_no_maybe")


def _medqa(fields: Fields, source: str) -> Question:
    return _exam(fields, as_text(fields.get("answeridx")), as_text(fields.get("metainfo")))


def _medmcqa(fields: Fields, source: str) -> Question:
    """`choice_type` often says multi, but there is one answer. `exp` explains it."""
    if (number := as_text(fields.get("cop"))) == "0":
        raise ValueError("`cop` is 0, but the published file counts options from 1")
    letter = {"1": "A", "2": "B", "3": "C", "4": "D"}.get(number, number)
    return _exam(fields, letter, as_text(fields.get("subjectname")))


def _cmb(fields: Fields, source: str) -> Question:
    """MMCU has the same fields. Its type says `multiple` of some with a single answer."""
    kind = as_text(fields.get("questiontype"))
    question = _exam(fields, as_text(fields.get("answer")), kind) if kind else _own(fields, source)
    return replace(question, form="options") if "多" in kind else question


def _exam(fields: Fields, stated: str, kind: str) -> Question:
    return _choice(_stem(fields), listed_options(fields), stated, kind)


def _choice(stem: str, options: dict[str, str], stated: str, kind: str) -> Question:
    text = with_options(stem, options) if stem else ""
    letters = keyed_letters(stated, options) if stated else ()
    return Question("", text, kind, letters, (), "option", tuple(options.items()))


def _own(fields: Fields, source: str) -> Question:
    """Also MMLU, CMB-Clin and 2WikiMultihopQA's bare pairs. `|` separates right answers."""
    gold, kind = (
        fields.first_named(*_GOLD),
        as_text(fields.get("type", "questiontype", "类型", "题型")),
    )
    evidence = tuple(passage(text, source) for text in strings(fields.get(*_CONTEXT)))
    if isinstance(gold, dict):  # SQuAD's layout
        gold = gold.get("text")
    stem, inline = inline_options(_stem(fields))
    if options := listed_options(fields) or (
        inline if re.fullmatch("[A-J, ]+", as_text(gold)) else {}
    ):
        asked = _stem(fields) if options != inline else stem
        return replace(_choice(asked, options, ",".join(strings(gold)), kind), evidence=evidence)
    one_line = isinstance(gold, str) and "\n" not in gold.strip()
    answers = tuple(strings(re.split(r"\|(?![^()]{0,200}\))", gold) if one_line else gold))
    return Question("", _stem(fields), kind, answers, evidence)


def _stem(fields: Fields) -> str:
    question = as_text(fields.get(*keys.QUESTION))
    return as_text([fields.get(*_CASE), question]) if question else ""


# The first set of keys that a record has says which benchmark it is from.
_PUBLISHED: dict[str, tuple[str, Callable[[Fields, str], Question]]] = {
    "body type": ("BioASQ", _bioasq),
    "evidences supportingfacts": ("2WikiMultihopQA", _multihop),
    "supportingfacts context": ("HotpotQA", _multihop),
    "decomposition facts": ("StrategyQA", _strategyqa),
    "originalparagraph": ("IIRC", _iirc),
    "finaldecision": ("PubMedQA", _pubmedqa),
    "answeridx": ("MedQA", _medqa),
    "cop": ("MedMCQA", _medmcqa),
    "examsubject": ("CMB-Exam or MMCU", _cmb),
}
