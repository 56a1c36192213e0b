"""What single characters show: fonts, shifts, spaces, strikes and hidden text."""

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from data_prep.readers.document import Unreadable
from data_prep.readers.formats.pdf.content import page as page_content
from tests.support.pdfs import Drawing

SYMBOL_STAND_IN = "/Subtype/TrueType/BaseFont/Symbol/FontDescriptor<</Flags 6/FontName/Symbol>>"


@pytest.mark.parametrize("font", [SYMBOL_STAND_IN, "/Subtype/Type1/BaseFont/DAAAAA+OpenSymbol"])
def test_the_m_of_the_symbol_font_is_micro(read_raw, font):
    content = "BT /H 10 Tf 60 700 Td (Give 5 ) Tj /F 10 Tf (m) Tj /H 10 Tf (g, not 5 mg) Tj ET"
    text, _ = read_raw(content, font=font)
    assert text == "Give 5 µg, not 5 mg"


def test_a_sign_that_the_stand_in_font_lacks_is_kept(read_raw):
    font = "/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/uni2A7E]>>"
    content = (
        r"BT /H 10 Tf 60 700 Td (Age) Tj /F 10 Tf 20 0 Td (\001) Tj /H 10 Tf 7 0 Td (65) Tj ET"
    )
    text, _ = read_raw(content, font=font + "/FirstChar 1/LastChar 1/Widths[600]")
    assert text.replace(" ", "") == "Age⩾65"


def test_a_units_m_in_an_unknown_font_of_its_own_is_doubted(read_raw):
    content = "BT /H 10 Tf 60 700 Td (Give 5 ) Tj /F 10 Tf (m) Tj /H 10 Tf (g daily) Tj ET"
    _, [notice] = read_raw(content, font="/Subtype/Type1/BaseFont/AdvP4C4E51")
    assert notice.startswith("page 1: the m of a unit")


@pytest.mark.parametrize(("size", "rise"), [(6.5, 3.5), (8, 5), (10, 4)])
def test_an_exponent_is_raised_even_if_it_is_drawn_last(page, size, rise):
    end = page.put(60, 700, "Stop below 1.5 x 10")
    page.put(end + 0.56 * size, 700, "/L at once.")
    page.put(60, 687, "Then count again.")
    page.put(end, 700 + rise, "9", size=size)
    assert "1.5 x 10⁹/L at once." in page.read()


def test_a_lowered_digit_stays_in_its_word(page):
    end = page.put(60, 700, "Vitamin B")
    end = page.put(end, 698, "12", size=7)
    page.put(end, 700, " 1 mg")
    assert page.read() == "Vitamin B12 1 mg"


def test_a_loose_decimal_is_whole_and_close_numbers_are_apart(read_raw):
    text, _ = read_raw("BT /H 10 Tf 60 700 Td [(3) -300 (.9 mmol/L on day 2) -260 (50 mg)] TJ ET")
    assert text == "3.9 mmol/L on day 2 50 mg"


def test_letter_spacing_makes_no_spaces(read_raw):
    text, _ = read_raw("BT /H 10 Tf 2.5 Tc 60 700 Td (Give 125 mg) Tj ET")
    assert text == "Give 125 mg"


def test_digits_that_overlap_in_a_chinese_font_keep_their_gaps(read_raw):
    font = (
        "/Subtype/Type0/BaseFont/SimSun/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType2/BaseFont/SimSun/DW 1000"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]"
    )
    content = "BT /F 10 Tf -5 Tc 60 700 Td <00310034> Tj 15 0 Td <00320035> Tj ET"
    assert read_raw(content, font=font)[0] == "14 25"


def test_text_that_is_drawn_twice_for_bold_is_read_once(page):
    for shift in (0, 0.4):
        for number, word in enumerate(["Give", "11", "mg", "on", "the", "first", "day"]):
            page.put(60 + shift + [0, 24, 38, 55, 69, 86, 106][number], 700, word)
    assert page.read() == "Give 11 mg on the first day"


def test_a_line_through_part_of_a_number_strikes_only_that_part(page):
    start = page.put(60, 700, "Give ")
    page.put(start, 700, "2010 mg")
    page.line(start, 703, start + 11.1, 703)
    assert page.read() == "Give ~~20~~10 mg"


def test_an_underline_strikes_nothing_but_makes_a_sign_of_greater_than(page):
    start = page.put(60, 700, "If ")
    end = page.put(start, 700, ">")
    page.line(start, 699, end, 699)
    start = page.put(end, 700, " 30, give ")
    page.line(start, 699, page.put(start, 700, "5 mg"), 699)
    assert page.read() == "If ≥ 30, give 5 mg"


