import csv
import datetime
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from configs.schema import Columns
from data_prep.readers.document import Unreadable
from data_prep.readers.reading import Reader

DOSES = ["drug: Metformin\ndose: 0.50 g\nnote: with food", "drug: Aspirin\ndose: 75 mg"]


@pytest.mark.parametrize(
    "content",
    [
        "drug,dose,note\nMetformin,0.50 g,with food\nAspirin,75 mg,\n",
        "drug;dose;note\r\nMetformin;0.50 g;with food\r\nAspirin;75 mg;\r\n",
        "```csv\ndrug,dose,note\nMetformin,0.50\xa0g,with food\nAspirin,75 mg,\n```\n",
        "sep=|\ndrug|dose|note\nMetformin|0.50 g|with food\nAspirin|75 mg\n",
        "Ward 3 doses,,\n,,\ndrug,dose,note\n\nMetformin,0.50 g,with food\n,,\nAspirin,75 mg,\n",
        "Doses, ward 3\ndrug\tdose\tnote\nMetformin\t0.50 g\twith food\nAspirin\t75 mg\t\n",
        'drug, dose, note\n"Metformin", "0.50 g", with food\ndrug,dose,note\nAspirin, 75 mg,',
    ],
)
def test_a_table_as_people_save_it_keeps_values_beside_their_headers(texts, content):
    assert texts("doses.csv", content) == DOSES


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(*[st.from_regex(r'[a药][,;\t|"\n a]{0,6}z', fullmatch=True)] * 2), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_comes_back(texts, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("Question", "ANSWER"), *rows])
    assert texts("a.csv", file.getvalue()) == ["\n".join(row) for row in rows]


def test_one_column_of_prose_is_not_split_at_its_commas(texts):
    assert texts("a.csv", "text\nRest, then fluids\nIce, then heat\n") == [
        "Rest, then fluids",
        "Ice, then heat",
    ]


def test_a_table_with_no_header_loses_no_row(texts):
    assert texts("a.csv", "1,Rest\n2,Ice\n") == [
        "column 1: 1\ncolumn 2: Rest",
        "column 1: 2\ncolumn 2: Ice",
    ]
    assert texts("a.csv", 'Which bone?,Ulna,"Tib\nia",Rib,Skull,C\n') == [
        "Which bone?\nA. Ulna\nB. Tib\nia\nC. Rib\nD. Skull\nAnswer: C. Rib"
    ]


def test_a_workbook_reads_as_it_is_shown_on_every_sheet(read):
    book = openpyxl.Workbook()
    for row in (
        ["Report"],
        [],
        ["drug", "share", "since"],
        ["Aspirin", 0.05, datetime.date(2024, 1, 2)],
    ):
        book.active.append(row)
    book.active["B4"].number_format = "0%"
    other = book.create_sheet("问答")
    other.append(["问题", "答案"])
    other.append(["几片？", 2.0])
    book.save(file := io.BytesIO())
    first, second = read("a.xlsx", file.getvalue())
    assert first.text == "drug: Aspirin\nshare: 5%\nsince: 2024-01-02"
    assert second.text == "几片？\n2" and second.source.endswith("a.xlsx, sheet 问答, row 2")


def test_parquet_rows_are_records(texts):
    table = pyarrow.table({"text": ["Rest.", None], "year": [2020, None]})
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    assert texts("a.parquet", file.getvalue()) == ["Rest.\nyear: 2020"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"text": "A"}, {"text": "B"}]'),
        ("a.json", '{"text": "A"}\n\n{"text": "B"}\n'),
        ("a.json", '{\n "text": "A"\n}\n{\n "text": "B"\n}'),
        ("a.jsonl", '[\n{"text": "A"},\n{"text": "B"}\n]'),
        ("a.json", '{"version": 1, "data": [{"Text": "A"}, {"TEXT": "B"}]}'),
        ("a.json", '{"17": {"正文": "A"}, "18": {"正文": "B"}}'),
        ("a.json", '["A", "B"]'),
        (
            "a.xml",
            '<notes v="1"><note id="1"><text>A</text></note><note><text>B</text></note></notes>',
        ),
    ],
)
def test_records_are_found_however_they_are_wrapped(texts, name, content):
    assert texts(name, content) == ["A", "B"]


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (
            {"ask": "头痛？", "answer": "休息。", "department": "内科"},
            "头痛？\n休息。\ndepartment: 内科",
        ),
        (
            {"instruction": "Explain.", "input": "Gout", "output": "Urate."},
            "Explain.\nGout\nUrate.",
        ),
        (
            {"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes?"}]},
            "human: Hi\ngpt: Yes?",
        ),
        (
            {"question": "选哪些", "option": {"A": "甲", "B": "乙", "C": ""}, "answer": " AB"},
            "选哪些\nA. 甲\nB. 乙\n答案：A. 甲; B. 乙",
        ),
        (
            {"question": "选哪个", "option": {"A": "甲", "B": "乙"}, "answer": "D8"},
            "选哪个\nA. 甲\nB. 乙\n答案：D8",
        ),
        (
            {"question": "Which?", "opa": "x", "opb": "y", "cop": 2, "exp": None},
            "Which?\nA. x\nB. y\nAnswer: B. y",
        ),
        (
            {
                "QUESTION": "Q?",
                "CONTEXTS": ["One.", "Two."],
                "LONG_ANSWER": "Yes.",
                "final_decision": "yes",
            },
            "One.\nTwo.",
        ),
        ({"question": "Q?", "answer": "a", "context": [["T", ["One.", " Two."]]]}, "One. Two."),
        ({"body": "Q?", "exact_answer": "a", "snippets": [{"text": "One."}]}, "One."),
        ({"patient": "X", "doses": [{"drug": "a", "mg": 1}]}, "patient: X\ndoses: drug: a; mg: 1"),
    ],
)
def test_common_shapes_are_written_out(texts, record, text):
    assert texts("a.json", json.dumps(record)) == [text]


