"""Tables that no rules help with, as spreadsheets and browsers print them."""

import pytest

from tests.support.pdfs import LEADING, line_with

XS = (60, 160, 260, 380)
UNCLEAR = "it is unclear which rows or columns"


def put_centred_rows(page, rows, y=700, padding=4):
    """Draw one cell after another, each centred in its row. A `/` starts a new line."""
    bottoms = []
    for row in rows:
        cells = [cell.split("/") for cell in row]
        height = max(map(len, cells)) * LEADING
        for x, lines in zip(XS, cells, strict=False):
            page.put_lines(lines, x, y - 10 - (height - len(lines) * LEADING) / 2)
        y -= height + padding
        bottoms.append(y + padding / 2)
    return bottoms


def test_a_spreadsheets_number_is_not_joined_to_the_next_cell(page):
    page.put_rows([["Drug", "Dose", "Times"]], xs=(60, 150, 210))
    for y, drug, dose, times in [
        (685, "Zentrafil", "150", "2 daily"),
        (670, "Bromavex", "5", "3 daily"),
    ]:
        page.put(60, y, drug)
        page.drawRightString(208.2, y, dose)
        page.put(210, y, times)
    text = page.read()
    assert "Drug: Zentrafil; Dose: 150; Times: 2 daily" in text
    assert "Drug: Bromavex; Dose: 5; Times: 3 daily" in text


@pytest.mark.parametrize("has_rules", [False, True])
def test_a_tall_heading_is_read_whole(page, has_rules):
    bottoms = put_centred_rows(
        page,
        [
            ["Drug", "Route", "Maximum/daily dose"],
            ["Zentrafil", "Oral", "40 mg"],
            ["Bromavex", "Rectal", "90 mg"],
        ],
    )
    for y in bottoms if has_rules else []:
        page.line(55, y, 360, y)
    assert "Drug: Bromavex; Route: Rectal; Maximum daily dose: 90 mg" in page.read()


def test_centred_cells_that_share_no_line_keep_their_columns(page):
    bottoms = put_centred_rows(
        page,
        [
            ["Drug", "Patient/group", "Dose", "Food/advice"],
            ["Zentrafil", "Adult", "40 mg every eight/hours", "Before"],
            ["Bromavex", "Child", "9 mg every twelve/hours", "After"],
        ],
    )
    for y in bottoms:
        page.line(55, y, 460, y)
    assert "Drug: Bromavex; Patient group: Child; Dose: 9 mg every twelve hours" in page.read()


def test_a_wrapped_name_in_lower_case_heads_no_rows(page):
    bottoms = put_centred_rows(
        page,
        [
            ["Drug", "Route", "Dose"],
            ["zentrafil/modified/release", "Oral", "40 mg"],
            ["bromavex", "Oral", "90 mg"],
        ],
    )
    for y in (702, bottoms[0], bottoms[-1]):
        page.line(55, y, 360, y)
    text = page.read()
    assert line_with(text, "40 mg").startswith("Drug: zentrafil modified release;")
    assert "zentrafil" not in line_with(text, "90 mg")


def test_a_centred_label_heads_the_rows_under_it(page):
    rows = [
        ["Drug", "Dose", "Interval"],
        [],
        ["Zentrafil", "40 mg", "8 h"],
        [],
        ["Zentrafil", "4 mg", "6 h"],
    ]
    page.put_rows(rows, xs=XS)
    page.drawCentredString(185, 682, "Adults")
    page.drawCentredString(185, 646, "Children")
    text = page.read()
    assert line_with(text, "40 mg").startswith("Adults")
    assert line_with(text, " 4 mg").startswith("Children")


def test_group_headings_that_are_set_left_reach_over_their_columns(page):
    rows = [
        ["", "Adult", "", "Child"],
        ["Drug", "Start", "Most", "Infant", "Teen"],
        ["Zentrafil", "10 mg", "40 mg", "1 mg", "5 mg"],
        ["Bromavex", "20 mg", "90 mg", "2 mg", "7 mg"],
    ]
    page.put_rows(rows)
    for y in (712, 676, 640):
        page.line(55, y, 520, y)
    assert "Adult Most: 90 mg; Child Infant: 2 mg; Child Teen: 7 mg" in page.read()


def test_merged_cells_do_not_hide_a_column(page):
    page.put_rows([["Drug", "Infant", "Child"], ["Zentrafil", "1 mg", "5 mg"]], xs=(60, 160, 200))
    page.put_rows([["Bromavex", "Not licensed"], ["Quilorin", "Not licensed"]], (60, 165), y=664)
    assert "Drug: Zentrafil; Infant: 1 mg; Child: 5 mg" in page.read()


def test_tables_side_by_side_get_a_warning(page):
    page.put_rows(
        [
            ["Drug", "Dose", "Drug", "Dose"],
            ["Zentrafil", "40 mg", "Quilorin", "7 mg"],
            ["Bromavex", "90 mg", "Dovexin", "2 mg"],
        ]
    )
    page.read()
    assert any(notice.startswith(f"page 1: {UNCLEAR}") for notice in page.notices)


def test_labels_that_are_drawn_first_stay_with_their_text(page):
    page.put_lines(["Adults:", "", "Children:", "", "Infants:"])
    doses = ["500 mg twice daily, raised if needed to", "1 g twice daily"]
    doses += ["10 mg/kg twice daily, raised if needed to", "20 mg/kg", "5 mg/kg"]
    page.put_lines(doses, x=130)
    assert "Children" in line_with(page.read(), "10 mg/kg")


