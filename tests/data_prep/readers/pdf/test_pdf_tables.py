"""Each dose must come out with its own drug and column."""

import pytest
from reportlab.lib import colors
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.support.pdfs import line_with, read_with_notices

THREE_RULES = [
    ("LINEABOVE", (0, 0), (-1, 0), 1, colors.black),
    ("LINEBELOW", (0, -1), (-1, -1), 1, colors.black),
]
STYLES = ["grid", "three rules", "a rule a row", "stripes", "no rules"]


@pytest.fixture
def typeset(tmp_path):
    def read(rows, style, header_rows=1, commands=(), width=80):
        last = header_rows - 1
        under_header = ("LINEBELOW", (0, last), (-1, last), 0.5, colors.black)
        drawn = {
            "grid": [("GRID", (0, 0), (-1, -1), 0.5, colors.black)],
            "three rules": [*THREE_RULES, under_header],
            "a rule a row": [*THREE_RULES, ("LINEBELOW", (0, last), (-1, -1), 0.5, colors.black)],
            "stripes": [
                ("BACKGROUND", (0, 0), (-1, last), colors.lightblue),
                ("ROWBACKGROUNDS", (0, header_rows), (-1, -1), [colors.white, colors.lightgrey]),
            ],
            "no rules": [],
        }
        path = tmp_path / "table.pdf"
        table = Table(rows, colWidths=width, style=[*drawn[style], *commands])
        SimpleDocTemplate(str(path)).build([wrapping("Table 2. Daily doses"), table])
        return read_with_notices(path)[0].text

    return read


def wrapping(text):
    return Paragraph(text, ParagraphStyle("cell", fontSize=10, leading=12))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("alignment", ["LEFT", "CENTER", "RIGHT"])
def test_a_dose_beside_empty_cells_keeps_its_column(typeset, style, alignment):
    rows = [
        ["Drug", "Adult", "Child", "Newborn"],
        ["Zentrafil", "40 mg", "", "2 mg"],
        ["Bromavex", "", "15 mg", ""],
        ["Quilorin", "", "", "7 mg"],
    ]
    text = typeset(rows, style, commands=[("ALIGN", (1, 0), (-1, -1), alignment)])
    assert line_with(text, "Zentrafil").endswith("Adult: 40 mg; Newborn: 2 mg")
    assert line_with(text, "Bromavex").endswith("Bromavex; Child: 15 mg")
    assert line_with(text, "Quilorin").endswith("Quilorin; Newborn: 7 mg")
    assert "Table 2. Daily doses" in line_with(text, "Quilorin")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE"])
def test_wrapped_lines_stay_in_their_cell(typeset, style, alignment):
    rows = [
        ["Drug", "Adult", "Child"],
        [
            wrapping("Zentrafil modified release"),
            wrapping("40 mg every 8 hours for 3 days"),
            "4 mg",
        ],
        ["Bromavex", "90 mg", wrapping("15 mg twice a day with food")],
    ]
    text = typeset(rows, style, commands=[("VALIGN", (0, 0), (-1, -1), alignment)])
    assert "Adult: 40 mg every 8 hours for 3 days; Child: 4 mg" in line_with(
        text, "Zentrafil modified release"
    )
    assert "Adult: 90 mg; Child: 15 mg twice a day with food" in line_with(text, "Bromavex")


@pytest.mark.parametrize("style", STYLES)
def test_a_drug_that_is_centred_beside_its_rows_is_named_in_each(typeset, style):
    rows = [
        ["Drug", "Clearance", "Dose"],
        ["Zentrafil", "over 60", "41 mg"],
        ["", "under 60", "42 mg"],
        ["Bromavex", "over 60", "91 mg"],
        ["", "30 to 60", "92 mg"],
        ["", "under 30", "93 mg"],
    ]
    merges = [("SPAN", (0, 1), (0, 2)), ("SPAN", (0, 3), (0, 5))]
    text = typeset(rows, style, commands=[*merges, ("VALIGN", (0, 0), (-1, -1), "MIDDLE")])
    for dose, drug in {41: "Zentrafil", 42: "Zentrafil", 91: "Bromavex", 93: "Bromavex"}.items():
        assert f"Drug: {drug};" in line_with(text, f"{dose} mg")


@pytest.mark.parametrize("style", STYLES)
def test_a_group_heading_is_given_to_each_of_its_columns(typeset, style):
    rows = [
        ["Drug", "Adult", "", "", "Child", ""],
        ["", "Start", "Usual", "Most", "Single", "Daily"],
        ["Zentrafil", "1 mg", "2 mg", "3 mg", "4 mg", "5 mg"],
        ["Bromavex", "6 mg", "7 mg", "8 mg", "9 mg", "10 mg"],
    ]
    merges = [("SPAN", (1, 0), (3, 0)), ("SPAN", (4, 0), (5, 0)), ("SPAN", (0, 0), (0, 1))]
    commands = [*merges, ("ALIGN", (1, 0), (-1, -1), "CENTER")]
    text = typeset(rows, style, header_rows=2, commands=commands, width=70)
    assert line_with(text, "Zentrafil").endswith(
        "Adult Start: 1 mg; Adult Usual: 2 mg; Adult Most: 3 mg; "
        "Child Single: 4 mg; Child Daily: 5 mg"
    )


@pytest.mark.parametrize("style", STYLES)
def test_a_table_that_runs_on_keeps_its_header_and_caption(typeset, style):
    rows = [[f"Drug{number}x", f"{number + 100} mg", f"{number} mg"] for number in range(1, 91)]
    text = typeset([["Drug", "Adult", "Child"], *rows], style)
    for number in range(1, 91):
        row = line_with(text, f"Drug{number}x")
        assert row.startswith("Table 2. Daily doses")
        assert row.endswith(f"Adult: {number + 100} mg; Child: {number} mg")