def test_a_number_stays_as_it_was_written(texts):
    assert texts("a.json", '{"drug": "digoxin", "mg": 0.250}') == ["drug: digoxin\nmg: 0.250"]


def test_a_broken_line_is_reported_and_the_others_are_kept(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "A"}\n{"text": \n{"text": "B"}\n')
    reader = Reader()
    assert [document.text for document in reader.documents([tmp_path / "a.jsonl"])] == ["A", "B"]
    assert "line 2" in reader.unreadable[str(tmp_path / "a.jsonl")]


def test_named_columns_replace_recognition_and_a_missing_one_is_explained(read):
    content = "Topic,Lead,More,Secret\nGout,Urate.,Toe.,x\n"
    [document] = read("a.csv", content, Columns(title="topic", text=("lead", "more")))
    assert (document.title, document.text) == ("Gout", "Urate.\nToe.")
    with pytest.raises(Unreadable, match=r"no field 'body'.*Topic, Lead"):
        read("a.csv", content, Columns(text=("body",)))


@pytest.mark.parametrize(
    ("name", "content", "first"),
    [
        ("a.csv", "drug,dose\nA,81 mg\n" + "B,5 mg,C,9 mg\n" * 3, "drug: A\ndose: 81 mg"),
        ("a.csv", "notes\nTake 1,000 mg\nTake 2,500 mg\nStop\n", "notes: Take 1,000 mg"),
        (
            "a.csv",
            ",Adult,,Child,\ndrug,min,max,min,max\nA,,,,9\nB,1,2,3,4\n",
            "drug: A\nChild max: 9",
        ),
        ("a.json", '{"drug": "A", "sections": [{"text": "Rash."}]}', "Rash.\ndrug: A"),
        ("a.json", '{"warfarin": {"dose": "5 mg"}}', "name: warfarin\ndose: 5 mg"),
        (
            "a.json",
            '{"case": "Man.", "question": "Q?", "options": ["x", "y"]}',
            "Man.\nQ?\nA. x\nB. y",
        ),
        ("a.json", '{"text": "Rest.", "snippets": [{"page": 1}]}', "Rest.\nsnippets: page: 1"),
        ("a.json", '{"text": "Rest.", "a\\ud800": "b"}', "Rest.\na?: b"),
    ],
)
def test_records_that_are_easily_misread(texts, name, content, first):
    assert texts(name, content)[0] == first


def test_a_workbooks_units_zeros_and_struck_cells_are_kept(texts):
    book = openpyxl.Workbook()
    book.active.append(["dose", "code", "old"])
    book.active.append([2.5, 389, 10])
    dose, code, old = book.active[2]
    dose.number_format, code.number_format = '0.0 "mcg"', "0000"
    old.font = openpyxl.styles.Font(strike=True)
    book.save(file := io.BytesIO())
    assert texts("a.xlsx", file.getvalue()) == ["dose: 2.5 mcg\ncode: 0389\nold: ~~10~~"]


def test_a_number_that_is_also_an_options_text_counts_as_the_other_answers_do(texts):
    items = [(["1", "2", "3"], 2), (["x", "y", "z"], 0)]
    lines = [json.dumps({"question": "Q?", "choices": c, "answer": a}) for c, a in items]
    answers = [text.rpartition("Answer: ")[2] for text in texts("a.jsonl", "\n".join(lines))]
    assert answers == ["C. 3", "A. x"]


@pytest.mark.parametrize(
    "table",
    [
        {"columns": ["drug", "adult", "child"], "data": [["Zed", None, 5], ["Yar", 9, None]]},
        {"drug": ["Zed", "Yar"], "adult": [None, 9], "child": [5, None]},
        {"drug": {0: "Zed", 1: "Yar"}, "adult": {0: None, 1: 9}, "child": {0: 5, 1: None}},
    ],
)
def test_a_table_in_json_gives_a_record_for_each_row(texts, table):
    assert texts("a.json", json.dumps(table)) == ["drug: Zed\nchild: 5", "drug: Yar\nadult: 9"]


def test_an_empty_place_in_a_list_is_kept(texts):
    assert texts("a.json", '{"mg": [null, 5], "unit": "mg"}') == ["mg: (none)\n5\nunit: mg"]


def test_the_head_of_an_xml_list_holds_for_each_item(texts):
    items = "<d><dose>5</dose></d><d><dose>9</dose></d>"
    content = f"<a><header><unit>mg</unit></header><list>{items}</list></a>"
    assert texts("a.xml", content) == ["dose: 5\nheader: unit: mg", "dose: 9\nheader: unit: mg"]


def test_a_preference_pair_keeps_the_question_of_a_speaker_with_an_unusual_name(texts):
    pair = {
        "conversations": [{"from": "nurse", "value": "Safe?"}],
        "chosen": "No.",
        "rejected": "Y",
    }
    assert texts("a.json", json.dumps(pair)) == ["nurse: Safe?\nassistant: No."]
