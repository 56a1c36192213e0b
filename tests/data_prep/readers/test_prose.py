import io
import json

import docx
import pypdfium2
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from data_prep.readers.document import Unreadable


def sections(document):
    return [(source.rpartition("/")[2], text) for source, text in document.sections()]


def test_markdown_loses_its_markup_but_no_dose(read):
    [document] = read(
        "a.md",
        '---\ntitle: "Kidneys"\n---\n![gone](x.jpg){: #f}\nLead.\n\n## Doses {: #d}\n\n'
        '<div markdown="1">\n**Stop** if <60 mL/min, 2*3*4 cm or 10<sup>9</sup>/L.\n</div>\n\n'
        "3. Third\n4. Fourth\n\n| Drug | Dose |\n|---|---|\n| A | 5 mg |\n",
    )
    body = "Doses\nStop if <60 mL/min, 2*3*4 cm or 10⁹/L.\n3. Third\n4. Fourth\nDrug: A; Dose: 5 mg"
    assert (document.title, sections(document)) == (
        "Kidneys",
        [("a.md", "Lead."), ("a.md, § Doses", body)],
    )


def test_html_keeps_values_beside_merged_headers_and_drops_scripts(read):
    [document] = read(
        "a.html",
        "<title>T</title><script>x()</script><nav>Home</nav><table><tr>"
        "<th rowspan=2>Drug</th><th colspan=2>Dose</th></tr><tr><th>adult</th><th>child</th></tr>"
        "<tr><td>A</td><td>5</td><td>2</td></tr></table><p>Give <del>50</del> 5 mg</p>",
    )
    assert document.text == "Drug: A; Dose adult: 5; Dose child: 2\nGive ~~50~~ 5 mg"


def test_a_word_document_has_sections_tables_and_exponents(read):
    word = docx.Document()
    word.add_heading("血常规", 1)
    word.add_paragraph("5×10").add_run("9").font.superscript = True
    for cell, text in zip(word.add_table(2, 2)._cells, ("项目", "值", "Hb", "120"), strict=True):
        cell.text = text
    word.save(file := io.BytesIO())
    [document] = read("a.docx", file.getvalue())
    assert sections(document) == [("a.docx, § 血常规", "血常规\n5×10⁹\n项目: Hb; 值: 120")]


HELVETICA = "/Subtype/Type1/BaseFont/Helvetica"
SONG = (
    "/Subtype/Type0/BaseFont/STSong-Light/Encoding/GBK-EUC-H/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType0/BaseFont/STSong-Light"
    "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]"
)


