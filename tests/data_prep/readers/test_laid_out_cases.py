"""The Word, Excel, CSV and HTML files of ../shared/cases."""

import pytest

from data_prep.readers.reading import read_documents
from tests.support.commands import SHARED

CASES = SHARED / "cases"
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")

# Each file has one row or section with all of these in it, and has the last nowhere.
EXPECTED = [
    ("files/xlsx_two_tables.xlsx", ["Adult dose (mg): 900"], "Child dose (mg): 900"),
    ("files/csv_two_tables.csv", ["Adult dose (mg): 900"], "Child dose (mg): 900"),
    ("files/xlsx_rich_text.xlsx", ["50 µg", "10⁹/L"], "2010"),
    ("files/xlsx_number_formats.xlsx", ["<30", "1-2"], "60 ≥"),
    ("files/xlsx_merged_drug.xlsx", ["Orlimax", "Child", "150 mg"], "column"),
    ("files/xlsx_band_rows.xlsx", ["Orlimax", "Adult", "900 mg"], "Group: Orlimax"),
    ("files/xlsx_title_holds_drug.xlsx", ["Veltrazine", "micrograms", "Most: 40"], "column"),
    ("files/xlsx_two_header_rows.xlsx", ["药品: 安索林", "儿童 每日上限: 8 mg"], "column"),
    ("files/csv_units_row.csv", ["250 micrograms", "2 mg"], "start: micrograms"),
    ("files/xlsx_label_value.xlsx", ["Drug: Veltrazine", "Adult dose: 40 mg"], "Drug: Adult"),
    ("files/xlsx_hidden.xlsx", ["40 mg"], "80"),
    ("files/docx_second_header.docx", ["Child dose: 8 mg"], "Adult dose: 8 mg"),
    ("files/docx_footnote.docx", ["§ Veltrazine", "give 10 mg"], "↑"),
    ("files/docx_hidden_text.docx", [" 5 mg"], "25"),
    ("files/docx_simple_field.docx", ["is 750 mg"], "DOCPROPERTY"),
    ("files/docx_raised_text.docx", ["10⁹/L", "10⁶ units"], "109"),
    ("files/docx_grid_before.docx", ["Adult: 20 mg; Child: 4 mg"], "Drug: 20"),
    ("files/docx_two_header_rows.docx", ["Adult Daily limit: 40 mg"], "Adult: "),
    ("files/docx_form_table.docx", ["安索林", "成人剂量: 30 mg", "儿童剂量: 6 mg"], "片剂:"),
    ("files/docx_numbering.docx", ["Week 3: 40 mg", "Week 5: 10 mg"], "1. "),
    ("files/docx_checkboxes.docx", ["☐ veltrazine ☑ orlimax ☐ none"], "☒"),
    ("files/docx_embedded_html.docx", ["dunoxil 25 mg"], "<"),
    ("files/html_word_export.html", ["50 µg", "10⁹/L", " 5 mg"], "25"),
    ("files/type_doses.xls", ["Veltrazine", "5 mg"], "column"),
    ("files/type_slides.pptx", ["Veltrazine", "5 mg"], "column"),
    ("real/docx_checkboxes.docx", ["☑ Orange juice", "☐ Tea"], "☒"),
    ("real/docx_list_resumed_numbering.docx", ["3. Third"], "1. Third"),
    ("real/unit_test_headers_numbered.docx", ["§ 1.2. Section 1.2"], "§ Section"),
    ("real/xlsx_01.xlsx", ["Sheet2, row 9", "col-3: 12"], "column"),
    ("real/xlsx_07_gap_tolerance_.xlsx", ["Rated system voltage", "130"], "voltage: "),
]


@pytest.mark.parametrize(("name", "together", "wrong"), EXPECTED)
def test_the_facts_stay_together(name, together, wrong):
    sections = [each for document in read_documents(CASES / name) for each in document.sections()]
    assert any(all(fact in source + text for fact in together) for source, text in sections)
    assert not any(wrong in text for _, text in sections)
