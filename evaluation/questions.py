"""Benchmark files, recognised by their fields as published: BioASQ, HotpotQA and IIRC."""

import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.document import Unreadable, stable_id
from data_prep.fields import as_text
from data_prep.reading import read_records
from knowledge.tool import Passage


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    type: str  # the benchmark's own, such as factoid or bridge
    answers: tuple[str, ...]  # any one of them is right; of a list question, all the items
    evidence: tuple[Passage, ...]  # what its authors marked as supporting the answer


def read_questions(path: Path) -> list[Question]:
    questions = []
    for record in read_records(path):
        parse = next((parse for key, parse in _BENCHMARKS.items() if key in record.fields), None)
        if parse is None:
            raise Unreadable(path, f"{record.place} is not of BioASQ, HotpotQA or IIRC")
        try:
            questions.append(parse(record.fields, f"{path}, {record.place}"))
        except (LookupError, TypeError, ValueError) as error:
            raise Unreadable(path, f"{record.place} is incomplete ({error!r})") from None
    return questions


def _passage(text: str, source: str) -> Passage:
    return Passage(stable_id(text), text, source)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif text := as_text(value):
        yield text


def _bioasq(fields: dict[str, Any], source: str) -> Question:
    """`exact_answer` is a string, lists of synonyms, or absent from a summary question."""
    answers = tuple(_strings(fields.get("exact_answer") or fields.get("ideal_answer")))
    snippets = {as_text(s["text"]): s.get("document", source) for s in fields.get("snippets", [])}
    evidence = tuple(_passage(text, document) for text, document in snippets.items())
    return Question(fields["id"], as_text(fields["body"]), fields["type"], answers, evidence)


def _hotpotqa(fields: dict[str, Any], source: str) -> Question:
    supporting = {title for title, _ in fields["supporting_facts"]}
    evidence = tuple(
        _passage(f"{html.unescape(title)}\n{' '.join(_strings(sentences))}", source)
        for title, sentences in fields["context"]
        if title in supporting
    )
    text, answers = as_text(fields["question"]), (as_text(fields["answer"]),)
    return Question(fields["_id"], text, fields.get("type", ""), answers, evidence)


def _iirc(fields: dict[str, Any], source: str) -> Question:
    """In the layout of Ni et al. 2021, whose `predicted_*` fields are a model's and not read."""
    gold, text = fields["qa"]["gold_answer"][0], as_text(fields["question"])
    answers = tuple(_strings([gold.get("spans"), gold.get("number")]))
    kind = "span" if gold.get("spans") else "number" if answers else "unanswerable"
    linked = [item["sent"] for item in fields["context_retrieval"]["gold_link_name_sent_list"]]
    evidence = tuple(_passage(t, source) for t in _strings([fields["original_paragraph"], linked]))
    binary = answers in (("yes",), ("no",))
    return Question(stable_id(text), text, "binary" if binary else kind, answers, evidence)


_BENCHMARKS: dict[str, Callable[[dict[str, Any], str], Question]] = {
    "body": _bioasq,
    "supporting_facts": _hotpotqa,
    "original_paragraph": _iirc,
}
