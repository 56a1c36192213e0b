import json

import pytest

from agent.checking import verifier
from tcrag.cli import main
from tests.support.judges import Overlap

NOTE = "The dose of colchicine is 0.5 mg."
RIGHT = {"question": "What is the dose?", "answer": NOTE, "passages": ["Gout hurts.", NOTE]}
WRONG = RIGHT | {"answer": "The dose of colchicine is 5 mg."}
NO_READER = "agent.reader_model=null"


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(verifier, "open_entailment", lambda *_: Overlap())


def saved(tmp_path, *records):
    path = tmp_path / "answers.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    return str(path)


def test_each_answer_is_shown_with_the_sentence_that_decided_it(tmp_path, capsys):
    assert main(["verify", saved(tmp_path, RIGHT, WRONG), NO_READER]) == 0
    first, second = capsys.readouterr().out.strip().split("\n\n")
    assert first.startswith("1. supported") and f"[2] {NOTE}" in first
    assert second.startswith("2. not supported") and 'another figure than "5 mg"' in second


def test_json_has_the_verdicts_in_the_files_order(tmp_path, capsys):
    assert main(["verify", saved(tmp_path, WRONG, RIGHT), "--json", NO_READER]) == 0
    wrong, right = json.loads(capsys.readouterr().out)
    assert (wrong["supported"], wrong["claims"][0]["verdict"]) == (False, "contradicted")
    assert (right["supported"], right["answer"]) == (True, NOTE.replace("mg.", "mg [2]."))


def test_a_table_gives_one_passage_in_each_row(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(f"Question;Answer;Passages\nDose?;{NOTE};{NOTE}\n\n")
    assert main(["verify", str(tmp_path / "a.csv"), NO_READER]) == 0
    assert capsys.readouterr().out.startswith("1. supported")


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"question": "Why?", "passages": []}, "no answer"),
        (RIGHT | {"passages": [{"text": NOTE}]}, "list of strings"),
        (RIGHT | {"form": "essay"}, "form must be one of"),
        (RIGHT | {"answer": "x" * 50_001}, "over 50,000 characters"),
    ],
)
def test_a_bad_record_is_named_with_its_cause(record, cause, tmp_path, capsys):
    assert main(["verify", saved(tmp_path, RIGHT, record)]) == 2
    out, err = capsys.readouterr()
    assert "answers.jsonl" in err and " 2: " in err and cause in err and not out


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"Dose?,{NOTE},{NOTE[:-1]}, or 50 mg if severe.", "column 4 has no heading"),
        (f"Dose?,\"['Gout hurts.', '{NOTE}']\",{NOTE}", "a list written as text"),
    ],
)
def test_a_row_that_would_be_checked_in_part_or_misread_is_refused(row, cause, tmp_path, capsys):
    (tmp_path / "a.csv").write_text(f"question,passages,answer\nDose?,{NOTE},{NOTE},\n{row}\n")
    assert main(["verify", str(tmp_path / "a.csv"), NO_READER]) == 2
    err = capsys.readouterr().err
    assert "a.csv, record 2" in err and cause in err


def test_with_no_judge_the_command_fails(tmp_path, capsys):
    assert main(["verify", saved(tmp_path, RIGHT), "agent.entailment_model=null"]) == 2
    err = capsys.readouterr().err
    assert "answers.jsonl" in err and "Record 1: The answer could not be checked" in err
