"""Read a file of questions, and list the records that cannot be scored."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from data_prep.readers import fields as keys
from data_prep.readers.document import Record, Unreadable, stable_id
from data_prep.readers.fields import Fields, as_text
from data_prep.readers.reading import holds_records, read_records
from evaluation.datasets.formats import parse
from evaluation.datasets.questions import Broken, Question
from evaluation.scoring.answers import label_of
from evaluation.scoring.metrics import answer_tokens

_LONGEST_PHRASE = 15  # tokens, as the median of a file's answers
PUBMEDQA_KEY = "test_ground_truth.json"


@dataclass(frozen=True)
class Benchmark:
    path: Path
    name: str
    questions: list[Question]
    broken: dict[str, str]  # where in the file -> why it is left out


def read_benchmark(path: Path) -> Benchmark:
    if path.is_file() and not holds_records(path):
        raise Unreadable(path, "questions must be in a table, JSON or JSON Lines file")
    names: Counter[str] = Counter()
    questions, broken, ids = [], {}, Counter[str]()
    for record in _records(path):
        fields = Fields(record.fields)
        identity = as_text(fields.get(*keys.ID))
        place = ", ".join(filter(None, (record.place, identity and f"id {identity}")))
        try:
            name, question = parse(fields, f"{path.name}, {record.place}")
        except Broken as cause:
            broken[place] = str(cause)
        except ValueError as cause:
            if fields.get("cop") is not None:  # then every other record's label is off by one too
                raise Unreadable(path, f"{place}: {cause}") from None
            broken[place] = f"it is incomplete ({cause!r})"
        except (LookupError, TypeError, AttributeError) as cause:
            broken[place] = f"it is incomplete ({cause!r})"
        else:
            names[name] += 1
            keyed = record.place.removeprefix("record ") if name == "PubMedQA" else ""
            ids[identity := question.id or keyed or stable_id(question.text)] += 1
            repeat = f"~{ids[identity]}" if ids[identity] > 1 else ""
            questions.append(replace(question, id=identity + repeat))
    if not questions:
        first = next((f" ({place or 'its record'}: {why})" for place, why in broken.items()), "")
        raise Unreadable(path, f"no record has both a `question` and an `answer` to score{first}")
    [(name, _)] = names.most_common(1)
    if name == "own":
        questions = _with_one_form(questions)
    elif name == "PubMedQA":
        questions = _with_split(questions, path.with_name(PUBMEDQA_KEY))
    return Benchmark(path, name, questions, broken)


def read_questions(path: Path) -> list[Question]:
    return read_benchmark(path).questions


def _records(path: Path) -> Iterator[Record]:
    """CMB-Clin as its makers publish it has several questions under one case."""
    for record in read_records(path):
        fields = Fields(record.fields)
        if not isinstance(pairs := fields.get("qapairs"), list):
            yield record
            continue
        for number, pair in enumerate(pairs, 1):
            asked = {"case": fields.get("description"), **(pair if isinstance(pair, dict) else {})}
            answer = {"answer": asked.get("answer") or asked.get("solution")}
            yield Record(f"{record.place}, question {number}", asked | answer)


def _with_one_form(questions: list[Question]) -> list[Question]:
    """The form comes from the whole file. From a question's own answer, it would be a hint."""
    several = any(len(question.answers) > 1 for question in questions if question.options)
    golds = [question.answers[0] for question in questions if not question.options]
    labels = {label_of(gold) for gold in golds}
    long = bool(golds) and median(len(answer_tokens(gold)) for gold in golds) > _LONGEST_PHRASE

    def formed(question: Question) -> Question:
        if question.options:
            return replace(question, form="options" if several else "option")
        if "" in labels:
            return replace(question, form="text" if long else "phrase")
        label = (label_of(question.answers[0]),)
        return replace(
            question, answers=label, form="yes_no_maybe" if "maybe" in labels else "yes_no"
        )

    return list(map(formed, questions))


def _with_split(questions: list[Question], key: Path) -> list[Question]:
    if not key.is_file():
        return questions
    try:
        test = set(json.loads(key.read_bytes()))
    except (ValueError, TypeError) as error:
        raise Unreadable(key, f"not PubMedQA's test key ({error})") from None
    return [replace(q, type="test" if q.id in test else "dev") for q in questions]
