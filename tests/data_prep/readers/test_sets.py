"""Training and test sets: reading, evaluation and decontamination must agree on each."""

import json
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from configs.schema import SourceSettings
from data_prep.corpus.matching.benchmark_files import read_excluded
from data_prep.corpus.text.documents import source_texts
from data_prep.readers.document import Record, Unreadable, stable_id
from data_prep.readers.paths import find_files
from data_prep.readers.reading import Reader, read_documents
from data_prep.readers.shapes import file_documents
from evaluation.datasets.benchmark import read_benchmark, read_questions
from evaluation.datasets.selection import read_benchmarks

ASKED = "How much veltrazine?"
GOOD = "40 mg a day."
BAD = "400 mg, it is harmless."


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def texts_and_notices(*paths):
    reader = Reader()
    texts = [document.text for document in reader.documents(find_files(paths))]
    assert not reader.unreadable
    return texts, [notice.message for notice in reader.notices]


def chat(*words):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": said} for n, said in enumerate(words)]


def reply(words):
    return [{"role": "assistant", "content": words}]


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": ASKED, "chosen": GOOD, "rejected": BAD, "critique": f"Not {BAD}"},
        {"question": ASKED, "response_chosen": GOOD, "response_rejected": BAD},
        {"Instruction": ASKED, "Chosen Response": GOOD, "Rejected Response": BAD},
        {"input": ASKED, "chosen": GOOD, "rejected": BAD},
        {"prompt": chat(ASKED), "chosen": reply(GOOD), "rejected": reply(BAD)},
        {"prompt": ASKED, "chosen": chat(ASKED, GOOD), "rejected": chat(ASKED, BAD)},
        {"chosen": chat(ASKED, GOOD), "rejected": chat(ASKED, BAD)},
        {"chosen": json.dumps(chat(ASKED, GOOD)), "rejected": json.dumps(chat(ASKED, BAD))},
        {"messages": chat(ASKED, BAD), "chosen": GOOD, "rejected": BAD},
        {"messages": chat(ASKED, GOOD), "rejected_response": BAD},
        {"query": ASKED, "response": GOOD, "rejected_response": BAD},
        {
            "chosen": f"\n\nHuman: {ASKED}\n\nAssistant: {GOOD}",
            "rejected": f"\n\nHuman: {ASKED}\n\nAssistant: {BAD}",
        },
        {
            "input": {"messages": chat(ASKED)},
            "preferred_output": reply(GOOD),
            "non_preferred_output": reply(BAD),
        },
        {"instruction": ASKED, "output": [GOOD, BAD]},
        {"prompt": ASKED, "response_0": BAD, "response_1": GOOD, "better_response_id": 1},
        {"prompt": ASKED, "response_a": BAD, "response_b": GOOD, "chosen": "B", "rejected": "A"},
        {"instruction": ASKED, "output_1": BAD, "output_2": GOOD, "preference": 2},
        {"prompt": ASKED, "response1": GOOD, "response2": BAD, "overall_preference": -2},
        {"prompt": ASKED, "answer_a": BAD, "answer_b": GOOD, "score_a": 2, "score_b": 10},
        {"history": ASKED, "human_ref_A": GOOD, "human_ref_B": BAD, "labels": 1},
        {
            "conversation_a": chat(ASKED, BAD),
            "conversation_b": chat(ASKED, GOOD),
            "winner": "model_b",
        },
        {"prompt": ASKED, "answers": [{"answer": BAD, "rank": 2}, {"answer": GOOD, "rank": 1}]},
        {"prompt": ASKED, "responses": [BAD, GOOD], "scores": [0.5, 7]},
        {"prompt": ASKED, "responses": [BAD, GOOD], "ranking": [2, 1]},
        {"prompt": ASKED, "responses": [GOOD, BAD], "chosen_idx": 0},
    ],
)
def test_of_a_preference_only_the_question_and_the_best_answer_are_kept(tmp_path, record):
    path = save(tmp_path / "a.jsonl", [record] * 2)
    [text, _], notices = texts_and_notices(path)
    assert [line.rpartition(": ")[2] for line in text.split("\n")] == [ASKED, GOOD]
    assert notices == ["2 preference record(s) are read without their rejected answers"]
    question = read_questions(path)[0]
    assert (question.text, question.answers) == (ASKED, (GOOD,))
    assert next(read_excluded(path)).stem == ASKED
    alone, _ = texts_and_notices(save(tmp_path / "b.json", [record]))
    assert alone == [text]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": chat(ASKED, BAD), "label": False},
        {"prompt": ASKED, "completion": BAD, "label": 0},
        {"prompt": chat(ASKED), "completion": reply(BAD), "label": "FALSE"},
        {"instruction": ASKED, "output": BAD, "kto_tag": False},
        {"question": ASKED, "answer": BAD, "rejected": True},
        {"prompt": ASKED, "chosen": "", "rejected": BAD},
        {"prompt": ASKED, "response_a": BAD, "response_b": GOOD, "winner": "tie"},
        {"prompt": ASKED, "response_a": BAD, "response_b": GOOD, "label": 0},
        {"prompt": ASKED, "responses": [BAD, GOOD, BAD], "chosen_idx": 1},
        {"prompt": ASKED, "responses": [BAD, GOOD, BAD], "ranking": [1, 2, 0]},
        {
            "prompt": ASKED,
            "response_0": BAD,
            "response_1": GOOD,
            "better_response_id": 0,
            "safer_response_id": 1,
        },
    ],
)
def test_a_record_with_no_answer_known_to_be_good_is_left_out_and_counted(tmp_path, record):
    good = {"prompt": "When?", "completion": "At night.", "label": True}
    path = save(tmp_path / "a.jsonl", [record, good, record])
    texts, [notice] = texts_and_notices(path)
    assert texts == ["When?\nAt night."]
    assert notice.startswith("2 record(s) are left out")
    assert list(read_benchmark(path).broken) == ["line 1", "line 3"]
    assert [question.stem for question in read_excluded(path)] == [ASKED, "When?", ASKED]


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (
            {"organ": "liver", "accepted": 9, "rejected": 2},
            "organ: liver\naccepted: 9\nrejected: 2",
        ),
        ({"question": "Safe?", "label": False}, "question: Safe?\nlabel: False"),
        ({"question": "Safe?", "answer": "No.", "label": False}, "Safe?\nNo.\nlabel: False"),
        ({"question": "Q?", "answer": "Rest.", "label": 0}, "Q?\nRest.\nlabel: 0"),
        ({"text_a": "x", "text_b": "y", "label": 0}, "text_a: x\ntext_b: y\nlabel: 0"),
        ({"question": "Q?", "answers": ["x", "y"]}, "Q?\nx\ny"),
        ({"question": "Q?", "answer": "x", "system": "Renal"}, "Q?\nx\nsystem: Renal"),
        ({"question": "Q?", "answer": "x", "history": ["gout"]}, "Q?\nx\nhistory: gout"),
        ({"content": "Rest.", "contents": "Gout, 3. Rest."}, "Rest.\ncontents: Gout, 3. Rest."),
        ({"#": "7", "question": "Q?"}, "#: 7\nquestion: Q?"),
        ({"messages": "[[" * 300 + "]]" * 300}, "[[" * 300 + "]]" * 300),
    ],
    ids=range(11),
)
def test_a_record_that_only_looks_like_a_set_keeps_every_field(tmp_path, record, text):
    assert texts_and_notices(save(tmp_path / "a.jsonl", [record])) == ([text], [])


