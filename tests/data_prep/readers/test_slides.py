import io

import pptx
from pptx.util import Cm


def test_slides_keep_their_tables_exponents_columns_and_notes(read, capsys):
    show = pptx.Presentation()
    slide = show.slides.add_slide(show.slide_layouts[5])
    slide.shapes.title.text = "Zed"
    table = slide.shapes.add_table(2, 2, 0, Cm(4), Cm(20), Cm(3)).table
    for cell, text in zip(table.iter_cells(), ["Group", "Dose", "Adult", "10"], strict=True):
        cell.text = text
    exponent = table.cell(1, 1).text_frame.paragraphs[0].add_run()
    exponent.text = "6"
    exponent.font._element.set("baseline", "30000")
    slide.notes_slide.notes_text_frame.text = "Check the weight."

    slide = show.slides.add_slide(show.slide_layouts[6])
    for text, left, top in [("Zed", 0, 0), ("Yar", 10, 0), ("5 mg", 0, 3), ("9 mg", 10, 3)]:
        slide.shapes.add_textbox(Cm(left), Cm(top), Cm(8), Cm(2)).text_frame.text = text
    show.slides.add_slide(show.slide_layouts[0]).element.set("show", "0")

    file = io.BytesIO()
    show.save(file)
    [document] = read("a.pptx", file.getvalue())
    assert [(source.partition("a.pptx, ")[2], text) for source, text in document.sections()] == [
        ("slide 1", "Zed\nZed — Group: Adult; Dose: 10⁶"),
        ("slide 1, notes", "Check the weight."),
        ("slide 2", "Zed\n5 mg\nYar\n9 mg"),
    ]
    assert "slide 3: a hidden slide" in capsys.readouterr().err


def test_text_boxes_that_are_set_out_as_a_table_are_one(texts):
    show = pptx.Presentation()
    shapes = show.slides.add_slide(show.slide_layouts[6]).shapes
    rows = [["Drug", "Adult", "Child"], ["Zed", "4 mg", ""], ["Yar", "", "1 mg"]]
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells):
            shapes.add_textbox(Cm(5 * column), Cm(2 * row), Cm(4), Cm(1)).text_frame.text = text
    file = io.BytesIO()
    show.save(file)
    assert texts("a.pptx", file.getvalue()) == ["Drug: Zed; Adult: 4 mg\nDrug: Yar; Child: 1 mg"]


def test_a_sign_in_an_underlined_phrase_stays_as_it_is(texts):
    show = pptx.Presentation()
    shapes = show.slides.add_slide(show.slide_layouts[6]).shapes
    run = shapes.add_textbox(0, 0, Cm(9), Cm(1)).text_frame.paragraphs[0].add_run()
    run.text = "Zed + Yar if age > 75"
    run.font.underline = True
    file = io.BytesIO()
    show.save(file)
    assert texts("a.pptx", file.getvalue()) == ["Zed + Yar if age > 75"]