def put_split_table(page, last_row, next_row):
    first_rows = [["Drug", "Dose", "Route"], ["Bromavex", "90 mg", "Oral"], last_row]
    later_rows = [next_row, ["Quilorin", "7 mg", "Oral"], ["Dovexin", "2 mg", "Oral"]]
    for y, rows in [(120, first_rows), (760, later_rows)]:
        page.put_rows(rows, y=y)
        page.grid([55, 175, 275, 360], [y + 13 - 18 * n for n in range(4)])
        page.showPage()


def test_the_rest_of_a_label_on_the_next_page_heads_no_rows(page):
    put_split_table(page, ["Zentrafil", "1 tablet", "Oral"], ["(zentrafil 5 mg)"])
    text = page.read()
    assert "Drug: Zentrafil (zentrafil 5 mg); Dose: 1 tablet" in text
    assert line_with(text, "Quilorin") == "Drug: Quilorin; Dose: 7 mg; Route: Oral"


def test_a_dose_that_a_page_breaks_off_is_whole(page):
    put_split_table(page, ["Zentrafil", "40 mg every", "Oral"], ["", "8 hours"])
    assert "Drug: Zentrafil; Dose: 40 mg every 8 hours; Route: Oral" in page.read()


def test_a_row_that_may_be_split_gets_a_warning(page):
    put_split_table(page, ["Zentrafil", "40 mg", "Oral"], ["Forte", "daily", "Rectal"])
    assert "Drug: Zentrafil; Dose: 40 mg; Route: Oral" in page.read()
    assert any(notice.startswith(f"pages 1-2: {UNCLEAR}") for notice in page.notices)


def test_a_browsers_tags_place_the_cells_beside_an_untagged_empty_one(read_raw):
    # Drawn line by line and with no rules, only the tags show that `Forte` is part of a name.
    marked = [
        (60, 700, "Drug"),
        (160, 700, "Adult"),
        (260, 700, "Child"),
        (60, 687, "Zentrafil"),
        (160, 687, "40 mg"),
        (60, 674, "Forte"),
        (260, 674, "4 mg"),
        (60, 661, "Bromavex"),
        (260, 661, "9 mg"),
    ]
    content = "\n".join(
        f"/P<</MCID {mark}>>BDC BT /H 10 Tf {x} {y} Td ({text})Tj ET EMC"
        for mark, (x, y, text) in enumerate(marked)
    )
    content += "\n/P<</MCID 9>>BDC EMC"
    cell_marks = ["0", "1", "2", "3 5", "4", "6", "7", "8"]
    cell_rows = [7, 7, 7, 8, 8, 8, 9, 9]
    parents = " ".join(f"{number} 0 R" for number in [10, 11, 12, 13, 14, 13, 15, 16, 17, 9])
    objects = [
        f"<</Type/StructTreeRoot/K 6 0 R/ParentTree<</Nums[0[{parents}]]>>>>",
        "<</S/Table/P 5 0 R/K[7 0 R 8 0 R 9 0 R]>>",
        "<</S/TR/P 6 0 R/K[10 0 R 11 0 R 12 0 R]>>",
        "<</S/TR/P 6 0 R/K[13 0 R 14 0 R 15 0 R]>>",
        "<</S/TR/P 6 0 R/Pg 3 0 R/K[9 16 0 R 17 0 R]>>",  # Mark 9 stands for the row's shade.
        *(
            f"<</S/TD/P {row} 0 R/Pg 3 0 R/K[{marks}]>>"
            for row, marks in zip(cell_rows, cell_marks, strict=True)
        ),
    ]
    catalog = "/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R"
    text, _ = read_raw(content, page="/StructParents 0", catalog=catalog, objects=objects)
    assert "Forte; Adult: 40 mg; Child: 4 mg" in text
    assert "Drug: Bromavex; Child: 9 mg" in text


def test_the_last_label_keeps_its_last_line(page):
    rows = [
        ["Drug", "Route", "Dose"],
        ["Bromavex", "Oral", "9 mg"],
        ["Zentrafil/XL", "Oral", "4 mg"],
    ]
    put_centred_rows(page, rows)
    assert "XL; Route: Oral; Dose: 4 mg" in page.read()


def test_the_rest_of_a_cell_alone_on_the_next_page_gets_a_warning(page):
    rows = [["Drug", "Route", "Dose"], ["Bromavex", "Oral", "9 mg"], ["Zentrafil", "Oral", "4 mg"]]
    page.put_rows(rows, y=120)
    page.showPage()
    page.put_lines(["per kilogram"], x=280, y=760)
    page.put_lines(["Each dose is taken with food and a full glass of water, in the morning."])
    page.read()
    assert any(notice.startswith(f"page 1: {UNCLEAR}") for notice in page.notices)


def test_a_tagged_cell_that_goes_on_to_another_page_gets_a_warning(read_raw):
    content = "/P<</MCID 0>>BDC BT /H 10 Tf 60 60 Td (Up to 40)Tj ET EMC"
    objects = [
        "<</Type/StructTreeRoot/K 6 0 R/ParentTree<</Nums[0[8 0 R]]>>>>",
        "<</S/Table/P 5 0 R/K[7 0 R]>>",
        "<</S/TR/P 6 0 R/K[8 0 R]>>",
        "<</S/TD/P 7 0 R/Pg 3 0 R/K[0<</Type/MCR/Pg 9 0 R/MCID 0>>]>>",
        "<</Type/Page>>",
    ]
    catalog = "/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R"
    _, notices = read_raw(content, page="/StructParents 0", catalog=catalog, objects=objects)
    assert notices == [
        "page 1: a page break runs through a row of a table, which may be read as two"
    ]