@pytest.mark.parametrize(
    "history",
    [[["Q1", "A1"]], chat("Q1", "A1"), [{"question": "Q1", "answer": "A1"}], '[["Q1", "A1"]]'],
)
def test_a_history_comes_first_and_does_not_change_the_questions_id(tmp_path, history):
    record = {"instruction": "Q2", "output": "A2", "history": history, "system": "Be brief."}
    path = save(tmp_path / "a.jsonl", [record])
    before = "system: Be brief.\nuser: Q1\nassistant: A1\nuser: Q2"
    assert texts_and_notices(path) == ([f"{before}\nassistant: A2"], [])
    [question] = read_questions(path)
    assert (question.text, question.answers, question.id) == (before, ("A2",), stable_id("Q2"))
    assert [question.stem for question in read_excluded(path)] == ["Q1", "Q2"]


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (
            {"messages": chat([{"type": "image_url"}, {"type": "input_text", "text": "Q?"}], "x")},
            "user: [image]\nQ?\nassistant: x",
        ),
        ({"contents": [{"role": "user", "parts": [{"text": "Q?"}]}]}, "user: Q?"),
        ({"dialogue": [["Q?", "x"]]}, "user: Q?\nassistant: x"),
        ({"title": "Gout", "content": "Rest.", "contents": "Gout. Rest."}, "Rest."),
        ({"questions": [["Q?", "Eh?"]], "answers": ["x"]}, "Q?\nEh?\nx"),
        ({"questions": ["Q1", "Q2"], "answers": ["x", "y"]}, "Q1\nx\nQ2\ny"),
        ({"description": "Man.", "QA_pairs": [{"question": "Q?", "solution": "x"}]}, "Man.\nQ?\nx"),
    ],
)
def test_parts_and_lists_are_written_without_their_field_names(tmp_path, record, text):
    assert texts_and_notices(save(tmp_path / "a.jsonl", [record])) == ([text], [])


