"""Boxes, margins and turned headings, which must not get between a dose and its drug."""

import pytest

from tests.support.pdfs import line_with

UNCLEAR = "it is unclear which rows or columns"
NARROW = [
    "The usual dose of Zentrafil for an adult is 40",
    "mg twice daily. If there is no response, then",
    "it may be raised to a daily maximum of 160",
    "mg. Patients over eighty years clear the drug",
]
WIDE = "slowly, and should be started on 20 mg twice daily with a review of the kidneys in a week."
BOX = ["Children should be given Bromavex", "at a dose of 2 mg/kg once daily, up", "to 30 mg."]
MANUSCRIPT = [
    "Adults with confirmed fever were randomly assigned to receive Zentrafil 25",
    "mg once daily or placebo for twelve weeks. In those who did not respond by",
    "the fourth week, the investigator could raise the dose to a maximum of 150",
    "mg. Children weighing less than forty kilograms were instead treated with 2",
    "mg/kg in two divided doses.",
]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("outline", ["shade", "frame", "round", "none"])
def test_a_box_is_read_apart_from_the_prose_round_it(page, outline, side):
    box_x, prose_x = (60, 245) if side == "left" else (280, 60)
    page.setFillGray(0.9)
    if outline == "round":
        page.roundRect(box_x, 660, 175, 50, 6)
    elif outline != "none":
        page.rect(box_x, 660, 175, 50, stroke=outline == "frame", fill=outline == "shade")
    page.setFillGray(0)
    page.put_lines(BOX, x=box_x + 5)
    page.put_lines(NARROW, x=prose_x)
    page.put(60, 648, WIDE)
    assert sorted(page.read().split("\n")) == [" ".join(BOX), " ".join([*NARROW, WIDE])]


def test_a_table_is_read_apart_from_the_prose_round_it(page):
    page.grid([285, 365, 445], [712, 694, 676, 658])
    page.put_rows([["Drug", "Dose"], ["Bromavex", "2 mg"], ["Corvalin", "3 mg"]], xs=(290, 370))
    page.put_lines(NARROW)
    page.put(60, 648, WIDE)
    assert page.read().split("\n") == [
        " ".join([*NARROW, WIDE]),
        "Drug: Bromavex; Dose: 2 mg",
        "Drug: Corvalin; Dose: 3 mg",
    ]


@pytest.mark.parametrize("x", [30, 440])
def test_line_numbers_do_not_part_a_dose_from_its_unit(page, x):
    page.put_lines([str(number) for number in range(98, 103)], x=x)
    page.put_lines(MANUSCRIPT)
    assert page.read() == " ".join(MANUSCRIPT)
    assert page.notices == ["page 1: line numbers in the margin were left out"]


def test_days_that_count_up_are_not_line_numbers(page):
    advice = "give {}0 mg with a full glass of water. Check the pulse after an hour"
    page.put_rows([[str(day), advice.format(day)] for day in range(1, 6)], y=682)
    page.put_rows([["Day", "Advice"]], font="Helvetica-Bold")
    assert "Day: 3" in line_with(page.read(), "30 mg")


@pytest.mark.parametrize("date", ["12/29/26, 2:05 PM", "2026/12/29 14:05"])
def test_a_table_runs_on_past_a_browsers_header_and_footer(page, date):
    header = ["Drug", "Weight", "Dose"]
    parts = [
        (90, [header, ["Zentrafil", "5 kg", "10 mg"], ["", "10 kg", "20 mg"]]),
        (808, [header, ["", "15 kg", "30 mg"], ["Bromavex", "5 kg", "7 mg"]]),
    ]
    page.put(60, 115, "Doses by weight", font="Helvetica-Bold", size=14)
    for number, (y, rows) in enumerate(parts, 1):
        page.put(25, 820, date, size=8)
        page.put_rows(rows, y=y)
        page.put_rows([["file:///doses.html", f"{number}/2"]], xs=(25, 550), y=18, size=8)
        page.showPage()
    text = page.read()
    assert (
        line_with(text, "30 mg") == "Doses by weight — Drug: Zentrafil; Weight: 15 kg; Dose: 30 mg"
    )
    assert text.count(date) == 1