def test_a_title_within_the_rules_is_no_part_of_a_heading(page):
    rows = [["Drug", "Adult"], ["Zentrafil", "40"], ["Bromavex", "90"]]
    page.put_rows([["Infusions, in mg"], *rows])
    for y in (713, 677, 641):
        page.line(55, y, 300, y)
    assert line_with(page.read(), "90") == "Infusions, in mg — Drug: Bromavex; Adult: 90"


def test_one_last_row_on_the_next_page_keeps_its_drug_and_column(page):
    rows = [["Drug", "Group", "Start", "Most"], ["Zentrafil", "Adult", "10 mg", "40 mg"]]
    page.put_rows([*rows, ["Bromavex", "Adult", "30 mg", "90 mg"]], y=150)
    page.showPage()
    page.put_rows([["", "Child", "", "9 mg"]])
    assert line_with(page.read(), " 9 mg") == "Drug: Bromavex; Group: Child; Most: 9 mg"


def test_a_new_table_at_the_top_of_a_page_keeps_its_own_header(page):
    page.put_rows([["Drug", "Adult dose"], ["Zentrafil", "40 mg"], ["Bromavex", "90 mg"]], y=150)
    page.showPage()
    page.put_rows([["Drug", "Child dose"], ["Zentrafil", "4 mg"], ["Bromavex", "9 mg"]])
    assert line_with(page.read(), " 9 mg") == "Drug: Bromavex; Child dose: 9 mg"


def test_two_tables_with_rules_of_one_length_are_apart(page):
    for top, group, dose in [(700, "Adult", "40 mg"), (590, "Child", "4 mg")]:
        page.put(60, top + 22, f"Table {top}. For each {group.lower()}")
        page.put_rows([["Drug", group], ["Zentrafil", dose], ["Bromavex", "1 mg"]], y=top)
        for y in (top + 13, top - 5, top - 42):
            page.line(55, y, 300, y)
    assert line_with(page.read(), " 4 mg").startswith("Table 590. For each child")


def test_a_table_that_is_turned_on_its_page_is_read(page):
    page.put(60, 800, "An upright running head")
    page.translate(300, 100)
    page.rotate(90)
    page.put_rows([["Drug", "Adult", "Child"], ["Zentrafil", "", "4 mg"], ["Q", "1 mg", ""]], y=0)
    page.grid([55, 175, 275, 375], [13, -5, -23, -41])
    assert line_with(page.read(), "Zentrafil") == "Drug: Zentrafil; Child: 4 mg"


def test_a_heading_that_is_turned_on_end_stays_over_its_column(page):
    page.grid([55, 175, 275, 375], [760, 695, 677, 659])
    page.put_rows([["Drug"], ["Zentrafil", "40 mg", "4 mg"], ["Bromavex", "90 mg", "9 mg"]])
    page.rotate(90)
    page.put(700, -190, "Adult")
    page.put(700, -290, "Child")
    assert line_with(page.read(), "Zentrafil") == "Drug: Zentrafil; Adult: 40 mg; Child: 4 mg"


def test_tags_say_which_lines_share_a_cell(read_raw):
    # Nothing on the page shows that `Forte` and `2 weeks` are wrapped lines.
    rows = [
        [["Drug"], ["Dose"]],
        [["Zentrafil", "Forte"], ["40 mg", "2 weeks"]],
        [["Bromavex"], ["90 mg"]],
    ]
    content = ""
    cells = []
    for row, top in enumerate((700, 688, 664)):
        for column, lines in enumerate(rows[row]):
            shown = " ".join(f"({line}) Tj 0 -12 Td" for line in lines)
            place = f"{60 + 100 * column} {top} Td"
            content += f"/TD<</MCID {len(cells)}>>BDC BT /H 10 Tf {place} {shown} ET EMC "
            cells.append(f"<</S/TD/P {7 + row} 0 R/Pg 3 0 R/K {len(cells)}>>")
    parents = " ".join(f"{10 + number} 0 R" for number in range(6))
    objects = [
        f"<</Type/StructTreeRoot/K[6 0 R]/ParentTree<</Nums[0[{parents}]]>>>>",
        "<</S/Table/P 5 0 R/K[7 0 R 8 0 R 9 0 R]>>",
        *(f"<</S/TR/P 6 0 R/K[{10 + 2 * row} 0 R {11 + 2 * row} 0 R]>>" for row in range(3)),
        *cells,
    ]
    catalog = "/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R"
    text, _ = read_raw(content, page="/StructParents 0", catalog=catalog, objects=objects)
    assert "Forte" in line_with(text, "40 mg")
    assert "Zentrafil" in line_with(text, "2 weeks")


@pytest.mark.parametrize("repeated_rows", [0, 3])
def test_a_header_of_numbers_holds_on_the_next_page(tmp_path, repeated_rows):
    rows = [["Pump rates", "", ""], ["Weight", "Dose", ""], ["", "0.05", "0.1"]]
    rows += [[f"{weight}", f"{weight}.1", f"{weight}.2"] for weight in range(40, 99)]
    merges = [("SPAN", (0, 0), (2, 0)), ("SPAN", (0, 1), (0, 2)), ("SPAN", (1, 1), (2, 1))]
    style = [("GRID", (0, 0), (-1, -1), 0.5, colors.black), *merges]
    table = Table(rows, colWidths=80, style=style, repeatRows=repeated_rows)
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([table])
    text = read_with_notices(tmp_path / "a.pdf")[0].text
    assert "Weight: 98; Dose 0.05: 98.1; Dose 0.1: 98.2" in text and ": 0.05" not in text
