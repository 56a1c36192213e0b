"""Scans, pictures and garbled fonts, with the ocr extra and without it."""

import io

import pypdfium2
import pytest
from reportlab.lib.utils import ImageReader

from data_prep.readers.document import Unreadable
from data_prep.readers.formats.pdf.picture_reading import (
    UnreadablePicture,
    picture_blocks,
    picture_document,
)
from data_prep.readers.layout.inline import render
from tests.support.pdfs import Drawing, line_with, read_with_notices

INSTALL = "'.[ocr]'"
UNMAPPED_FONT = (
    "/Subtype/Type0/BaseFont/Lost/Encoding/Identity-H/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType2/BaseFont/Lost"
    "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]"
)


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    """A ruled dose table, 280 by 80 points."""
    drawing = Drawing(tmp_path_factory.mktemp("picture"), pagesize=(280, 80))
    rows = [["Drug", "Adult", "Child"], ["Zentrafil", "", "4 mg"], ["Bromavex", "90 mg", ""]]
    drawing.put_rows(rows, xs=(20, 110, 190), y=54)
    drawing.grid([15, 105, 185, 265], [67, 49, 31, 13])
    drawing.save()
    return pypdfium2.PdfDocument(drawing.path)[0].render(scale=2.5).to_pil()


def test_a_pasted_table_keeps_its_columns_and_is_cited_as_ocr(page, picture, with_ocr):
    page.put(60, 700, "The doses follow.")
    page.drawImage(ImageReader(picture), 60, 600, 280, 80)
    page.read()
    sections = dict(page.document.sections())
    assert sections[f"{page.path}, page 1"] == "The doses follow."
    assert "Drug:Zentrafil;Child:4mg" in sections[f"{page.path}, page 1 (OCR)"].replace(" ", "")
    assert page.notices[0].startswith("page 1: text was read by OCR")


@pytest.mark.parametrize("degrees", [2, 90, 180])
def test_a_picture_file_is_read_askew_or_turned(tmp_path, picture, with_ocr, degrees):
    path = tmp_path / "scan.png"
    picture.rotate(degrees, expand=True, fillcolor="white", resample=3).save(path)
    document, _ = read_with_notices(path, picture_document)
    assert line_with(document.text, "Zentrafil").replace(" ", "") == "Drug:Zentrafil;Child:4mg"


def test_the_blocks_of_a_picture_take_the_callers_place(picture, with_ocr):
    data = io.BytesIO()
    picture.save(data, "JPEG")
    [table] = picture_blocks(data.getvalue(), "slide 2 (OCR)")
    assert table.place == "slide 2 (OCR)"
    assert "90 mg" in [render(cell.text) for cell in table.cells]
    with pytest.raises(UnreadablePicture):
        picture_blocks(data.getvalue()[:900], "slide 2 (OCR)")


def test_without_ocr_each_page_with_a_picture_is_named_but_not_for_a_logo(
    page, picture, without_ocr
):
    for width in (280, 280, 40, 280):
        page.put(60, 700, "The doses follow.")
        page.drawImage(ImageReader(picture), 60, 600, width, width / 3.5)
        page.showPage()
    page.read()
    [notice] = page.notices
    assert notice.startswith("pages 1-2, 4: a picture")
    assert INSTALL in notice


def test_without_ocr_a_file_of_scans_is_refused(page, picture, without_ocr):
    page.drawImage(ImageReader(picture), 0, 0, 595, 842)
    with pytest.raises(Unreadable, match=r"scanned PDF.*\[ocr\]"):
        page.read()


def test_a_scans_own_text_layer_is_cited_as_ocr(page, picture, without_ocr):
    page.drawImage(ImageReader(picture), 0, 0, 595, 842)
    layer = page.beginText(60, 700)
    layer.setTextRenderMode(3)
    layer.textLine("Give 5 mg.")
    page.drawText(layer)
    assert page.read() == "Give 5 mg."
    assert page.document.parts == (("page 1 (OCR)", 0),)


def test_without_ocr_garbled_text_is_not_passed_on(read_raw, without_ocr):
    garbled = "".join(f"{code:04x}" for code in range(40, 60))
    content = f"BT /H 10 Tf 60 700 Td (Doses) Tj /F 10 Tf 0 -20 Td <{garbled}> Tj ET"
    text, [notice] = read_raw(content, font=UNMAPPED_FONT)
    assert text == "Doses"
    assert notice.startswith("page 1: text in a font with no Unicode map")


def test_without_ocr_a_font_whose_encoding_is_false_is_not_passed_on(read_raw, without_ocr):
    scrambled = '!"#$%&\'*+#,$-./0!1#2%&3"4$5#6!7%8&9'
    content = f"BT /H 10 Tf 60 700 Td (Doses) Tj /F 10 Tf 0 -20 Td ({scrambled}) Tj ET"
    text, [notice] = read_raw(content, font="/Subtype/Type1/BaseFont/Times-Roman")
    assert text == "Doses"
    assert "garbled" in notice


def test_without_ocr_text_in_outlines_is_reported(read_raw, without_ocr):
    curves = "2 5 4 5 6 0 c 5 9 1 9 0 8 c 1 6 2 4 3 2 c 2 1 1 1 0 0 c f"
    letters = "".join(f"q 1 0 0 1 {60 + 8 * n} 600 cm 0 0 m {curves} Q " for n in range(60))
    _, [notice] = read_raw(f"BT /H 10 Tf 60 700 Td (Doses) Tj ET {letters}")
    assert notice.startswith("page 1: a drawing that may be text")
