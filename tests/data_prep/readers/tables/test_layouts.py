"""Layouts of tables, written as CSV or HTML. Every format gives its grid to the same reader."""

import pytest

from data_prep.readers.document import Unreadable

SPILLED = "This row has more cells than headings, so a value may be split or misplaced."


def rows_of(read, content):
    lines = []
    for document in read("a.csv", content):
        lines.append(document.full_text.replace("\n", "; "))
    return lines


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        pytest.param(
            "Drug,Child (mg)\nZed,8\n\nMedicine,Adult (mg)\nZed,40",
            ["Drug: Zed; Child (mg): 8", "Medicine: Zed; Adult (mg): 40"],
            id="a second table under other names",
        ),
        pytest.param(
            "Zed\nAdults\nRoute,Dose\noral,40 mg\n\nChildren\nRoute,Dose\noral,8 mg",
            ["Zed, Adults; Route: oral; Dose: 40 mg", "Zed, Children; Route: oral; Dose: 8 mg"],
            id="a title for both tables, and one for each",
        ),
        pytest.param(
            "Children\nDrug,Dose\nZed,8 mg\n\nDrug,Adult dose\nZed,40 mg",
            ["Children; Drug: Zed; Dose: 8 mg", "Drug: Zed; Adult dose: 40 mg"],
            id="a title that holds for the first table only",
        ),
        pytest.param(
            "Drug,Adult,Child\nZed,4 mg,1 mg\n\nYar,not licensed,avoid\nXim,9 mg,2 mg",
            [
                "Drug: Zed; Adult: 4 mg; Child: 1 mg",
                "Drug: Yar; Adult: not licensed; Child: avoid",
                "Drug: Xim; Adult: 9 mg; Child: 2 mg",
            ],
            id="a row of words is no second header",
        ),
        pytest.param(
            "药品,关系,对象\n甲,剂量,5 mg\n甲,禁用,儿童\n乙,剂量,9 mg",
            [
                "药品: 甲; 关系: 剂量; 对象: 5 mg",
                "药品: 甲; 关系: 禁用; 对象: 儿童",
                "药品: 乙; 关系: 剂量; 对象: 9 mg",
            ],
            id="a column of both words and amounts",
        ),
        pytest.param(
            "Drug,Child dose,,Drug,Adult dose\nZed,8 mg,,Yar,90 mg",
            ["Drug: Zed; Child dose: 8 mg", "Drug: Yar; Adult dose: 90 mg"],
            id="side by side",
        ),
        pytest.param(
            "药物,剂量,药物,剂量\n甲,5 mg,乙,9 mg",
            ["药物: 甲; 剂量: 5 mg", "药物: 乙; 剂量: 9 mg"],
            id="folded into two halves",
        ),
        pytest.param(
            ",,Adult,,,Child,\nDrug,low,mid,high,low,mid,high\nZed,1,,,4,,",
            ["Drug: Zed; Adult low: 1; Child low: 4"],
            id="groups that are centred and not merged",
        ),
        pytest.param(
            "Drug,Clearance,,\n,<30,30-60,>60\nZed,1 mg,2 mg,\nYar,,,9 mg",
            [
                "Drug: Zed; Clearance <30: 1 mg; Clearance 30-60: 2 mg",
                "Drug: Yar; Clearance >60: 9 mg",
            ],
            id="bounds in the header",
        ),
        pytest.param(
            "Group,Dose\nZed,µg\nAdult,5\nYar,mg\nAdult,9",
            ["section: Zed; Group: Adult; Dose: 5 µg", "section: Yar; Group: Adult; Dose: 9 mg"],
            id="each band has its own unit",
        ),
        pytest.param(
            "Test,Unit\nSodium,mmol/L\nWeight,kg",
            ["Test: Sodium; Unit: mmol/L", "Test: Weight; Unit: kg"],
            id="a column of units is no row of units",
        ),
        pytest.param(
            "Drug,Group,Dose\nZed,Adult,4 mg\n,Child,同上",
            ["Drug: Zed; Group: Adult; Dose: 4 mg", "Drug: Zed; Group: Child; Dose: 4 mg"],
            id="as above",
        ),
        pytest.param(
            "Brand name,Generic name,Dose\nZedex,zed,4 mg\n,yar,9 mg",
            ["Brand name: Zedex; Generic name: zed; Dose: 4 mg", "Generic name: yar; Dose: 9 mg"],
            id="a missing brand is not the one above",
        ),
        pytest.param(
            "Drug,Zed,Yar\nAdult dose,4 mg,9 mg\nRoute,oral,iv",
            ["Drug: Zed; Adult dose: 4 mg; Route: oral", "Drug: Yar; Adult dose: 9 mg; Route: iv"],
            id="a column for each drug",
        ),
        pytest.param(
            "Drug,Zed\nDose,4 mg\n\nDrug,Yar\nDose,9 mg",
            ["Drug: Zed; Dose: 4 mg", "Drug: Yar; Dose: 9 mg"],
            id="one form under another",
        ),
        pytest.param(
            'Drug,Group,Dose\nZed,"Adult\nChild","4 mg\n1 mg"',
            ["Drug: Zed; Group: Adult; Dose: 4 mg", "Drug: Zed; Group: Child; Dose: 1 mg"],
            id="two rows in one",
        ),
        pytest.param(
            "Drug:,Zed,,Route:,oral\nMost:,9 mg,,Form:,tablet\nCrCl,Dose\n<30,4 mg",
            [
                "Drug: Zed; Route: oral; Most: 9 mg; Form: tablet",
                "Drug: Zed; CrCl: <30; Dose: 4 mg",
            ],
            id="a table under a form",
        ),
        pytest.param(
            "序号,药品,人群,剂量\n1,甲,成人,4 mg\n2,,儿童,1 mg",
            ["药品: 甲; 人群: 成人; 剂量: 4 mg", "药品: 甲; 人群: 儿童; 剂量: 1 mg"],
            id="a blank drug after a row's number",
        ),
        pytest.param(
            "Gestation,Age,Dose\n≤29 wk,0–7 d,5 mg\n,8–28 d,4 mg",
            [
                "Gestation: ≤29 wk; Age: 0–7 d; Dose: 5 mg",
                "Gestation: ≤29 wk; Age: 8–28 d; Dose: 4 mg",
            ],
            id="a blank bound",
        ),
        pytest.param(
            ",,单位：mg\n药品,成人,儿童\n甲,40,8",
            ["table: 单位：mg; 药品: 甲; 成人: 40; 儿童: 8"],
            id="a unit above the last column is that of all",
        ),
        pytest.param(
            "Drug,Dose\nZed,4 mg*\nYar,9 mg\n* After dialysis",
            [
                "Drug: Zed; Dose: 4 mg*; table note: * After dialysis",
                "Drug: Yar; Dose: 9 mg",
                "* After dialysis",
            ],
            id="a note under the table",
        ),
        pytest.param(
            "Adults,Dose\nZed,4 mg\nChildren,Dose\nZed,1 mg",
            ["Adults: Zed; Dose: 4 mg", "Children: Zed; Dose: 1 mg"],
            id="a second header that differs in its corner",
        ),
        pytest.param(
            "Drug,Dose (IU)\nZed,10⁶\nYar,500",
            ["Drug: Zed; Dose (IU): 10⁶", "Drug: Yar; Dose (IU): 500"],
            id="a power of ten is no unit",
        ),
        pytest.param(
            "Drug,Dose,,Weight (kg),12\nZed,4 mg,,Age (years),2",
            ["Drug: Zed; Dose: 4 mg", "Weight (kg): 12", "Age (years): 2"],
            id="a form beside a table",
        ),
        pytest.param(
            "药物,人群,用法\n甲,成人,每次4mg*\n,儿童,每次1mg\n注：*饭后",
            [
                "药物: 甲; 人群: 成人; 用法: 每次4mg*; table note: 注：*饭后",
                "药物: 甲; 人群: 儿童; 用法: 每次1mg",
                "注：*饭后",
            ],
            id="doses within words, and a note with both a label and a mark",
        ),
        pytest.param(
            ',,Adult,Adult\n,,start,max\ndrug,route,,\nZed,oral,="0.50",9',
            ["drug: Zed; route: oral; Adult start: 0.50; Adult max: 9"],
            id="as pandas writes two levels",
        ),
        pytest.param(
            "Drug:,Zed\nAge,Dose\n1,4 mg\n\nDrug:,Yar\nAge,Dose\n1,9 mg",
            [
                "Drug: Zed",
                "Drug: Zed; Age: 1; Dose: 4 mg",
                "Drug: Yar",
                "Drug: Yar; Age: 1; Dose: 9 mg",
            ],
            id="a form and a table for each drug",
        ),
        pytest.param(
            "Oral,Dose\nZed,4 mg\nIntravenous:\nZed,2 mg",
            ["Oral: Zed; Dose: 4 mg", "section: Intravenous; Intravenous: Zed; Dose: 2 mg"],
            id="a band that replaces the header's corner",
        ),
        pytest.param(
            "Drug,Dose,Route\nZed,4 mg,PO\n,2 mg,IV\nNotes:\n1. With food",
            [
                "Drug: Zed; Dose: 4 mg; Route: PO; table note: Notes: 1. With food",
                "Drug: Zed; Dose: 2 mg; Route: IV; table note: Notes: 1. With food",
                "Notes: 1. With food",
            ],
            id="a second route, and a list of notes",
        ),
        pytest.param(
            "Group,Dose,Note\nZed,,new\nAdult,4 mg,",
            ["Group: Zed; Note: new", "section: Zed; Group: Adult; Dose: 4 mg"],
            id="a band with a remark beside it",
        ),
        pytest.param(
            "question,answer\nWhy?,\nHow many?,5 mg",
            ["question: Why?", "How many?; 5 mg"],
            id="a data set has no bands",
        ),
    ],
)
def test_each_row_stands_alone(read, content, rows):
    assert rows_of(read, content) == rows


