import json
from collections import Counter

import pytest

from evaluation.datasets.benchmark import read_benchmark, read_questions
from tcrag import TcragError


def read(tmp_path, content):
    (tmp_path / "q.json").write_text(json.dumps(content))
    return read_questions(tmp_path / "q.json")


def test_bioasq_answers_are_a_string_lists_of_synonyms_or_absent(tmp_path):
    base = {"id": "1", "body": "Q?", "type": "t", "snippets": [{"text": "S.", "document": "url"}]}
    kinds = [{"exact_answer": "yes"}, {"exact_answer": [["a", "b"]]}, {"ideal_answer": ["Long."]}]
    questions = read(tmp_path, {"questions": [base | kind for kind in kinds]})
    assert [question.answers for question in questions] == [("yes",), ("a", "b"), ("Long.",)]
    assert [(p.text, p.source) for p in questions[0].evidence] == [("S.", "url")]


def test_hotpotqa_evidence_is_the_supporting_paragraphs(tmp_path):
    context = [["A &amp; B", ["One.", " Two."]], ["Noise", ["No."]]]
    item = {"_id": "1", "question": "Q?", "answer": "x", "context": context}
    [question] = read(tmp_path, [item | {"supporting_facts": [["A &amp; B", 0]]}])
    assert [passage.text for passage in question.evidence] == ["A & B\nOne. Two."]


def table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "q.csv").write_text(text, encoding=encoding)
    return read_benchmark(tmp_path / "q.csv")


def test_a_file_with_nothing_to_score_names_its_first_fault(tmp_path):
    with pytest.raises(
        TcragError, match=r"q.json: no record has both .*record 1: it has no answer"
    ):
        read(tmp_path, [{"question": "Q?"}])


@pytest.mark.parametrize(
    ("golds", "form", "first"),
    [
        (["aspirin|ASA", "yes"], "phrase", ("aspirin", "ASA")),
        (["Yes", "FALSE"], "yes_no", ("yes",)),
        (["否", "不确定"], "yes_no_maybe", ("no",)),
        (["很长的回答" * 5] * 2, "text", ("很长的回答" * 5,)),
    ],
)
def test_the_form_of_a_users_questions_follows_from_the_whole_file(tmp_path, golds, form, first):
    rows = "".join(f"Q{n}?;{gold}\n" for n, gold in enumerate(golds))
    questions = table(tmp_path, f"My test\n\nQUESTION;Answer\n{rows}", "gb18030").questions
    assert [question.form for question in questions] == [form, form]
    assert questions[0].answers == first


def test_a_users_answer_key_is_letters_or_an_options_text_and_is_never_guessed(tmp_path):
    keys = ["b", '"C, A"', "heparin", "2", "D", ""]
    rows = "".join(f"Q{n}?,aspirin,warfarin,Heparin,{key}\n" for n, key in enumerate(keys))
    benchmark = table(tmp_path, f"question,A,B,C,answer\n{rows}")
    assert [question.answers for question in benchmark.questions] == [("B",), ("A", "C"), ("C",)]
    assert benchmark.questions[0].text == "Q0?\nA. aspirin\nB. warfarin\nC. Heparin"
    assert benchmark.broken == {
        "row 5": "its answer 2 may count from 0 or from 1: give the option's letter",
        "row 6": "its answer 'D' is none of its options A, B, C",
        "row 7": "it has no answer",
    }


@pytest.mark.parametrize(
    ("item", "text", "answers"),
    [
        ({"answers": {"text": ["Paris"], "answer_start": [3]}}, "Q?", ("Paris",)),
        ({"answer": "P(A|B)", "body": "notes"}, "Q?", ("P(A|B)",)),
        ({"answer": "B", "options": ["A. x", "B. y"]}, "Q?\nA. x\nB. y", ("B",)),
        ({"answer": "B", "options": "A. x; B. y"}, "Q?\nA. x\nB. y", ("B",)),
        ({"answer": "B", "question": "Q? A. x B. y"}, "Q?\nA. x\nB. y", ("B",)),
    ],
)
def test_other_layouts_of_a_users_record(tmp_path, item, text, answers):
    [question] = read(tmp_path, [{"question": "Q?"} | item])
    assert (question.text, question.answers) == (text, answers)


