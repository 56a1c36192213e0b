"""JATS, PubMed XML, drug labels, and the XML parsing that they share."""

import gzip

import pytest

from data_prep.readers import notices
from data_prep.readers.document import Unreadable
from data_prep.readers.formats import xml_parsing
from data_prep.readers.reading import read_documents
from knowledge.documents.chunking import chunks, word_spans
from tests.support.commands import SHARED

CASES = SHARED / "cases"
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")
DOCTYPE = '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS//EN" "JATS-archivearticle1.dtd">'
MATHML = 'xmlns:mml="http://www.w3.org/1998/Math/MathML"'
DOSES = "<thead><tr><th>Drug</th><th>Adult</th><th>Child</th></tr></thead>"


@pytest.fixture
def read(tmp_path):
    def documents(content, name="a.xml"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_documents(path))

    return documents


@pytest.fixture
def told():
    """Returns the notices so far, each as `place: message`."""
    kept = {}
    with notices.keeping(kept):
        yield lambda: [f"{notice.place}: {notice.message}" for notice in kept]


def article(body, meta="", back="", attributes=""):
    title = "<title-group><article-title>On <italic>pox</italic></article-title></title-group>"
    front = f"<front><article-meta>{title}{meta}</article-meta></front>"
    return f"<article {MATHML} {attributes}>{front}<body>{body}</body><back>{back}</back></article>"


def citation(pmid, inside="", links="", abstract="Give 5 mg."):
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article>"
        f"<ArticleTitle>On pox</ArticleTitle><Abstract><AbstractText>{abstract}</AbstractText>"
        f"</Abstract>{inside}</Article><CommentsCorrectionsList>{links}</CommentsCorrectionsList>"
        "</MedlineCitation></PubmedArticle>"
    )


def label(text):
    section = f"<section><title>Dosage</title><text>{text}</text></section>"
    return f'<document xmlns="urn:hl7-org:v3">{section}</document>'


def sections(document):
    return [(source.rpartition("§ ")[2], text) for source, text in document.sections()]


@needs_cases
@pytest.mark.parametrize("name", ["jats_article.xml", "jats_article.nxml"])
def test_the_shared_jats_article_keeps_its_order_and_its_empty_cells(name):
    [document] = read_documents(CASES / "files" / name)
    text = dict(sections(document))["Doses"]
    positions = [text.index(part) for part in ("Veltrazine", "5 mg", "Orlimax", "900 mg")]
    assert positions == sorted(positions)
    assert "Newborn: 0.2 mg" in text and document.title.startswith("Two invented")


@needs_cases
def test_the_shared_baseline_gives_a_document_an_article():
    first, second = read_documents(CASES / "files" / "pubmed_baseline.xml")
    assert first.source.endswith("PMID 90000001") and "10⁹/L" in first.text
    assert not first.title.startswith("RETRACTED") and second.title.startswith("RETRACTED: ")