@pytest.mark.parametrize(
    ("content", "rows", "warning"),
    [
        (
            "Zed,4 mg,oral\nYar,9 mg,iv",
            [
                "column 1: Zed; column 2: 4 mg; column 3: oral",
                "column 1: Yar; column 2: 9 mg; column 3: iv",
            ],
            "row 1: a table has no header",
        ),
        (
            "Drug,Dose\nZed,4 mg\nYar,\nXim,9 mg",
            ["Drug: Zed; Dose: 4 mg", "Drug: Yar", "Drug: Xim; Dose: 9 mg"],
            "row 3: a row has only its first cell",
        ),
        (
            "Drug,Dose\nZed,4 mg\nYar,1,000 mg",
            [
                "Drug: Zed; Dose: 4 mg",
                "Drug: Yar; Dose: 1; column 3: 000 mg; table note: " + SPILLED,
            ],
            "row 3: a cell has no heading",
        ),
        (
            "Drug,Dose\nZed,4 mg\nHalve it in liver disease\nYar,9 mg",
            ["Drug: Zed; Dose: 4 mg", "Halve it in liver disease", "Drug: Yar; Dose: 9 mg"],
            "row 3: a remark stands between rows",
        ),
        (
            "Drug,Dose\nZed,4 mg\n\nKids,Smaller\nZed,1 mg",
            [
                "Drug: Zed; Dose: 4 mg",
                "column 1: Kids; column 2: Smaller",
                "column 1: Zed; column 2: 1 mg",
            ],
            "row 4: another table may start here",
        ),
    ],
)
def test_an_ambiguous_layout_is_kept_as_it_is_and_named(read, capsys, content, rows, warning):
    assert rows_of(read, content) == rows
    assert warning in capsys.readouterr().err


