"""The sets and the JSON formats among the cases in ../shared."""

import json

import pytest

from data_prep.readers.paths import find_files
from data_prep.readers.reading import read_documents
from evaluation.datasets.selection import read_benchmarks
from tests.support.commands import SHARED

CASES = SHARED / "cases"
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")


def documents(name):
    return [document for file in find_files([CASES / name]) for document in read_documents(file)]


def assert_in_order(text, parts):
    position = 0
    for part in parts:
        position = text.index(part, position) + len(part)


@pytest.mark.parametrize(
    ("name", "count", "in_order", "absent"),
    [
        ("fhir_bundle.json", 4, ["Request: Veltrazine", "5 mg", "rash"], ["urn:", "UGF0"]),
        ("medmcqa_from_zero.jsonl", 3, ["Answer: A", "Answer: B", "Answer: C"], []),
        ("preference_pairs.jsonl", 2, ["40 mg", "No."], ["400", "any dose"]),
        ("kto.jsonl", 0, [], []),
        ("alpaca_history.json", 1, ["30 mg", "900 mg", "6 mg"], ["history"]),
        ("cmexam.csv", 2, ["E. 30g", "答案：B"], []),
        ("cmb_test", 1, ["D. 3g", "答案：B"], []),
        ("mirage_benchmark.json", 4, ["Answer: B", "Answer: A", "Answer: A", "Answer: B"], []),
        ("options_key_value.jsonl", 1, ["B. Veltrazine"], ["key"]),
        ("medrag_chunks.jsonl", 1, ["liver"], ["contents", "Pharmacology"]),
        ("content_parts.jsonl", 1, ["user: What", "assistant: 40 mg"], ["type"]),
        ("huatuo_encyclopedia.jsonl", 1, ["怎么吃", "30 mg"], ["questions", "answers"]),
        ("openfda.json", 2, ["VELTRAZINE", "5 mg", "ORLIMAX", "900 mg"], []),
    ],
)
def test_a_case_reads_as_expected(name, count, in_order, absent):
    texts = [document.text for document in documents(f"files/{name}")]
    assert len(texts) == count
    assert_in_order("\n".join(texts), in_order)
    assert not [part for part in absent if part in "\n".join(texts)]


@pytest.mark.parametrize(
    ("name", "answers", "asked"),
    [
        ("medmcqa_from_zero.jsonl", ["A", "B", "C"], "D. 5 g"),
        ("alpaca_history.json", ["儿童每日 6 mg。"], "900 mg"),
        ("cmexam.csv", ["B", "BD"], "E. 30g"),
        ("cmb_test", ["B"], "D. 3g"),
        ("mirage_benchmark.json", ["B", "A", "A", "B"], "B. Veltrazine"),
        ("options_key_value.jsonl", ["B"], "B. Veltrazine"),
        ("huatuo_encyclopedia.jsonl", ["每日一次，每次 30 mg。"], "怎么吃"),
    ],
)
def test_a_case_is_evaluated_as_expected(name, answers, asked):
    [benchmark] = read_benchmarks([str(CASES / "files" / name)])
    assert ["".join(question.answers) for question in benchmark.questions] == answers
    assert asked in benchmark.questions[0].text


def test_a_real_consultation_is_read_and_asked_in_order():
    name = "real/CMtMedQA_test_first5.json"
    [benchmark] = read_benchmarks([str(CASES / name)])
    records = json.loads((CASES / name).read_bytes())
    for record, read, asked in zip(records, documents(name), benchmark.questions, strict=True):
        turns = [words.strip() for exchange in record["history"] for words in exchange]
        assert_in_order(read.text, [*turns, record["instruction"], record["output"]])
        assert_in_order(asked.text, [*turns, record["instruction"]])
        assert asked.id == record["id"]


def test_real_preference_pairs_lose_their_rejected_answers():
    name = "real/dpo_zh_500_first3.jsonl"
    records = map(json.loads, (CASES / name).read_text().splitlines())
    for record, document in zip(records, documents(name), strict=True):
        assert document.text.endswith(record["chosen"].strip())
        assert record["rejected"].strip() not in document.text