@needs_cases
def test_real_articles_are_read_without_their_bookkeeping():
    [full] = read_documents(CASES / "real" / "pntd.0002065.nxml")
    assert "Rift Valley" in full.title and "Discussion" in dict(sections(full))
    assert "Goats n: 92" in full.text and "colspan" not in full.text
    [abstract] = read_documents(CASES / "real" / "pubmed-29768149.xml")
    assert "Asthma" in abstract.title and 2500 < len(abstract.text) < 2700


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>5&nbsp;&micro;g, 2 &mgr;g, &le;3 &amp;c</p>", "5 µg, 2 μg, ≤3 &c"),
        ("<p><![CDATA[A&micro;]]><!-- <![CDATA[ -->&micro;</p>", "A&micro;µ"),
        ("<p>10\n  <sup>9</sup>/L of <sc>l</sc>-dopa</p>", "10⁹/L of l-dopa"),
        ("<p><strike>20</strike> 10 mg</p>", "~~20~~ 10 mg"),
        ('<p>up to 4<xref ref-type="bibr" rid="r">12</xref>.</p>', "up to 4[12]."),
        ('<p>pH 7<xref ref-type="bibr"><sup>3</sup></xref></p>', "pH 7[3]"),
        ("<p>10<sup><xref>1</xref>,<xref>3</xref>–<xref>5</xref></sup></p>", "10[1,3–5]"),
        ("<p>mg/m<sup>2,<xref>8</xref></sup></p>", "mg/m²[8]"),
        ("<p>[<xref>1</xref>] (<xref>Li 2030</xref>)</p>", "[1] (Li 2030)"),
        ('<p>Table <xref ref-type="table">2</xref></p>', "Table 2"),
        ("<p>Give 5<fn><label>1</label><p>Or 2.</p></fn> mg</p>", "Give 5[1] mg\n[1] Or 2."),
        (
            '<list list-type="order" prefix-word="Week" id="a"><list-item><p>9 mg</p></list-item>'
            '</list><list list-type="alpha-lower" continued-from="a"><list-item><p>6 mg</p>'
            "</list-item><list-item><label>Last:</label><p>3 mg</p></list-item></list>",
            "Week 1: 9 mg\nb. 6 mg\nLast: 3 mg",
        ),
        (
            "<def-list><def-item><term>Abrex</term><def><p>5 mg</p></def></def-item></def-list>",
            "Abrex: 5 mg",
        ),
        (
            "<fig><label>Fig 1</label><caption><p>Levels.</p></caption><graphic/></fig>",
            "Fig 1 Levels.",
        ),
        (
            "<disp-formula><label>(1)</label><alternatives><graphic/><tex-math>x</tex-math>"
            "<mml:math><mml:mfrac><mml:mn>1</mml:mn><mml:mn>2</mml:mn></mml:mfrac></mml:math>"
            "</alternatives></disp-formula>",
            "(1)\n(1)/(2)",
        ),
        (
            r"<p><inline-formula><tex-math>\documentclass{minimal}\begin{document}$5\mu g$"
            r"\end{document}</tex-math></inline-formula></p>",
            r"$5\mu g$",
        ),
    ],
)
def test_jats_text_says_what_the_page_shows(read, told, body, expected):
    [document] = read(DOCTYPE + article(body))
    assert (document.title, document.text, told()) == ("On pox", expected, [])


def test_text_is_cited_by_its_own_section_and_references_are_left_out(read):
    box = "<boxed-text><sec><title>Zolvan</title><p>9 mg.</p></sec></boxed-text>"
    children = "<sec><title>Children</title><p>2 mg.</p></sec>"
    body = (
        '<p>Pox itches.<xref ref-type="fn" rid="f">*</xref></p>'
        f"<sec><label>2</label><title>Abrex</title>{box}<p>5 mg.</p>{children}"
        "<sec><p>At night.</p></sec></sec>"
    )
    back = '<fn-group><fn id="f"><p>Badly.</p></fn></fn-group><ref-list><ref>Li</ref></ref-list>'
    [document] = read(article(body, meta="<abstract><p>Short.</p></abstract>", back=back))
    assert sections(document) == [
        ("Abstract", "Abstract\nShort."),
        ("Main text", "Main text\nPox itches.[*]\n[*] Badly."),
        ("2 Abrex", "2 Abrex\nZolvan\n9 mg.\n5 mg."),
        ("Children", "Children\n2 mg."),
        ("2 Abrex", "2 Abrex\nAt night."),
    ]


def test_a_table_row_has_its_caption_and_its_footnote(read):
    row = '<tr><td>Abrex</td><td/><td>2 mg<xref ref-type="table-fn" rid="n">a</xref></td></tr>'
    foot = '<table-wrap-foot><fn id="n"><label>a</label><p>Per kg.</p></fn></table-wrap-foot>'
    caption = "<label>Table 1</label><caption><title>Daily</title></caption>"
    table = f"<alternatives><graphic/><table>{DOSES}<tbody>{row}</tbody></table></alternatives>"
    [document] = read(article(f"<table-wrap>{caption}{table}{foot}</table-wrap>"))
    [line] = document.text.split("\n")
    assert all(part in line for part in ("Table 1 Daily", "Child: 2 mg[a]", "[a] Per kg."))


def test_an_oasis_entry_stands_in_the_column_that_it_names(read):
    columns = "".join(f'<colspec colname="c{number}"/>' for number in (1, 2, 3))
    head = "<thead><row><entry>Drug</entry><entry>Adult</entry><entry>Child</entry></row></thead>"
    rows = (
        '<row><entry morerows="1">Abrex</entry><entry colname="c3">2 mg</entry></row>'
        "<row><entry>8 mg</entry></row>"
    )
    table = f"<table><tgroup>{columns}{head}<tbody>{rows}</tbody></tgroup></table>"
    [document] = read(article(f"<table-wrap>{table}</table-wrap>"))
    assert document.text == "Drug: Abrex; Child: 2 mg\nDrug: Abrex; Adult: 8 mg"