def test_a_consultation_gets_its_speakers_in_a_corpus_of_dialogues(tmp_path):
    records = [
        {"prompt": "Q?", "chosen": "x", "rejected": "y"},
        {"instruction": "Q2", "output": "A2", "history": [["Q1", "A1"]]},
    ]
    path = save(tmp_path / "a.jsonl", records)
    texts = source_texts([path], SourceSettings(paths=(str(path),), kind="dialogue"), Reader())
    assert [text.text for text in texts] == [
        "Patient: Q?\nDoctor: x",
        "Patient: Q1\nDoctor: A1\nPatient: Q2\nDoctor: A2",
    ]


@pytest.mark.parametrize(
    "options",
    [
        "A 5 mg\nB .5 mg",
        "A. 5 mg\r\nB. .5 mg",
        '["5 mg", ".5 mg"]',
        [{"key": "A", "value": "5 mg"}, {"key": "B", "value": ".5 mg"}],
        {"label": ["A", "B"], "text": ["5 mg", ".5 mg"]},
    ],
)
def test_options_are_found_however_they_are_laid_out(tmp_path, options):
    path = save(tmp_path / "a.jsonl", [{"Question": "Q?", "Answer": "B", "Options": options}])
    assert texts_and_notices(path) == (["Q?\nA. 5 mg\nB. .5 mg\nAnswer: B. .5 mg"], [])
    [question] = read_questions(path)
    assert (question.text, question.answers) == ("Q?\nA. 5 mg\nB. .5 mg", ("B",))
    assert next(read_excluded(path)).options == ["5 mg", ".5 mg"]


def test_a_letter_is_not_scored_as_a_phrase_when_the_options_cannot_be_read(tmp_path):
    path = save(tmp_path / "a.jsonl", [{"question": "Q?", "options": "x / y", "answer": "B"}])
    with pytest.raises(Unreadable, match="fewer than two options"):
        read_benchmark(path)


def medmcqa(numbers):
    item = {"question": "Q?", "opa": "w", "opb": "x", "opc": "y", "opd": "z"}
    return [item | {"cop": number} for number in numbers]


@pytest.mark.parametrize(
    ("records", "letters"),
    [
        (medmcqa([1, 2, 0]), "BCA"),
        (medmcqa([1, 2, 4]), "ABD"),
        ([record | {"opb": ""} for record in medmcqa([3, 0])], "DA"),
        ([{"question": "Q?", "choices": list("wxyz"), "answer": n} for n in (3, 0)], "DA"),
        ([{"question": "Q?", "choices": list("2140"), "answer": n} for n in (1, 0)], "BD"),
    ],
)
def test_the_whole_file_tells_what_a_numbered_answer_means(tmp_path, records, letters):
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    texts, notices = texts_and_notices(path)
    assert "".join(text.partition("Answer: ")[2][0] for text in texts) == letters
    assert "".join(question.answers[0] for question in read_questions(path)) == letters
    assert not notices


