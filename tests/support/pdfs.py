"""Draw small PDFs for the tests, and read them back."""

from pathlib import Path

from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from data_prep.readers.formats.pdf.reading import pdf_document
from data_prep.readers.notices import keeping

SIZE = 10
LEADING = 13
TOP = 700


class Drawing(Canvas):
    """An A4 canvas whose `read` gives the text, and fills `notices`."""

    def __init__(self, folder: Path, **options):
        self.path = folder / "drawn.pdf"
        super().__init__(str(self.path), **options)
        self.notices = []
        self.document = None

    def put(self, x, y, text, font="Helvetica", size=SIZE):
        """Draw the text, and return where it ends."""
        self.setFont(font, size)
        self.drawString(x, y, text)
        return x + stringWidth(text, font, size)

    def put_lines(self, lines, x=60, y=TOP, **style):
        for number, line in enumerate(lines):
            self.put(x, y - number * LEADING, line, **style)

    def put_rows(self, rows, xs=(60, 180, 280, 380, 470), y=TOP, pitch=18, **style):
        for number, row in enumerate(rows):
            for x, cell in zip(xs, row, strict=False):
                if cell:
                    self.put(x, y - number * pitch, cell, **style)

    def read(self):
        self.save()
        self.document, self.notices = read_with_notices(self.path)
        return self.document.text


def read_with_notices(path, reader=pdf_document):
    kept = {}
    with keeping(kept):
        document = reader(path)
    return document, [f"{notice.place}: {notice.message}" for notice in kept]


def line_with(text, words):
    [line] = [line for line in text.split("\n") if words in line]
    return line


def raw_pdf(content, font="/Subtype/Type1/BaseFont/Helvetica", page="", catalog="", objects=()):
    """A PDF of one page with the fonts /H (Helvetica) and /F. Further objects count from 5."""
    fonts = f"/H<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/F<</Type/Font{font}>>"
    resources = f"/Resources<</Font<<{fonts}>>>>"
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{resources}/Contents 4 0 R{page}>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        *objects,
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(bodies, 1))
    return f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")
