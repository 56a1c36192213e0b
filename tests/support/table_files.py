"""Save a table of `dose_tables` as Word, Excel, a browser and a typesetter would."""

import docx
import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

HTML_STYLES = {
    "": "{}",
    "symbol": '<span class="greek">{}</span>',
    "raised": "<sup>{}</sup>",
    "struck": "<s>{}</s>",
}
# ReportLab takes the sign itself, and stores it in the Symbol font.
PDF_STYLES = {
    "": "{}",
    "symbol": '<font name="Symbol">µ</font>',
    "raised": "<super>{}</super>",
    "struck": "<strike>{}</strike>",
}


def is_bold(table, box):
    return box.is_header and table.layout["bold"]


def save_docx(table, path):
    document = docx.Document()
    grid = document.add_table(table.height, table.width)
    for box in table.boxes:
        cell = grid.cell(box.row, box.column)
        if box.rows > 1 or box.columns > 1:
            cell = cell.merge(grid.cell(box.row + box.rows - 1, box.column + box.columns - 1))
        for text, style in box.runs:
            font = cell.paragraphs[0].add_run(text).font
            font.name = "Symbol" if style == "symbol" else "Calibri"
            font.superscript = style == "raised"
            font.strike = style == "struck"
            font.bold = is_bold(table, box)
    document.save(path)


def save_xlsx(table, path):
    book = openpyxl.Workbook()
    for box in table.boxes:
        runs = []
        for text, style in box.runs:
            font = InlineFont(
                rFont="Symbol" if style == "symbol" else "Calibri",
                vertAlign="superscript" if style == "raised" else None,
                strike=style == "struck",
                b=is_bold(table, box),
            )
            runs.append(TextBlock(font, text))
        is_number = len(runs) == 1 and runs[0].text[0].isdigit()
        value = float(runs[0].text) if is_number else CellRichText(runs)
        book.active.cell(box.row + 1, box.column + 1, value)
        if box.rows > 1 or box.columns > 1:
            book.active.merge_cells(
                start_row=box.row + 1,
                start_column=box.column + 1,
                end_row=box.row + box.rows,
                end_column=box.column + box.columns,
            )
    book.save(path)


def save_html(table, path):
    places = {(row, column): "<td>" for row in range(table.height) for column in range(table.width)}
    for box in table.boxes:
        for row in range(box.row, box.row + box.rows):
            for column in range(box.column, box.column + box.columns):
                places[row, column] = ""
        name = "th" if is_bold(table, box) else "td"
        text = "".join(HTML_STYLES[style].format(text) for text, style in box.runs)
        places[box.row, box.column] = f"<{name} rowspan={box.rows} colspan={box.columns}>{text}"
    rows = "".join("<tr>" * (column == 0) + cell for (_, column), cell in places.items())
    path.write_text(f"<style>td .greek, th .greek {{font-family: Symbol}}</style><table>{rows}")


def save_pdf(table, path):
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    cells = [[""] * table.width for _ in range(table.height)]
    commands = [("VALIGN", (0, 0), (-1, -1), "MIDDLE")]
    for box in table.boxes:
        font = "Helvetica-Bold" if is_bold(table, box) else "Helvetica"
        pieces = []
        for text, style in box.runs:
            is_chinese = any(character >= "\u3000" for character in text)
            piece = PDF_STYLES[style].format(text)
            pieces.append(f'<font name="STSong-Light">{piece}</font>' if is_chinese else piece)
        is_group = box.is_header and box.columns > 1
        look = ParagraphStyle("cell", fontName=font, fontSize=9, alignment=int(is_group))
        cells[box.row][box.column] = Paragraph("".join(pieces), look)
        corners = (box.column, box.row), (box.column + box.columns - 1, box.row + box.rows - 1)
        commands.append(("SPAN", *corners))
    commands += _three_rules(table) if table.layout["three_rules"] else [_rule("GRID", 0, -1)]
    grid = Table(cells, colWidths=140, style=commands)
    SimpleDocTemplate(str(path), pagesize=landscape(A4)).build([grid])


def _three_rules(table):
    header_rows = {box.row for box in table.boxes if box.is_header}
    ends = [row for row in header_rows if row + 1 not in header_rows]
    under_headers = [_rule("LINEBELOW", row, row) for row in ends]
    return [_rule("LINEABOVE", 0, 0), *under_headers, _rule("LINEBELOW", -1, -1)]


def _rule(kind, first_row, last_row):
    return kind, (0, first_row), (-1, last_row), 0.5, "black"


SAVERS = {".docx": save_docx, ".xlsx": save_xlsx, ".html": save_html, ".pdf": save_pdf}