def test_turned_headings_head_a_table_that_has_no_rules(page):
    page.put(60, 720, "Drug")
    page.put_rows([["Zentrafil", "", "4 mg", "9 mg"], ["Bromavex", "1 mg", "2 mg", "3 mg"]])
    page.rotate(90)
    for x, heading in [(195, "Preterm neonate"), (295, "Child"), (395, "Adult")]:
        page.put(718, -x, heading)
    assert page.read().split("\n") == [
        "Drug: Zentrafil; Child: 4 mg; Adult: 9 mg",
        "Drug: Bromavex; Preterm neonate: 1 mg; Child: 2 mg; Adult: 3 mg",
    ]


def read_tagged(read_raw, rows, drawing=""):
    """Each cell is where its text is set and the text, or None if it has none on the page."""
    content = [drawing]
    row_objects = []
    cell_objects = []
    parents = []
    for number, row in enumerate(rows):
        children = []
        for cell in row:
            children.append(f"{7 + len(rows) + len(cell_objects)} 0 R")
            mark = len(parents) if cell else ""
            cell_objects.append(f"<</S/TD/P {7 + number} 0 R/Pg 3 0 R/K[{mark}]>>")
            if cell:
                parents.append(children[-1])
                content.append(f"/P<</MCID {mark}>>BDC BT /H 10 Tf {cell[0]} ({cell[1]})Tj ET EMC")
        row_objects.append(f"<</S/TR/P 6 0 R/K[{' '.join(children)}]>>")
    row_references = " ".join(f"{7 + number} 0 R" for number in range(len(rows)))
    objects = [
        f"<</Type/StructTreeRoot/K 6 0 R/ParentTree<</Nums[0[{' '.join(parents)}]]>>>>",
        f"<</S/Table/P 5 0 R/K[{row_references}]>>",
        *row_objects,
        *cell_objects,
    ]
    catalog = "/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R"
    return read_raw("\n".join(content), page="/StructParents 0", catalog=catalog, objects=objects)


def test_one_turned_heading_keeps_its_tagged_cell(read_raw):
    rows = [
        [("60 720 Td", "Drug"), ("0 1 -1 0 175 718 Tm", "Frail elderly")],
        [("60 700 Td", "Zentrafil"), ("160 700 Td", "4 mg")],
        [("60 680 Td", "Bromavex"), ("160 680 Td", "9 mg")],
    ]
    text, _ = read_tagged(read_raw, rows)
    assert "Drug: Bromavex; Frail elderly: 9 mg" in text


@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_value_enters_a_row_with_its_own_label_only_by_a_drawn_merge(read_raw, is_drawn):
    rows = [
        [("60 720 Td", "Drug"), ("160 720 Td", "Dose"), ("260 720 Td", "Route")],
        [("60 700 Td", "Zentrafil"), ("160 700 Td", "4 mg"), ("260 700 Td", "Oral")],
        [("60 680 Td", "Bromavex"), ("260 680 Td", "Rectal"), None],
    ]
    rules = "55 694 m 150 694 l S 250 694 m 320 694 l S" if is_drawn else ""
    text, notices = read_tagged(read_raw, rows, rules)
    assert ("4 mg" in line_with(text, "Bromavex")) == is_drawn
    assert any(UNCLEAR in notice for notice in notices) != is_drawn


def test_an_exponent_that_wraps_stays_with_its_unit(page):
    page.put(60, 700, "The dose is lowered for every adult whose index is over 28 kg/m")
    page.put(page.put(60, 691, "2", size=6), 687, " at the first visit.")
    assert "28 kg/m² at" in page.read()


def test_a_medical_compound_keeps_its_hyphen(page):
    page.put_lines(["The infusion is given three days after the live-", "attenuated vaccine."])
    assert "live-attenuated" in page.read()


def test_boxes_of_a_flow_chart_that_are_read_as_a_table_get_a_warning(page):
    for x in (55, 175, 275):
        page.rect(x, 655, 90, 60)
    page.put_rows([["Mild", "Severe", "Shock"], ["Oral", "4 mg", "9 mg"], ["Home", "1 d", "2 d"]])
    page.read()
    assert any(UNCLEAR in notice for notice in page.notices)


def column_of(drug):
    return [line.replace("Zentrafil", drug) for line in NARROW], [
        f"slowly, so that {drug} should be started at",
        "half the dose, with a review of the kidneys in",
        "the first week and in each month after that.",
    ]


