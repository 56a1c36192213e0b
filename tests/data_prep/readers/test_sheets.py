import datetime
import io

import openpyxl
import pytest
import xlwt
from openpyxl.comments import Comment
from openpyxl.formatting.rule import Rule
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat

from data_prep.readers.formats.sheets.number_formats import shown


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (30, '"<"0', "<30"),
        (60, '\\≥0" mL/min"', "≥60 mL/min"),
        (0.125, "0.0", "0.125"),
        (0.00005, "General", "0.00005"),
        (0.07, "0%", "7%"),
        (7, '0"%"', "7%"),
        (5000, '0," g"', "5 g"),
        (1500, "#,##0", "1500"),
        (0, '0" mg";-0;"none"', "none"),
        (-5, "0;[Red]-0", "-5"),
        (-5, "0;(0)", "(-5)"),
        (1500, '[>=1000]0.0," g";0" mg"', "1.5 g"),
        (500, '[>=1000]0.0," g";0" mg"', "500 mg"),
        (101, '0"-"0"-"0', "1-0-1"),
        (25500, '0\\.0,"万U"', "2.55万U"),
        (200000, '0\\.0,"万U"', "20.0万U"),
        (0.5, "# ?/?", "0.5"),
        (5, 'General" µg"', "5 µg"),
        (datetime.datetime(2030, 1, 2), "m/d", "1/2"),
        (datetime.datetime(2030, 1, 2), 'm"月"d"日"', "1月2日"),
        (datetime.datetime(2030, 1, 2), "mm-dd-yy", "2030-01-02"),
    ],
)
def test_a_number_keeps_what_its_format_adds_and_is_never_rounded(value, number_format, text):
    assert shown(value, number_format).text == text


def test_a_hidden_column_is_left_out_and_named(texts, capsys):
    book = workbook(["Drug", "Old dose", "Dose"], ["Zed", "80 mg", "40 mg"])
    book.active.column_dimensions["B"].hidden = True
    assert texts("a.xlsx", saved(book)) == ["Drug: Zed\nDose: 40 mg"]
    assert "hidden rows or columns" in capsys.readouterr().err


def test_a_merged_cell_that_starts_in_a_hidden_row_still_names_the_drug(texts):
    book = workbook(["Drug", "Dose"], ["Zed", "80 mg"], [None, "40 mg"])
    book.active.merge_cells("A2:A3")
    book.active.row_dimensions[2].hidden = True
    assert texts("a.xlsx", saved(book)) == ["Drug: Zed\nDose: 40 mg"]


def test_a_formula_without_a_result_is_named(texts, capsys):
    assert texts("a.xlsx", saved(workbook(["Drug", "Dose"], ["Zed", "=2*20"]))) == ["Drug: Zed"]
    assert "row 2: a formula has no saved result" in capsys.readouterr().err


def test_a_row_has_its_sheets_name_and_its_comments(read):
    book = workbook(["Drug", "Dose"], ["Zed", "8 mg"])
    book.active.title = "Children"
    book.active["B2"].comment = Comment("Halve under 1 year", "")
    [document] = read("a.xlsx", saved(book))
    assert document.full_text == "Children\nDrug: Zed\nDose: 8 mg (comment: Halve under 1 year)"


def test_an_old_workbook_keeps_its_merges_fonts_and_formats(texts):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for column, name in enumerate(["Drug", "Dose"]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "Zed")
    sheet.write_rich_text(1, 1, ["50 ", ("m", xlwt.easyfont("name Symbol")), ("g", xlwt.Font())])
    sheet.write(2, 1, 30, xlwt.easyxf(num_format_str='"<"0" mg"'))
    assert texts("a.xls", saved(book)) == ["Drug: Zed\nDose: 50 µg", "Drug: Zed\nDose: <30 mg"]


def test_a_unit_that_a_conditional_format_may_change_is_given_both_ways(texts, capsys):
    book = workbook(["Drug", "Dose"], ["Zed", 50])
    book.active["B2"].number_format = '0" mg"'
    style = DifferentialStyle(numFmt=NumberFormat(200, '0" mcg"'))
    book.active.conditional_formatting.add("B2:B9", Rule("expression", dxf=style, formula=["1"]))
    assert texts("a.xlsx", saved(book)) == [
        "Drug: Zed\nDose: 50 mg (or 50 mcg: a conditional format decides)"
    ]
    assert "row 2: a conditional format" in capsys.readouterr().err