def test_what_is_only_a_picture_is_named(read, told):
    body = (
        "<sec><title>Doses</title><p>5 <inline-graphic/>g</p>"
        "<table-wrap><label>Table 2</label><graphic/></table-wrap>"
        "<disp-formula><graphic/></disp-formula></sec>"
    )
    [document] = read(article(body))
    assert "5 [picture]g" in document.text
    assert [notice.partition(" is only")[0] for notice in told()] == [
        "§ Doses: a sign or a cell",
        "Table 2: a table",
        "§ Doses: a formula",
    ]


@pytest.mark.parametrize(
    ("parts", "mark"),
    [
        ({"meta": '<related-article related-article-type="retraction-forward"/>'}, "RETRACTED: "),
        ({"attributes": 'article-type="retraction"'}, "RETRACTION NOTICE: "),
        ({"back": '<related-article related-article-type="retraction-forward"/>'}, ""),
    ],
)
def test_a_jats_retraction_is_marked(read, parts, mark):
    assert read(article("<p>5 mg</p>", **parts))[0].title == f"{mark}On pox"


@pytest.mark.parametrize(
    "wrapper",
    [
        "<pmc-articleset>{}{}</pmc-articleset>",
        '<OAI-PMH xmlns="urn:oai"><ListRecords><record><header>x</header><metadata>{}</metadata>'
        "</record><record><metadata>{}</metadata></record></ListRecords></OAI-PMH>",
    ],
)
def test_each_article_of_a_set_is_cited_by_its_id(read, wrapper):
    articles = [
        article(f"<p>{number} mg</p>", f'<article-id pub-id-type="pmc">{number}</article-id>')
        for number in (1, 2)
    ]
    found = [(each.source[-4:], each.text) for each in read(wrapper.format(*articles))]
    assert found == [("PMC1", "1 mg"), ("PMC2", "2 mg")]


def test_a_bookshelf_chapter_is_named_with_its_book(read):
    [document] = read(
        "<book-part-wrapper><book-meta><book-title-group><book-title>Milk</book-title>"
        "</book-title-group><publisher>P</publisher></book-meta><book-part><book-part-meta>"
        "<title-group><title>Abrex</title></title-group></book-part-meta><body><sec>"
        "<title>Levels</title><p>3 mg/L</p></sec></body></book-part></book-part-wrapper>",
        "a.nxml",
    )
    assert document.title == "Abrex (Milk)"
    assert sections(document) == [("Abrex", "Abrex"), ("Levels", "Levels\n3 mg/L")]


@pytest.mark.parametrize(
    ("publication_type", "link", "mark"),
    [
        ("Retracted Publication", "CommentIn", "RETRACTED"),
        ("Journal Article", "RetractionIn", "RETRACTED"),
        ("Retraction Notice", "RetractionOf", "RETRACTION NOTICE"),
        ("Journal Article", "ExpressionOfConcernIn", "UNDER AN EXPRESSION OF CONCERN"),
        ("Expression of Concern", "CommentOn", "EXPRESSION OF CONCERN"),
        ("Journal Article", "ErratumIn", "HAS AN ERRATUM"),
        ("Published Erratum", "ErratumFor", "ERRATUM"),
    ],
)
def test_every_chunk_shows_an_articles_standing(read, publication_type, link, mark):
    record = citation(
        1,
        inside=f"<PublicationType>{publication_type}</PublicationType>",
        links=f'<CommentsCorrections RefType="{link}"><PMID>2</PMID></CommentsCorrections>',
        abstract="Give 5 mg. " * 40,
    )
    [document] = read(f"<PubmedArticleSet>{record}</PubmedArticleSet>")
    passages = list(chunks(document, word_spans, size=32, overlap=8))
    assert len(passages) > 3 and document.source.endswith("PMID 1")
    assert all(passage.text.startswith(f"{mark}: On pox") for passage in passages)


