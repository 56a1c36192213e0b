"""The published benchmarks and a user's own table.

The readers say what a record asks and what its answer is. This adds what only evaluation needs: the
benchmark's name, the question's type and form, and which passages support the answer.

- Numbered answers, such as MedMCQA's `cop`, count from 0 if the file has a 0. They count from 1 if
  one is as high as the number of options. With neither or both, those questions are left out.
- For answers in a second file, the user names the folder or the file of questions.
- Of a chat, or a record with `history` or `system`, the last question is asked. The earlier turns
  stand before it as `user:` and `assistant:` lines, so that every method gets the same text.
- Of a preference pair, the chosen answer is the gold one. A record with no good answer is left out.
"""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from agent.result import Form
from data_prep.readers import fields as keys
from data_prep.readers.document import stable_id
from data_prep.readers.fields import Fields, as_text, strings
from data_prep.readers.recognition.items import (
    USER,
    Evidence,
    ExamItem,
    Item,
    Passages,
    Preference,
    QuestionAndAnswer,
    Turn,
    asked_in,
)
from evaluation.datasets.questions import Broken, Question, passage
from knowledge.tool import Passage

OWN = "own"  # the name for any file that is no published benchmark
PUBMEDQA = "PubMedQA"

_CONTEXT = ("context", "contexts", "passage", "passages", "evidence", "资料")
_BIOASQ_FORMS: dict[str, Form] = {"yesno": "yes_no", "factoid": "phrase", "list": "list"}
_BAR_OUTSIDE_BRACKETS = re.compile(r"\|(?![^()]{0,200}\))")


@dataclass(frozen=True)
class _Format:
    name: str
    marks: tuple[str, ...]  # A record is of this format if it has all of these keys.
    read: Callable[[Item, Fields, str], Question]  # The text is the source for its passages.


def parse(item: Item, fields: Fields, source: str) -> tuple[str, Question]:
    """The benchmark's name and the record's question, with an empty id if it has none."""
    if isinstance(item, Preference) and item.chosen is None:
        raise Broken("its answer is marked as bad, or none of its answers is the best")
    found = _format_of(fields)
    question = found.read(item, fields, source)
    if not question.text:
        raise Broken("it has no question")
    if not question.answers:
        raise Broken("it has no answer")
    question = replace(question, id=as_text(fields.get(*keys.ID, "testid")))
    asked = asked_in(item)
    if asked and asked.history:
        question = _with_history(question, asked.history)
    return found.name, question


def _with_history(question: Question, history: tuple[Turn, ...]) -> Question:
    """Every method is given the earlier turns in the question's text. Its id is without them."""
    turns = (*history, Turn(USER, question.text))
    text = "\n".join(turn.line for turn in turns)
    return replace(question, id=question.id or stable_id(question.text), text=text)


def _format_of(fields: Fields) -> _Format:
    for published in _PUBLISHED:
        if all(fields.get(key) is not None for key in published.marks):
            return published
    return _Format(OWN, (), _own)


def _bioasq(item: Item, fields: Fields, source: str) -> Question:
    """`exact_answer` is a string, lists of synonyms, or absent from a summary question."""
    kind = as_text(fields.get("type"))
    exact = fields.get("exactanswer")
    gold = exact
    if not exact and kind not in _BIOASQ_FORMS:
        gold = fields.get("idealanswer")
    source_of = {snippet.text: snippet.address or source for snippet in _evidence(item)}
    items = []
    if kind == "list" and exact:
        items = [tuple(strings(synonyms)) for synonyms in exact]
    return Question(
        id="",
        text=as_text(fields.get("body")),
        type=kind,
        answers=tuple(strings(gold)),
        evidence=tuple(passage(text, document) for text, document in source_of.items()),
        form=_BIOASQ_FORMS.get(kind, "text"),
        items=tuple(items),
    )