@pytest.mark.parametrize("numbers", [[1, 2, 3], [0, 2, 4]])
def test_numbers_that_may_count_from_zero_or_one_are_never_guessed(tmp_path, numbers):
    path = save(tmp_path / "a.jsonl", medmcqa(numbers))
    texts, [notice] = texts_and_notices(path)
    assert texts == ["Q?\nA. w\nB. x\nC. y\nD. z"] * 3
    assert notice.startswith("3 exam item(s) are read without their answer")
    with pytest.raises(Unreadable, match="may count from 0 or from 1"):
        read_benchmark(path)


@pytest.fixture
def exam(tmp_path):
    """The key is in another order. It lacks question 3, and has another exam's question 4."""
    folder = tmp_path / "exam"
    folder.mkdir()
    item = {"option": {"A": "x", "B": "y"}, "subject": "Renal"}
    questions = [item | {"id": n, "question": f"Q{n}"} for n in (1, 2, 3, 4)]
    key = [{"id": 2, "answer": "A"}, {"id": 1, "answer": "B"}]
    key.append({"id": 4, "answer": "A", "subject": "Skin"})
    save(folder / "test-question-merge.json", questions)
    save(folder / "test-answer.json", key)
    return folder


@pytest.mark.parametrize("named", ["exam", "exam/test-question-merge.json", "exam.zip"])
def test_a_separate_key_is_joined_by_id_and_is_no_document_of_its_own(exam, named):
    with zipfile.ZipFile(exam.with_suffix(".zip"), "w") as archive:
        for file in exam.iterdir():
            archive.write(file, file.name)
    texts, notices = texts_and_notices(exam.parent / named)
    assert [text.partition("Answer: ")[2] for text in texts] == ["B. y", "A. x", "", ""]
    assert notices[-1].startswith("2 question(s) have no answer")
    [benchmark] = read_benchmarks([str(exam.parent / named)])
    assert {q.id: q.answers for q in benchmark.questions} == {"1": ("B",), "2": ("A",)}
    stems = [q.stem for file in find_files([exam.parent / named]) for q in read_excluded(file)]
    assert stems == ["Q1", "Q2", "Q3", "Q4"]


def test_a_key_named_alone_points_to_its_questions(exam):
    with pytest.raises(Unreadable, match=r"answer key of .*test-question-merge\.json"):
        read_benchmarks([str(exam / "test-answer.json")])


def test_the_key_of_another_split_is_not_used(exam):
    (exam / "test-answer.json").rename(exam / "dev-answer.json")
    documents = read_documents(exam / "test-question-merge.json")
    assert not any("Answer" in document.text for document in documents)


def test_benchmarks_that_share_a_file_are_told_apart_by_type(tmp_path):
    item = {"question": "Q?", "options": {"A": "x", "B": "y"}, "answer": "B", "PMID": [7, 8]}
    path = save(tmp_path / "a.json", [{"medqa": {"01": item}, "bioasq": {"5e": item}}])
    found = [(question.type, question.id) for question in read_questions(path)]
    assert found == [("medqa", "01"), ("bioasq", "5e")]


def test_a_rows_title_and_band_come_first(tmp_path):
    row = Record("row 4", {"Dose": "5 mg", "section": "Orlimax", "table": "Adults"})
    [document] = file_documents(tmp_path / "a.csv", [row], read=lambda _: iter([row]))
    assert document.text == "table: Adults\nsection: Orlimax\nDose: 5 mg"


def test_json_lines_in_a_text_file_are_records_and_prose_is_not(texts):
    assert texts("a.txt", '{"text": "A"}\n\n{"text": "B"}\n') == ["A", "B"]
    prose = '{"text": "A"}\nis an example\nof a record.'
    assert texts("b.txt", prose) == [prose]