def test_columns_start_afresh_under_a_narrow_heading(page):
    for y, drug in [(700, "Zentrafil"), (600, "Bromavex")]:
        left, right = column_of(drug)
        page.put(60, y + 22, drug, font="Helvetica-Bold")
        page.put_lines(left, y=y)
        page.put_lines(right, x=300, y=y)
    text = page.read()
    for drug in ("Zentrafil", "Bromavex"):
        assert f"clear the drug slowly, so that {drug}" in line_with(text, f"dose of {drug}")


def test_a_sentence_runs_on_past_the_footnote_of_its_column(page):
    left, right = column_of("Zentrafil")
    page.put_lines(left)
    page.put(60, 630, "* Bromavex is given instead in pregnancy.", size=7)
    page.put_lines(right, x=300)
    assert " ".join(left + right) in page.read()


def test_a_footer_is_not_the_title_of_the_next_pages_table(page):
    for rows in (
        [["Take it with food."]],
        [["Drug", "Dose"], ["Bromavex", "9 mg"], ["Corvalin", "3 mg"]],
    ):
        page.put_rows(rows)
        page.put(60, 30, "Zentrafil leaflet", size=8)
        page.showPage()
    assert line_with(page.read(), "9 mg") == "Drug: Bromavex; Dose: 9 mg"


def test_a_box_of_one_line_stays_out_of_the_sentence_beside_it(page):
    page.rect(280, 656, 110, 16)
    page.put(285, 661, "Bromavex: 2 mg/kg")
    page.put_lines([NARROW[3], WIDE], y=661)
    assert page.read().split("\n") == [f"{NARROW[3]} {WIDE}", "Bromavex: 2 mg/kg"]


def test_each_card_of_a_slide_keeps_its_own_title(page):
    expected = []
    for number, drug in enumerate(["Zentrafil", "Bromavex", "Corvalin", "Dexorin"]):
        x = 60 + 170 * (number % 2)
        y = 700 - 60 * (number // 2)
        doses = [f"Adult {number + 5} mg", f"Child {number + 1} mg"]
        page.roundRect(x - 5, y - 34, 150, 48, 5)
        page.put(x, y, drug, font="Helvetica-Bold")
        page.put_lines(doses, x=x, y=y - 13)
        expected += [drug, *doses]
    assert page.read().split() == " ".join(expected).split()


def test_a_drop_capital_does_not_mix_the_lines_beside_it(page):
    page.put(60, 674, "T", size=44)
    page.put_lines([NARROW[0][1:], *NARROW[1:3]], x=88)
    page.put(60, 661, NARROW[3])
    assert page.read() == " ".join(NARROW)


def test_a_table_keeps_its_header_in_the_next_column(page):
    page.put_lines(NARROW)
    page.grid([55, 155, 255], [642, 624, 606, 588])
    page.put_rows([["Drug", "Child"], ["Bromavex", "2 mg"], ["Corvalin", "3 mg"]], (60, 160), y=630)
    page.grid([305, 405, 505], [712, 694, 676, 658, 640, 622, 604])
    page.put_rows(
        [[f"Dexorin {form}", f"{n} mg"] for n, form in enumerate("ABCDEF", 4)], (310, 410)
    )
    assert "Drug: Dexorin C; Child: 6 mg" in page.read()


def test_columns_that_are_drawn_as_cards_stay_a_table(page):
    for x in (55, 175, 275):
        page.roundRect(x, 655, 90, 60, 5)
    page.put_rows([["Drug", "Adult", "Child"]], font="Helvetica-Bold")
    page.put_rows([["Zentrafil", "8 mg", "4 mg"], ["Bromavex", "6 mg", "2 mg"]], y=682)
    assert "Drug: Bromavex; Adult: 6 mg; Child: 2 mg" in page.read()


def test_a_box_of_one_line_in_the_margin_stays_out_of_the_prose(page):
    page.rect(280, 682, 110, 16)
    page.put(285, 687, "Bromavex: 2 mg/kg")
    page.put_lines([NARROW[0], NARROW[1].removesuffix(" then"), *NARROW[2:]])
    assert line_with(page.read(), "Bromavex") == "Bromavex: 2 mg/kg"
