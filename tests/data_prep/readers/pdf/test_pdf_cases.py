"""The PDFs in ../shared/cases, each of which an earlier reader misread."""

from functools import cache

import pypdfium2
import pytest

from tests.support.commands import SHARED
from tests.support.pdfs import line_with, read_with_notices

CASES = SHARED / "cases"
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")

# For each file, the facts that must stand in one line.
LINES = {
    "symbol_micro": [["0.5 µg/kg/min"], ["≥ 180 µmol/L"], ["β-blocker"], ["20 mg"]],
    "symbol_private_use": [["75 µg"], ["≥ 30"]],
    "superscript": [["10⁹/L"], ["10⁶ units"], ["m²"], ["4¹²"]],
    "table_empty_cells": [["Veltrazine", "Newborn: 2 mg"], ["Orlimax", "Child: 15 mg"]],
    "table_three_rules": [["安索林", "新生儿: 1 mg"], ["贝洛汀", "儿童: 12 mg"]],
    "table_merged_drug": [
        *([f": {dose} mg", "Veltrazine"] for dose in (40, 20, 10)),
        *([f": {dose} mg", "Orlimax"] for dose in (900, 600, 300)),
    ],
    "two_columns": [["dose is 5 mg"], ["begin at 250 mg"]],
    "running_header": [["dose is 25 mg"], ["at most 2"], ["Formulary"]],
    "struck_dose": [["~~20~~ 10 mg"]],
    "hyphenation": [["kestrafenamide", "hypokalaemia", "anti-TNF"]],
    "watermark": [["for 7 days"]],
    "kangxi": [["小儿高血压"]],
}
SCANNED_LINES = {
    "scan_with_stamp": [["12.5 mg every 8 hours"]],
    "table_as_picture": [["under 20 kg", "35 mg"]],
    "no_unicode_map": [["每日 5 mg"]],
    "scan": [["2.5 mg"], ["50 μg"]],
}


def assert_lines(text, lines):
    for first, *others in lines:
        line = line_with(text, first)
        assert all(fact in line for fact in others), line


def read_pages(folder, name, *numbers):
    excerpt = pypdfium2.PdfDocument.new()
    excerpt.import_pages(pypdfium2.PdfDocument(CASES / "real" / name), [n - 1 for n in numbers])
    excerpt.save(folder / name)
    return read_with_notices(folder / name)


@cache
def real_pages(name):
    document, _ = read_with_notices(CASES / "real" / name)
    return {source.rpartition(", ")[2]: text for source, text in document.sections()}


@pytest.mark.parametrize("name", LINES)
def test_a_small_case_is_read_right(name):
    document, _ = read_with_notices(CASES / "files" / f"pdf_{name}.pdf")
    assert_lines(document.text, LINES[name])


@pytest.mark.parametrize("name", SCANNED_LINES)
def test_a_scanned_case_is_read_by_ocr(name, with_ocr):
    document, _ = read_with_notices(CASES / "files" / f"pdf_{name}.pdf")
    read_by_ocr = [text for source, text in document.sections() if source.endswith("(OCR)")]
    assert_lines("\n".join(read_by_ocr), SCANNED_LINES[name])


@pytest.mark.parametrize("name", ["scan_with_stamp", "table_as_picture"])
def test_without_ocr_a_scanned_case_names_its_page(name, without_ocr):
    _, [notice] = read_with_notices(CASES / "files" / f"pdf_{name}.pdf")
    assert notice.startswith("page 1: ") and ".[ocr]" in notice


def test_the_hypertension_guideline_keeps_its_micrograms_and_tables(without_ocr):
    pages = real_pages("zh_hypertension_guideline_2010.pdf")
    assert pages["page 34"].count("µg/kg") == 5
    assert_lines(pages["page 34"], [["硝普钠", "剂量: 0.25-10µg/kg/min", "起效: 立即"]])
    assert_lines(pages["page 33"], [["比索洛尔", "每天剂量", "2.5-10"], ["支气管痉挛，心功能抑制"]])
    assert_lines(pages["page 32"], [["尼群地平", "每天剂量", "20-60", "分服次数: 2-3"]])
    assert line_with(pages["page 33"], "螺内酯").count("血钾增高") == 1
    assert "β阻滞剂" in pages["page 33"]
    assert "115-133µmol/L" in pages["page 22"]
    assert "≥30mg/g" in pages["page 22"]
    assert "SBP≥180" in pages["page 21"]


def test_the_arboviral_guideline_names_the_columns_of_its_doses(without_ocr):
    pages = real_pages("who_arboviral_2025.pdf")
    assert_lines(pages["page 97"], [["41 kg or greater", "Loading dose: 150 mg/kg in 200 ml"]])
    assert_lines(pages["page 49"], [["500–1000", "Adults", "Single dose", "4000"]])


def test_the_pictures_of_the_primary_care_guideline_are_named(tmp_path, without_ocr):
    _, [notice] = read_pages(tmp_path, "zh_hypertension_primary_care.pdf", 7, 9, 10)
    assert notice.startswith("pages 1-3: a picture")


@pytest.mark.heavy
def test_the_pictures_of_the_primary_care_guideline_are_read(tmp_path, with_ocr):
    document, _ = read_pages(tmp_path, "zh_hypertension_primary_care.pdf", 7)
    assert_lines(document.text, [["左心室肥厚", "CCB: +"], ["SBP≥160"]])