def pdf(*pages, face=HELVETICA):
    """A minimal PDF, which PDFium reads without a cross-reference table."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>"]
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects.append(f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>")
    font = f"<</Font<</F<</Type/Font{face}>>>>>>"
    for n, text in enumerate(pages):
        stream = f"BT /F 12 Tf 9 50 Td <{text.encode('gbk').hex()}> Tj ET"
        page = f"/Parent 2 0 R/MediaBox[0 0 300 99]/Resources{font}/Contents {4 + 2 * n} 0 R"
        objects.append(f"<</Type/Page{page}>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def test_a_pdf_is_cited_by_page(read):
    [document] = read("a.pdf", pdf("Wash hands.", "", "Dry them."))
    assert sections(document) == [("a.pdf, page 1", "Wash hands."), ("a.pdf, page 3", "Dry them.")]


def test_a_chinese_pdf_that_relies_on_adobes_cmaps_is_read(texts):
    assert texts("a.pdf", pdf("脑出血", face=SONG)) == ["脑出血"]


def test_a_pdf_with_no_text_is_reported_as_scanned(read):
    scan = pypdfium2.PdfDocument.new()
    scan.new_page(100, 100)
    scan.save(file := io.BytesIO())
    with pytest.raises(Unreadable, match="scanned PDF"):
        read("a.pdf", file.getvalue())


@pytest.mark.parametrize(
    "content",
    [
        "<Document><Focus>Gout</Focus><QAPairs><QAPair><Question>Why?</Question>"
        "<Answer>Urate.</Answer></QAPair><QAPair><Question>How?</Question><Answer/></QAPair>"
        "</QAPairs></Document>",
        "<doc><doctitle-focus>Gout</doctitle-focus><qaPairs><pair><question>Why?</question>"
        "<answer>Urate.</answer></pair></qaPairs></doc>",
    ],
)
def test_both_medquad_layouts_give_their_answered_pairs(read, content):
    assert [(d.title, d.text) for d in read("1.xml", content)] == [("Gout", "Why?\nUrate.")]


def test_a_medquad_topic_with_no_pairs_gives_nothing(read):
    assert read("1.xml", "<Document><Focus>Gout</Focus><QAPairs/></Document>") == []


def test_a_drug_label_has_its_nested_sections_and_mixed_content(read):
    [label] = read(
        "a.xml",
        '<document xmlns="urn:hl7-org:v3">'
        "<manufacturedProduct><name>ZED</name></manufacturedProduct>"
        "<section><title>2 DOSAGE</title><component><section><title>2.1 Adults</title><text>"
        "<paragraph>Take <content>10</content> mg/m<sup>2</sup>.</paragraph></text></section>"
        "</component></section></document>",
    )
    assert label.title == "ZED"
    assert sections(label)[1] == ("a.xml, § 2.1 Adults", "2.1 Adults\nTake 10 mg/m².")


def test_other_xml_keeps_attributes_and_units(texts):
    assert texts(
        "a.xml", '<drug form="tablet"><name>Zed</name><dose unit="mg">5</dose></drug>'
    ) == ["form: tablet\nname: Zed\ndose: 5 mg"]


def test_word_keeps_a_symbol_font_micro_a_double_strike_and_an_equation(texts):
    word = docx.Document()
    paragraph = word.add_paragraph("Give ")
    paragraph.add_run("10").font.double_strike = True
    paragraph.add_run("125 ")
    paragraph.add_run("m").font.name = "Symbol"
    paragraph.add_run("g or ")
    parts = "".join(
        f"<m:{p}><m:r><m:t>{t}</m:t></m:r></m:{p}>" for p, t in (("num", "1"), ("den", "kg"))
    )
    paragraph._p.append(parse_xml(f"<m:oMath {nsdecls('m')}><m:f>{parts}</m:f></m:oMath>"))
    word.save(file := io.BytesIO())
    assert texts("a.docx", file.getvalue()) == ["Give ~~10~~125 µg or (1)/(kg)"]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.md", "Keep ALT <ULN and platelets >100.", "Keep ALT <ULN and platelets >100."),
        ("a.html", "<html><body>One</body></html>two", "Onetwo"),
        ("a.html", "<table><tr><th>Adult<td>Two<tr><th>Child<td>Half", "Adult: Two\nChild: Half"),
        (
            "a.html",
            "<table><tr><td>A<td>81 mg<td>x<tr><td>B<td>5 mg<td>y",
            "A | 81 mg | x\nB | 5 mg | y",
        ),
        ("a.html", "<table><tr><th>am<th>pm<tr><td>5 mg<td>5 mg", "am: 5 mg; pm: 5 mg"),
        ("a.xml", '<drug name="A" dose="5 mg">At night</drug>', "At night\ndose: 5 mg"),
        ("a.xml", "<p><b>Never</b> <i>crush</i> <b>it</b></p>", "Never crush it"),
    ],
)
def test_markup_that_is_easily_misread(texts, name, content, text):
    assert texts(name, content) == [text]


def test_nested_merged_cells_do_not_multiply_the_text(texts):
    html = "x"
    for _ in range(6):
        html = f"<table><tr><th>a<th>b<tr><td>1<td colspan=20 rowspan=3>{html}<tr><tr></table>"
    assert len(texts("a.html", html)[0]) < 10 * len(html)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>p > .c3 {vertical-align: super}</style><p>10<span class=c3>9</span>", "10⁹"),
        ("<style>.old {text-decoration: line-through}</style><b class=old>20</b> 5", "~~20~~ 5"),
        ("5 <font face=Symbol>m</font>g, <span hidden>2</span>5 mg", "5 µg, 5 mg"),
        ('5 <span style="font-family: Segoe UI Symbol">mg</span>', "5 mg"),
        ("5 <img src=mu.gif alt=µ>g or 5 <img src=mu.gif>g", "5 µg or 5 \ufffdg"),
        ("<input type=checkbox checked>Zed <input type=checkbox>Yar", "☑ Zed ☐ Yar"),
        ("<ol type=i start=3><li>a<li value=9>b</ol>", "iii. a\nix. b"),
        ("<math><mfrac><mn>1</mn><msup><mn>10</mn><mn>3</mn></msup></mfrac></math>", "(1)/(10³)"),
        ("log<sub>10</sub>5 and 2<sub>10</sub> on the 2<sup>nd</sup>", "log₁₀5 and 2₁₀ on the 2nd"),
        (
            "<p>Zed 4<a href=#n><sup>1</sup></a><p>Yar<p id=n role=doc-footnote>Halve it.",
            "Zed 4[1]\n[1] Halve it.\nYar",
        ),
        ("platelets <u>&lt;</u> 50, <u>age &gt; 75</u>", "platelets ≤ 50, age > 75"),
        ("1<sup>1</sup>/<sub>2</sub> tablets", "1¹/₂ tablets"),
        ("<p style='display: flex'><span>2</span><span>5 mg</span>", "2 5 mg"),
        (
            "<div role=table><div role=row><span role=cell>2</span><span role=cell>5 mg</span>",
            "2 | 5 mg",
        ),
        ("<ul><li>Adult<ul><li>4 mg</ul><li>Child</ul>", "- Adult\n  - 4 mg\n- Child"),
        ("<style>.u::after {content: ' µg'} p::before {content: '•'}</style><p class=u>5", "5 µg"),
        ("<pre>Start  Most\n       5 mg</pre>", "Start  Most\n       5 mg"),
        (
            "<div><div class=row><div>Drug</div><div>Adult</div><div>Child</div></div>"
            "<div class=row><div>Zed</div><div></div><div>5 mg</div></div></div>",
            "Drug: Zed; Child: 5 mg",
        ),
        (
            "<b role=tab id=c>Child</b><div role=tabpanel aria-labelledby=c hidden>5 mg</div>",
            "Child\nChild: 5 mg",
        ),
        ("1<sup>1</sup><sub>2</sub> tablets", "1¹/₂ tablets"),
        ("2.<del>5</del><ins>25</ins> mg", "~~2.5~~ 2.25 mg"),
        ("⼩⼉⾼⾎压 ⻣", "小儿高血压 骨"),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(texts, html, text):
    assert texts("a.html", html) == [text]


def test_markdown_keeps_its_footnotes_formulas_and_surplus_cells(read, capsys):
    [document] = read(
        "a.md",
        "# Zed\n$5\\,\\mu g$[^n]\n\n# Yar\n|Age|Dose|\n|-|-|\n|1|4 mg|ICU: 8 mg|\n\n[^n]: Omit.",
    )
    assert sections(document) == [
        ("a.md, § Zed", "Zed\n$5\\,\\mu g$[1]\n[1] Omit."),
        ("a.md, § Yar", "Yar\nAge: 1; Dose: 4 mg | ICU: 8 mg"),
    ]
    assert "more cells than headings" in capsys.readouterr().err


def test_digits_that_only_an_outside_style_sheet_could_part_are_named(texts, capsys):
    assert texts("a.html", "<span>under 12</span><span>2 mg</span>") == ["under 122 mg"]
    assert "line 1: digits in two neighbouring" in capsys.readouterr().err


def test_markdown_reads_an_indented_table_and_keeps_a_note_that_nothing_cites(texts):
    content = "=== Adults\n\n    |Drug|Dose|\n    |-|-|\n    |Zed|4 mg|\n\n[^1]: Halve it."
    assert texts("a.md", content) == ["Adults\nAdults — Drug: Zed; Dose: 4 mg\n[^1]: Halve it."]


def test_an_openfda_table_keeps_a_note_that_two_rows_cite(texts):
    table = (
        '<table><tr><th>Use</th><th><content styleCode="underline">&gt;</content>40 kg</th></tr>'
        '<tr><td>Pain</td><td>4 mg<footnote ID="f">Halve it.</footnote></td></tr>'
        '<tr><td>Cough</td><td>9 mg<footnoteRef IDREF="f"/></td></tr></table>'
    )
    label = {"set_id": "a", "effective_time": "1", "dosage_and_administration_table": [table]}
    [text] = texts("a.json", json.dumps({"meta": {}, "results": [label]}))
    assert "Use: Cough; ≥40 kg: 9 mg[1] — [1] Halve it." in text
