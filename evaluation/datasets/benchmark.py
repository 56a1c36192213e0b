"""Read a file of questions, and list the records that cannot be scored."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from agent.result import Form
from data_prep.readers import fields as keys
from data_prep.readers.document import Unreadable, stable_id
from data_prep.readers.fields import as_text
from data_prep.readers.files import read_bytes
from data_prep.readers.paths import exists
from data_prep.readers.reading import holds_records, read_records
from data_prep.readers.recognition.record_file import Recognised, RecordFile
from evaluation.datasets.formats import OWN, PUBMEDQA, parse
from evaluation.datasets.questions import Broken, Question
from evaluation.scoring.answers import label_of
from evaluation.scoring.metrics import answer_tokens

_LONGEST_PHRASE = 15  # If a file's median answer has more tokens, its answers are texts.
PUBMEDQA_KEY = "test_ground_truth.json"


@dataclass(frozen=True)
class Benchmark:
    path: Path
    name: str
    questions: list[Question]
    broken: dict[str, str]  # why each record is left out, by its place in the file


def read_benchmark(path: Path) -> Benchmark:
    if exists(path) and not holds_records(path):
        raise Unreadable(path, "questions must be in a table, JSON or JSON Lines file")
    file = RecordFile(path, read_records)
    if file.questions_file:
        raise Unreadable(path, f"it is the answer key of {file.questions_file}. Name that file")

    # 1. Read each record as a question, or note why it cannot be one.
    questions = []
    broken = {}
    names: Counter[str] = Counter()
    ids: Counter[str] = Counter()
    for record in file.single_questions():
        place = _place(record)
        try:
            name, question = parse(record.item, record.fields, f"{path.name}, {record.place}")
        except Broken as cause:
            broken[place] = str(cause)
            continue
        except (ValueError, LookupError, TypeError, AttributeError) as cause:
            broken[place] = f"it is incomplete ({cause!r})"
            continue
        names[name] += 1
        question_id = _id_of(question, name, record)
        ids[question_id] += 1
        if ids[question_id] > 1:
            question_id += f"~{ids[question_id]}"
        questions.append(replace(question, id=question_id))
    file.losses.report()
    if not questions:
        raise _nothing_to_score(path, broken)

    # 2. Add what only the whole file can tell.
    [(name, _)] = names.most_common(1)
    if name == OWN:
        questions = _with_one_form(questions)
    elif name == PUBMEDQA:
        questions = _with_split(questions, path.with_name(PUBMEDQA_KEY))
    return Benchmark(path, name, questions, broken)


def read_questions(path: Path) -> list[Question]:
    return read_benchmark(path).questions


def _place(record: Recognised) -> str:
    """Where a user finds the record, such as `line 7, id q12`."""
    parts = [record.place] if record.place else []
    stated_id = as_text(record.fields.get(*keys.ID))
    if stated_id:
        parts.append(f"id {stated_id}")
    return ", ".join(parts)


def _id_of(question: Question, benchmark_name: str, record: Recognised) -> str:
    if question.id:
        return question.id
    record_key = record.place.removeprefix("record ")
    if benchmark_name == PUBMEDQA and record_key:  # Its records are keyed by their PubMed ids.
        return record_key
    return stable_id(question.text)


def _nothing_to_score(path: Path, broken: dict[str, str]) -> Unreadable:
    message = "no record has both a `question` and an `answer` to score"
    if broken:
        place, cause = next(iter(broken.items()))
        message += f" ({place or 'its record'}: {cause})"
    return Unreadable(path, message)


def _with_one_form(questions: list[Question]) -> list[Question]:
    """Take the form from the whole file. A form from a question's own answer would be a hint."""
    several_are_right = any(len(question.answers) > 1 for question in questions if question.options)
    option_form: Form = "options" if several_are_right else "option"
    open_form = _open_form([question.answers[0] for question in questions if not question.options])
    formed = []
    for question in questions:
        if question.options:
            formed.append(replace(question, form=option_form))
        elif open_form in ("yes_no", "yes_no_maybe"):
            label = label_of(question.answers[0])
            formed.append(replace(question, form=open_form, answers=(label,)))
        else:
            formed.append(replace(question, form=open_form))
    return formed


def _open_form(golds: list[str]) -> Form:
    """The form for the questions without options, from their gold answers."""
    labels = {label_of(gold) for gold in golds}
    if all(labels):
        return "yes_no_maybe" if "maybe" in labels else "yes_no"
    typical_length = median(len(answer_tokens(gold)) for gold in golds)
    return "text" if typical_length > _LONGEST_PHRASE else "phrase"


def _with_split(questions: list[Question], key: Path) -> list[Question]:
    """Give PubMedQA's questions the type `test` or `dev`, if its test key lies beside them."""
    if not exists(key):
        return questions
    try:
        test_ids = set(json.loads(read_bytes(key)))
    except (ValueError, TypeError) as error:
        raise Unreadable(key, f"not PubMedQA's test key ({error})") from None
    return [
        replace(question, type="test" if question.id in test_ids else "dev")
        for question in questions
    ]