def _multihop(item: Item, fields: Fields, source: str) -> Question:
    """2WikiMultihopQA's `evidences` are triples that spell the answer, and are not read."""
    supporting_titles = {html.unescape(title) for title, _ in fields.get("supportingfacts")}
    evidence: list[Passage] = []
    distractors: list[Passage] = []
    for paragraph in _evidence(item):
        group = evidence if paragraph.title in supporting_titles else distractors
        group.append(passage(f"{paragraph.title}\n{paragraph.text}", source))
    return Question(
        id="",
        text=as_text(fields.get("question")),
        type=as_text(fields.get("type")),
        answers=tuple(strings(fields.get("answer"))),
        evidence=tuple(evidence),
        distractors=tuple(distractors),
    )


def _strategyqa(item: Item, fields: Fields, source: str) -> Question:
    return Question(
        id="",
        text=as_text(fields.get("question")),
        type="yesno",
        answers={True: ("yes",), False: ("no",)}.get(fields.get("answer"), ()),
        evidence=_passages(fields.get("facts"), source),
        form="yes_no",
    )


def _iirc(item: Item, fields: Fields, source: str) -> Question:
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


def _pubmedqa(item: Item, fields: Fields, source: str) -> Question:
    return Question(
        id="",
        text=as_text(fields.get("question")),
        type="",
        answers=(as_text(fields.get("finaldecision")).casefold(),),
        evidence=tuple(passage(abstract.text, source) for abstract in _evidence(item)),
        form="yes_no_maybe",
    )


def _medqa(item: Item, fields: Fields, source: str) -> Question:
    return _choice(asked_in(item), kind=as_text(fields.get("metainfo")))


def _medmcqa(item: Item, fields: Fields, source: str) -> Question:
    """There is one answer, even where `choice_type` says multi. Its `exp` is not read."""
    return _choice(asked_in(item), kind=as_text(fields.get("subjectname")))


def _cmb(item: Item, fields: Fields, source: str) -> Question:
    """MMCU has the same fields. Some questions of its multiple-answer type have one answer."""
    kind = as_text(fields.get("questiontype"))
    if not kind:
        return _own(item, fields, source)
    question = _choice(asked_in(item), kind)
    is_multiple_answer = "多" in kind
    return replace(question, form="options") if is_multiple_answer else question


def _own(item: Item, fields: Fields, source: str) -> Question:
    """A user's own table. MMLU, CMExam, MIRAGE, CMB-Clin and training sets are read so too."""
    asked = asked_in(item)
    kind = as_text(fields.get("type", "questiontype", "类型", "题型", "subset"))
    evidence = _passages(fields.get(*_CONTEXT), source)
    if not isinstance(asked, QuestionAndAnswer) or asked.lacks_options:
        return replace(_choice(asked, kind), evidence=evidence)
    gold = asked.answer
    if isinstance(gold, dict):  # This is SQuAD's layout.
        gold = gold.get("text")
    # In an answer of one line, `|` separates several right answers.
    if isinstance(gold, str) and "\n" not in gold.strip():
        gold = _BAR_OUTSIDE_BRACKETS.split(gold)
    text = as_text([asked.case or asked.detail, asked.question]) if asked.question else ""
    return Question(id="", text=text, type=kind, answers=tuple(strings(gold)), evidence=evidence)


def _choice(asked: ExamItem | QuestionAndAnswer | None, kind: str) -> Question:
    """A multiple-choice question, with a line for each option."""
    if asked is None:
        raise Broken("it has no question")
    if not isinstance(asked, ExamItem):
        raise Broken("it has fewer than two options")
    if asked.fault:
        raise Broken(asked.fault)
    lines = [f"{letter}. {text}" for letter, text in asked.options.items()]
    return Question(
        id="",
        text=as_text([asked.case, asked.question, *lines]),
        type=kind,
        answers=asked.right,
        form="option",
        options=tuple(asked.options.items()),
    )


def _evidence(item: Item) -> tuple[Evidence, ...]:
    if isinstance(item, Passages):
        return item.passages
    return ()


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