def test_a_row_repeats_its_caption_and_the_notes_that_hold_for_it(texts):
    [text] = texts(
        "a.html",
        "<p>Table 2. Zed</p><table><tr><th>Group<th>Dose<tr><td>Adult<td>40<sup>a</sup>"
        "<tr><td>Child<td>8</table><p><sup>a</sup> Halve in renal failure.<p>Doses are in mg.",
    )
    assert text.split("\n")[1:3] == [
        "Table 2. Zed — Group: Adult; Dose: 40^(a) — ^(a) Halve in renal failure."
        " — Doses are in mg.",
        "Table 2. Zed — Group: Child; Dose: 8 — Doses are in mg.",
    ]


def test_an_indented_label_keeps_the_drug_above_it(texts):
    assert texts(
        "a.html",
        "<table><tr><th>Drug<th>Dose<tr><td>Zed<td>40 mg"
        "<tr><td>&emsp;in renal failure<td>9 mg<tr><td>Yar<td>5 mg</table>",
    ) == ["Drug: Zed; Dose: 40 mg\nZed — Drug: in renal failure; Dose: 9 mg\nDrug: Yar; Dose: 5 mg"]


def test_a_header_repeated_after_a_page_break_keeps_the_band(texts):
    header = "<tr><th>Group<th>Dose"
    [text] = texts(
        "a.html",
        f"<table>{header}<tr><td colspan=2>Zed<tr><td>Adult<td>4 mg{header}<tr><td>Child<td>1 mg",
    )
    assert text == "Zed — Group: Adult; Dose: 4 mg\nZed — Group: Child; Dose: 1 mg"


