"""Say what one record is, from its fields."""

from typing import Any

from data_prep.readers import fields as keys
from data_prep.readers.fields import Fields, as_text, strings, unpacked
from data_prep.readers.options import listed_options
from data_prep.readers.recognition.evidence import evidence_of
from data_prep.readers.recognition.exams import answer_of, exam_item, is_letters
from data_prep.readers.recognition.items import (
    ASSISTANT,
    Dialogue,
    DrugLabel,
    ExamItem,
    Item,
    Passages,
    QuestionAndAnswer,
    QuestionSet,
    Row,
    Turn,
)
from data_prep.readers.recognition.numbering import Numbering
from data_prep.readers.recognition.preferences import preference
from data_prep.readers.recognition.turns import (
    are_messages,
    take_earlier_turns,
    turns_of,
    words_of,
)

_LABEL_SECTIONS = (
    "splproductdataelements",
    "indicationsandusage",
    "dosageandadministration",
    "dosageandadministrationtable",
    "contraindications",
    "boxedwarning",
    "warnings",
    "warningsandcautions",
    "adversereactions",
    "druginteractions",
    "activeingredient",
    "packagelabelprincipaldisplaypanel",
)


def recognise(fields: Fields, numbering: Numbering) -> Item:
    """The fields that the item accounts for leave `fields.rest`."""
    if fields.has_column("openfda", "setid") and isinstance(fields.get(*_LABEL_SECTIONS), list):
        return DrugLabel(fields.rest)
    passages = evidence_of(fields)
    if passages:
        return Passages(passages, asked=_exam(fields, numbering) or _asked(fields))
    return (
        preference(fields, numbering)
        or _exam(fields, numbering)
        or _dialogue(fields)
        or _question_and_answer(fields)
        or _listed_questions(fields)
        or _row(fields)
    )


def _has_question(fields: Fields) -> bool:
    """TRL's `prompt` may be a list of messages, which is a dialogue."""
    question = fields.get(*keys.QUESTION)
    return question is not None and not are_messages(question)


def _exam(fields: Fields, numbering: Numbering) -> ExamItem | None:
    if not _has_question(fields):
        return None
    return exam_item(fields, numbering)


def _asked(fields: Fields) -> QuestionAndAnswer | None:
    """The record's question and its answer, if it has a question. No field is taken."""
    if not _has_question(fields):
        return None
    answer = answer_of(fields)
    lacks_options = False
    if is_letters(answer):
        lacks_options = fields.get(*keys.OPTIONS) is not None or any(
            listed_options(fields).values()
        )
    return QuestionAndAnswer(
        question=words_of(fields.get(*keys.QUESTION)),
        answer=answer,
        detail=as_text(fields.get(*keys.QUESTION_DETAIL)),
        case=as_text(fields.get(*keys.CASE)),
        lacks_options=lacks_options,
    )


def _question_and_answer(fields: Fields) -> QuestionAndAnswer | None:
    answer_key = fields.first_column(*keys.ANSWER)
    if fields.get(answer_key) is None:
        return None
    item = _asked(fields)
    if item is None:
        return None
    item.history = take_earlier_turns(fields)
    fields.take(*keys.QUESTION)
    fields.take(*keys.QUESTION_DETAIL)
    fields.take(answer_key)
    return item


def _dialogue(fields: Fields) -> Dialogue | None:
    if fields.has_column(*keys.DIALOGUE):
        turns = turns_of(fields.get(*keys.DIALOGUE))
        if turns:
            fields.take(*keys.DIALOGUE)
            asked = _asked(fields)
            return Dialogue(take_earlier_turns(fields) + turns, asked)
    for key in ("prompt", "contents", "input"):  # TRL, Gemini and OpenAI call the messages so.
        if are_messages(fields.get(key)):
            turns = take_earlier_turns(fields) + turns_of(fields.take(key))
            return Dialogue(turns + _reply(fields.take(*keys.ANSWER)))
    return None


def _reply(answer: Any) -> tuple[Turn, ...]:
    if answer is None or are_messages(answer):
        return turns_of(answer)
    return (Turn(ASSISTANT, words_of(answer)),)


def _listed_questions(fields: Fields) -> QuestionAndAnswer | QuestionSet | None:
    """CMB-Clin's `QA_pairs`, or Huatuo's `questions` and `answers`."""
    if isinstance(fields.get("qapairs"), list):
        case = as_text(fields.take("description"))
        pairs = [_pair(case, pair) for pair in fields.take("qapairs")]
        return QuestionSet(case, tuple(pairs))
    questions = unpacked(fields.get("questions"))
    answers = unpacked(fields.get("answers"))
    if not isinstance(questions, list) or not isinstance(answers, list):
        return None
    phrasings = list(strings(questions))
    if not phrasings or isinstance(questions[0], dict):
        return None
    item: QuestionAndAnswer | QuestionSet
    if len(questions) == 1 or len(answers) == 1:
        item = QuestionAndAnswer(phrasings[0], answers, rephrasings=tuple(phrasings[1:]))
    elif len(questions) == len(answers):
        both = zip(questions, answers, strict=True)
        records = [{"questions": [question], "answers": [answer]} for question, answer in both]
        item = QuestionSet(case="", questions=tuple(records))
    else:
        return None
    fields.take("questions")
    fields.take("answers")
    return item


def _pair(case: str, pair: Any) -> dict[str, Any]:
    record: dict[str, Any] = {"case": case}
    if isinstance(pair, dict):
        record.update(pair)
    record["answer"] = record.get("answer") or record.pop("solution", None)
    return record


def _row(fields: Fields) -> Row:
    asked = _asked(fields)
    text = as_text(fields.take(*keys.TEXT))
    if text and fields.get("contents") is not None:
        # MedRAG's `contents` is its title and its `content` again.
        whole = as_text(fields.get("contents"))
        before = whole.removesuffix(text).rstrip(". \n")
        if whole.endswith(text) and before in as_text(fields.get(*keys.TITLE)):
            fields.take("contents")
    return Row(text, asked)