def test_an_underlined_full_width_sign_is_read_like_the_narrow_one(page):
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    start = page.put(60, 700, "年龄", font="STSong-Light")
    end = page.put(start, 700, "＞", font="STSong-Light")
    page.line(start, 699, end, 699)
    page.put(end, 700, "75岁", font="STSong-Light")
    assert page.read() == "年龄≥75岁"


def test_a_strike_out_annotation_strikes(read_raw):
    mark = "/Annots[<</Subtype/StrikeOut/Rect[83 697 94.5 709]>>]"
    text, _ = read_raw("BT /H 10 Tf 60 700 Td (Give 20 10 mg) Tj ET", page=mark)
    assert text == "Give ~~20~~ 10 mg"


@pytest.mark.parametrize(
    "old_dose",
    [
        "BT 3 Tr 84 700 Td (80) Tj 0 Tr ET",
        "1 g BT 84 700 Td (80) Tj ET 0 g",
        "BT 84 700 Td (80) Tj ET 1 g 83 696 13 14 re f 0 g",
        "BT 900 700 Td (80) Tj ET",
    ],
    ids=["invisible", "white", "painted over", "off the page"],
)
def test_text_that_does_not_show_is_left_out_with_a_notice(read_raw, old_dose):
    content = f"BT /H 10 Tf 60 700 Td (Give) Tj ET {old_dose} BT 85 700 Td (5 mg) Tj ET"
    assert read_raw(content) == ("Give 5 mg", ["page 1: hidden text was left out"])


def test_white_text_on_a_dark_ground_is_read(read_raw):
    content = "50 690 200 30 re f 1 g BT /H 10 Tf 60 700 Td (Give 5 mg) Tj ET"
    assert read_raw(content) == ("Give 5 mg", [])


def test_a_watermark_is_left_out_and_named(page):
    page.put(60, 700, "Give 5 mg.")
    page.rotate(40)
    page.put(400, 400, "WITHDRAWN", size=50)
    assert page.read() == "Give 5 mg."
    assert page.notices == ['page 1: a watermark was left out ("WITHDRAWN")']


def test_text_and_rules_in_a_form_xobject_are_placed(page):
    page.beginForm("dose")
    page.put(0, 0, "20 10 mg", size=5)
    page.line(0, 1.5, 5.6, 1.5)
    page.endForm()
    page.translate(page.put(60, 700, "Give "), 700)
    page.scale(2, 2)
    page.doForm("dose")
    assert page.read() == "Give ~~20~~ 10 mg"


def test_filled_fields_are_read_in_their_place(page):
    page.put(60, 700, "Dose:")
    page.acroForm.textfield(name="dose", value="12.5", x=88, y=695, width=26, height=16)
    page.put(116, 700, "mg")
    for y, drug, is_ticked in [(670, "orlimax", True), (650, "dunoxil", False)]:
        page.acroForm.checkbox(name=drug, checked=is_ticked, x=60, y=y - 2, size=10)
        page.put(73, y, drug)
    assert page.read().split("\n") == ["Dose: 12.5 mg", "☑ orlimax", "☐ dunoxil"]


def test_a_typed_note_is_read_and_a_comment_is_reported(read_raw):
    notes = (
        "/Annots[<</Subtype/FreeText/Rect[88 696 160 711]/Contents(5 mg)>>"
        "<</Subtype/Text/Rect[9 9 20 20]/Contents(Too low?)>>]"
    )
    text, [notice] = read_raw("BT /H 10 Tf 60 700 Td (Dose:) Tj ET", page=notes)
    assert text == "Dose: 5 mg"
    assert notice.startswith("page 1: a comment")


def test_a_password_is_refused_and_a_ban_on_copying_is_not(tmp_path):
    locked = Drawing(tmp_path, encrypt="secret")
    locked.put(60, 700, "Give 5 mg.")
    with pytest.raises(Unreadable, match="password-protected"):
        locked.read()
    restricted = Drawing(tmp_path, encrypt=StandardEncryption("", "owner", canCopy=0))
    restricted.put(60, 700, "Give 5 mg.")
    assert restricted.read() == "Give 5 mg."


def test_a_page_past_the_limit_is_named(page, monkeypatch):
    monkeypatch.setattr(page_content, "MAX_PAGE_OBJECTS", 20)
    page.put(60, 700, "Give 5 mg.")
    page.showPage()
    page.put(60, 700, "This page has more than twenty characters.")
    assert page.read() == "Give 5 mg."
    assert page.notices[0].startswith("page 2: the page has over")


def test_a_space_is_kept_where_digits_of_full_width_overlap(read_raw):
    widths = " ".join(["1000"] * 95)
    font = f"/Subtype/Type1/BaseFont/Song/FirstChar 32/LastChar 126/Widths[{widths}]"
    shown = "(2)500(0)500(m)500(g)0(2)500(/)500(d)"
    text, _ = read_raw(f"BT /F 10 Tf 60 700 Td [{shown}]TJ ET", font=font)
    assert text == "20mg 2/d"