def test_a_table_of_words_gets_no_guessed_header(texts):
    content = "<table><tr><td>Zed<td>oral<td>daily<tr><td>Yar<td><td>weekly"
    assert texts("a.html", content) == ["Zed | oral | daily\nYar |  | weekly"]


def test_merges_that_would_fill_a_huge_grid_are_refused(read):
    first_row = "<td colspan=1000 rowspan=9000>x" * 4
    with pytest.raises(Unreadable, match="places for each of its cells"):
        read("a.html", f"<table><tr>{first_row}" + "<tr><td>1" * 9000)


def test_rows_under_another_drugs_title_lose_the_first_drug(texts, capsys):
    title = "<tr><td colspan=2><b>{}</b>"
    rows = "<tr><td>Group<td>Dose<tr><td>Adult<td>4 mg"
    content = f"<table>{title.format('Zed')}{rows}{title.format('Yar')}<tr><td>Adult<td>9 mg"
    assert texts("a.html", content) == [
        "Zed — Group: Adult; Dose: 4 mg\nYar — Group: Adult; Dose: 9 mg"
    ]
    assert "the one above was taken for them" in capsys.readouterr().err


def test_a_header_that_is_a_table_of_its_own_heads_the_next(texts):
    content = "<table><tr><th>Drug<th>Dose</table><div><table><tr><td>Zed<td>4 mg</table></div>"
    assert texts("a.html", content) == ["Drug: Zed; Dose: 4 mg"]


def test_a_class_with_a_remark_ends_the_band_above_and_a_form_keeps_its_drug(texts):
    [text] = texts(
        "a.html",
        "<table><tr><th>Drug<th>Dose<th>Effect<tr><td>Class A:<tr><td>Zed<td>4 mg"
        "<tr><td>Class B<td><td>cough<tr><td>&emsp;Yar<td>9 mg<tr><td>&emsp;&emsp;缓释片<td>20 mg",
    )
    assert text.split("\n") == [
        "Class A — Drug: Zed; Dose: 4 mg",
        "Drug: Class B; Effect: cough",
        "Class B — Drug: Yar; Dose: 9 mg",
        "Class B, Yar — Drug: 缓释片; Dose: 20 mg",
    ]


def test_captions_that_stand_below_their_tables_go_to_those(texts):
    table = "<table><tr><th>Age<th>Dose<tr><td>1<td>{} mg</table><p>Table {}</p>"
    [text] = texts("a.html", table.format(4, "1. Zed") + table.format(9, "2. Yar"))
    assert text.split("\n")[::2] == [
        "Table 1. Zed — Age: 1; Dose: 4 mg",
        "Table 2. Yar — Age: 1; Dose: 9 mg",
    ]


def test_a_caption_holds_over_a_line_of_units_and_a_continuation(texts):
    first = "<p>表1 甲<p>单位：mg<table><tr><th>年龄<th>剂量<tr><td>1岁<td>4</table>"
    rest = "<p>续表1<table><tr><td>2岁<td>5</table>"
    second = "<p>表2 乙<p>单位：µg<table><tr><th>年龄<th>剂量<tr><td>1岁<td>9</table>"
    [text] = texts("a.html", first + rest + second)
    assert [line for line in text.split("\n") if " — " in line] == [
        "表1 甲 单位：mg — 年龄: 1岁; 剂量: 4",
        "表1 甲 单位：mg — 年龄: 2岁; 剂量: 5",
        "表2 乙 单位：µg — 年龄: 1岁; 剂量: 9",
    ]


def test_a_quote_that_swallows_the_next_row_is_named(read, capsys):
    read("a.csv", 'Drug|Dose|Note\nZed|4 mg|"as needed\nYar|9 mg|needle 1.5"\n')
    assert "row 2: a quoted cell runs over lines" in capsys.readouterr().err


@pytest.mark.parametrize("content", ["Adult,4 mg,Adult,9 mg", "Drug,Dose,Dose\nZed,4 mg,9 mg"])
def test_two_amounts_under_one_label_are_named(read, capsys, content):
    read("a.csv", content)
    assert "row 1: two amounts in a row have the same label" in capsys.readouterr().err


def test_a_header_that_a_line_cuts_in_two_is_named(read, capsys):
    read("a.csv", "Drug,Adult,,Child,\nDraft\n,start,most,first,top\nZed,1,2,3,4\nYar,5,6,7,8")
    assert "row 1: a row of several cells was read as a title" in capsys.readouterr().err