def test_the_note_of_an_erratum_a_book_and_a_deletion_are_told(read, told):
    link = (
        '<CommentsCorrections RefType="ErratumIn"><RefSource>J Pox 2031</RefSource>'
        "<Note>Wrong dose</Note></CommentsCorrections>"
    )
    book = (
        "<PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>Milk</BookTitle></Book>"
        '<ArticleTitle>Abrex</ArticleTitle><Abstract><AbstractText Label="USE">Safe.'
        "</AbstractText></Abstract></BookDocument></PubmedBookArticle>"
    )
    deletion = "<DeleteCitation><PMID>3</PMID></DeleteCitation>"
    first, second = read(f"<Set>{citation(1, links=link)}{book}{deletion}</Set>")
    assert first.text == "Give 5 mg.\nErratum in: J Pox 2031; Wrong dose"
    assert (second.title, second.text) == ("Abrex (Milk)", "USE: Safe.")
    assert told()[0].startswith("PMID 3: PubMed has deleted")


def test_only_a_set_of_articles_may_pass_the_limit_on_size(read, monkeypatch):
    monkeypatch.setattr(xml_parsing, "MAX_WHOLE_FILE_BYTES", 2000)
    monkeypatch.setattr(xml_parsing, "_BLOCK", 7)  # So blocks also end within an entity's name.
    records = "".join(citation(pmid, abstract="5 &micro;g") for pmid in range(50))
    documents = read(gzip.compress(f"<Set>{records}</Set>".encode()), "a.xml.gz")
    assert [document.text for document in documents] == ["5 µg"] * 50
    with pytest.raises(Unreadable, match="the limit for XML"):
        read(gzip.compress(b"<a>" + b"<b>5 mg</b>" * 500 + b"</a>"), "b.xml.gz")


def test_articles_that_were_read_leave_the_tree(tmp_path):
    path = tmp_path / "a.xml"
    path.write_text(f"<Set>{'<record><item>5 mg</item></record>' * 50}</Set>")
    for item in xml_parsing.parse_xml(path, ["item"], lambda element: True):
        assert len(list(item.getparent().itersiblings(preceding=True))) <= 1


def test_an_entity_keeps_its_character_in_an_attribute_and_an_unknown_one_is_named(read, told):
    [document] = read(f'{DOCTYPE}<drug><dose unit="&micro;g">5</dose><n>2&odd;g</n></drug>')
    assert document.text == "dose: 5 µg\nn: 2&odd;g"
    assert "&odd;" in told()[0]


def test_a_dtd_beside_the_file_is_not_loaded(read, tmp_path):
    (tmp_path / "own.dtd").write_text('<!ENTITY dose "900 mg">')
    [document] = read(f'<!DOCTYPE a SYSTEM "{tmp_path}/own.dtd"><a>&dose;</a>')
    assert document.text == "&dose;"


def test_a_drug_labels_table_and_list_keep_their_notes_and_markers(read):
    rows = (
        '<tr><td>Abrex</td><td>8 mg<footnote ID="n">With food.</footnote></td><td/></tr>'
        '<tr><td>Zolvan</td><td/><td>2<footnoteRef IDREF="n"/></td></tr>'
    )
    listing = "<list><item><caption>Day 1</caption>4 mg</item></list>"
    [document] = read(label(f"<table>{DOSES}<tbody>{rows}</tbody></table>{listing}"))
    _, first, second, item = document.text.split("\n")
    assert "Adult: 8 mg[1]" in first and item == "Day 1 4 mg"
    assert "Child: 2[1]" in second and "With food." in second


def test_other_xml_keeps_children_of_different_names_in_order(read):
    [document] = read("<r><drug>Abrex</drug><dose>5</dose><drug>Zolvan</drug><dose>9</dose></r>")
    assert document.text == "drug: Abrex\ndose: 5\ndrug (2): Zolvan\ndose (2): 9"


def test_a_table_in_other_xml_keeps_its_empty_cells(read):
    table = f"<table>{DOSES}<tbody><tr><td>Abrex</td><td/><td>2 mg</td></tr></tbody></table>"
    [document] = read(f"<guide><p>Daily.</p>{table}</guide>")
    assert "Drug: Abrex; Child: 2 mg" in document.text


def test_records_of_other_xml_are_found_among_other_elements(read):
    [first, second] = read("<r><n><text>A</text></n><gap/><n><text>B</text></n></r>")
    assert (first.text, second.text) == ("A", "B")
