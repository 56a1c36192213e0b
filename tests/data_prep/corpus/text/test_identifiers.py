"""The masking takes out what identifies a person, and nothing else."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.corpus.text.identifiers import find, mask
from data_prep.readers.reading import read_documents

# These notes are model-written, one to a line. Each identifier stands between « and ».
# The rules were developed on them, so they guard against regressions and measure nothing.
NOTES = Path(__file__).with_name("notes.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(
    ("raw", "masked"),
    [
        ("请打13812345678或010-65296114。", "请打[PHONE]或[PHONE]。"),
        (
            "Call (415) 555-0132, 415.555.0133 or +44 20 7946 0958.",
            "Call [PHONE], [PHONE] or [PHONE].",
        ),
        (
            "电话：13812345678 65岁，13912345678/13712345678 单位：某厂",
            "电话：[PHONE] 65岁，[PHONE]/[PHONE] 单位：某厂",
        ),
        (
            "Phone: 212-555-1234 / call 212 555 1235, (010)12345678",
            "Phone: [PHONE] / call [PHONE], [PHONE]",
        ),
        ("NHS number: 943 476 5919 10 mg daily", "NHS number: [ID] 10 mg daily"),
        ("姓 名：阿依古丽·买买提，姓名 张三 性别 男", "姓 名：[NAME]，姓名 [NAME] 性别 男"),
        ("Patient Name: José García", "Patient Name: [NAME]"),
        ("Name: Metformin Hydrochloride\nfor the patient", None),
        ("Call 18002221222 or 1-800-222-1222.", None),
        ("电话18002221222", "电话[PHONE]"),
        ("Living With Tetralogy of Fallot. Your doctor may recommend long-term care.", None),
        ("It is 3 percent at 30 minutes - a rise in pulse.", None),
        ("电话：65296114", "电话：[PHONE]"),
        ("邮箱a.b@example.org，谢", "邮箱[EMAIL]，谢"),
        ("号码11010519491231002X，SSN 078-05-1120", "号码[ID]，SSN [ID]"),
        ("姓名：王小明性别：男 住院号：ZY2024001", "姓名：[NAME]性别：男 住院号：[RECORD]"),
        ("我叫李华，今年30岁。我叫他吃药。", "我叫[NAME]，今年30岁。我叫他吃药。"),
        ("Patient name: Smith, John MRN: 0048213", "Patient name: [NAME] MRN: [RECORD]"),
        ("Name: Jane Q. Doe\nAge: 40", "Name: [NAME]\nAge: 40"),
        ("My name is Ann Lee. Mrs. Jones sent me.", "My name is [NAME]. Mrs. [NAME] sent me."),
        ("Name: Atorvastatin\nThe patient takes it. Generic name: Aspirin", None),
        ("药品名称：阿司匹林。Crohn's disease", None),
        ("Dr. Alzheimer saw Alzheimer's.", "Dr. [NAME] saw Alzheimer's."),
    ],
)
def test_what_is_masked(raw, masked):
    counts = Counter()
    assert mask(raw, counts) == (masked or raw)
    assert counts.total() == (masked or "").count("[")


def unmarked(note: str) -> tuple[str, set[int]]:
    """The note's text, and the places of the characters that identify someone."""
    text = ""
    places = set()
    for number, part in enumerate(re.split("[«»]", note.replace("\\n", "\n").replace("\\t", "\t"))):
        if number % 2:
            places.update(range(len(text), len(text) + len(part)))
        text += part
    return text, places


def test_a_note_loses_its_identifiers_and_no_other_letter_or_digit():
    wrong = []
    for note in NOTES:
        text, expected = unmarked(note)
        spans = find(text, about_patients=True)
        found = {place for span in spans for place in range(span.start, span.end)}
        if any(text[place].isalnum() for place in expected ^ found):
            wrong.append(mask(text, Counter()))
    assert wrong == []


def test_the_shared_cases(shared_data):
    lines = (shared_data.parent / "cases/masking.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines):
        masked = mask(case["text"], Counter())
        assert [part for part in case["gone"] if part in masked] == []
        assert [part for part in case["kept"] if part not in masked] == []


def test_each_kind_has_its_mark_and_its_count():
    counts = Counter()
    masked = mask(
        "Ann Lee, DOB 4/3/1951, of 12 Elm Street. 患者王芳，家住杭州市文三路90号。", counts
    )
    assert masked == "[NAME], DOB [DOB], of [ADDRESS]. 患者[NAME]，家住[ADDRESS]。"
    assert counts == {"name": 2, "dob": 1, "address": 2}


def test_a_book_keeps_its_people_and_loses_only_what_is_labelled():
    book = "Dr. James Parkinson, born 11 April 1755, lived at 1 Hoxton Square. 张孝骞教授查房。"
    assert mask(book, Counter(), titles=False) == book
    form = "Patient name: Ann Lee\nDOB: 4/3/1951\nAnn is well. 住址：杭州市文三路90号"
    masked = "Patient name: [NAME]\nDOB: [DOB]\n[NAME] is well. 住址：[ADDRESS]"
    assert mask(form, Counter(), titles=False) == masked


@pytest.mark.parametrize("after", ["Warfarin 5 mg", "Heparin 5000 units", "Pneumonia 2019"])
@pytest.mark.parametrize("address", ["Address: 12 Elm Street", "Lives at 12 Elm Street"])
@pytest.mark.parametrize("joint", [", ", ". ", " ", "\n"])
def test_an_address_ends_before_a_drug_or_a_disease(address, joint, after):
    assert mask(address + joint + after, Counter()).endswith("[ADDRESS]" + joint + after)


def test_the_patient_of_a_fhir_file_is_masked_as_the_reader_writes_it(tmp_path):
    patient = {
        "resourceType": "Patient",
        "name": [{"family": "Marsh", "given": ["Quenby"]}],
        "gender": "female",
        "birthDate": "1951-03-04",
        "address": [{"line": ["12 Elm Row"], "city": "Leeds", "postalCode": "LS1 4AB"}],
        "contact": [{"name": {"given": ["Tobin"]}, "address": {"text": "北京市朝阳区建国路88号"}}],
    }
    path = tmp_path / "patient.json"
    path.write_text(json.dumps(patient))
    [document] = read_documents(path)
    masked = mask(document.full_text, Counter())
    for detail in ("Quenby", "Marsh", "1951", "Elm", "Leeds", "LS1", "Tobin", "朝阳"):
        assert detail in document.full_text
        assert detail not in masked
    assert "female" in masked


PIECES = sorted({piece for note in NOTES for piece in re.split("(?<=[ «»：，])", note)})


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *"\n\t|İ·\0\ud800醫"]), max_size=12), st.booleans())
def test_any_text_gets_spans_that_are_in_order_and_inside_it(pieces, about_patients):
    text = re.sub("[«»]", "", "".join(pieces))
    done = 0
    for span in find(text, about_patients=about_patients):
        assert done <= span.start < span.end <= len(text)
        done = span.end