def test_an_empty_answer_is_not_taken_from_another_column(tmp_path):
    benchmark = table(tmp_path, "question,answer,reference\nWhy?,so,PMID 1\nHow?,,PMID 2\n")
    assert benchmark.broken == {"row 3": "it has no answer"}


def test_questions_that_share_an_id_stay_apart(tmp_path):
    questions = table(tmp_path, "id,question,answer\n7,Why?,a\n7,How?,b\n").questions
    assert [question.id for question in questions] == ["7", "7~2"]


def test_cmb_clin_as_its_makers_publish_it_asks_each_question_under_its_case(tmp_path):
    pairs = [{"question": f"问题{n}", "answer": "很长的回答" * 5} for n in (1, 2)]
    questions = read(
        tmp_path, [{"id": 0, "title": "案例", "description": "病史", "QA_pairs": pairs}] * 2
    )
    assert [question.text for question in questions[:2]] == ["病史\n问题1", "病史\n问题2"]


@pytest.mark.parametrize(
    ("pattern", "name", "count", "forms"),
    [
        ("tcrag_benchmarks/CMB-4000.json", "CMB-Exam or MMCU", 3992, "option options"),
        ("tcrag_benchmarks/MMCU_test.json", "CMB-Exam or MMCU", 2819, "option options"),
        ("tcrag_benchmarks/CMB-Clin.json", "own", 208, "text"),
        ("hotpotqa/*.json", "HotpotQA", 103, "phrase"),
        ("2wikimultihopqa/[qw]*", "2WikiMultihopQA", 12, "phrase"),
        ("2wikimultihopqa/dev_*", "own", 1000, "phrase"),
        ("strategyqa/*.json", "StrategyQA", 229, "yes_no"),
        ("iirc/*.jsonl", "IIRC", 383, "phrase"),
        ("pubmedqa/ori*", "PubMedQA", 1000, "yes_no_maybe"),
        ("bioasq/*.json", "BioASQ", 237, "list phrase text yes_no"),
        ("medqa_usmle/*.jsonl", "MedQA", 1273, "option"),
        ("medmcqa/*.json", "MedMCQA", 4183, "option"),
        ("mmlu_medical/*.csv", "own", 817, "option"),
    ],
)
def test_the_published_files_give_their_published_counts(shared_data, pattern, name, count, forms):
    benchmarks = [read_benchmark(path) for path in shared_data.glob(pattern)]
    questions = [question for benchmark in benchmarks for question in benchmark.questions]
    assert {benchmark.name for benchmark in benchmarks} == {name}
    assert len(questions) == count
    assert {question.form for question in questions} == set(forms.split())


def test_the_broken_records_of_cmb_are_listed(shared_data):
    broken = read_benchmark(shared_data / "tcrag_benchmarks/CMB-4000.json").broken
    assert {int(place.rpartition(" ")[2]) for place in broken} == {
        771,
        1084,
        1653,
        1706,
        1633,
        1260,
        2818,
        3658,
    }


def test_pubmedqas_test_key_gives_the_types_and_its_conclusions_are_in_no_passage(shared_data):
    path = shared_data / "pubmedqa/ori_pqal.json"
    questions, published = read_questions(path), json.loads(path.read_bytes())
    tested = Counter(question.answers[0] for question in questions if question.type == "test")
    assert tested == {"yes": 276, "no": 169, "maybe": 55}
    assert not any(published[q.id]["LONG_ANSWER"] in q.evidence[0].text for q in questions)


def test_half_a_surrogate_pair_in_a_question_is_no_fault(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"question": "Why?", "answer": "So", "evidence": ["\\ud800"]}'
    )
    assert len(read_benchmark(tmp_path / "a.jsonl").questions) == 1
