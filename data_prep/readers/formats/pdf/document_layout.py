"""Lay out the pages in turn, and join what a page break has parted."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from data_prep.readers.formats.pdf.column_breaks import Placed
from data_prep.readers.formats.pdf.content.page import Page
from data_prep.readers.formats.pdf.losses import Loss, Losses
from data_prep.readers.formats.pdf.page_breaks import join_pages
from data_prep.readers.formats.pdf.page_layout import SpannedSheet, lay_out, spanned
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.text import furniture
from data_prep.readers.formats.pdf.text.hyphens import Vocabulary
from data_prep.readers.formats.pdf.text.line_numbers import line_numbers
from data_prep.readers.formats.pdf.text.paragraphs import PlacedParagraph
from data_prep.readers.formats.pdf.text.runs import runs_of
from data_prep.readers.formats.pdf.turned_cells import level_tagged_cells, level_turned_cells
from data_prep.readers.layout.blocks import Block, Note, Paragraph, Table, Text, TextRun


@dataclass
class _WaitingPage:
    """A page that is not laid out until the running heads of the pages after it are known."""

    page: Page
    sheets: list[SpannedSheet]
    margins: list[furniture.Candidate]


@dataclass
class _LaidOutPage:
    number: int
    heads: list[PlacedParagraph]  # the running heads that appear here for the first time
    body: list[Placed]
    feet: list[PlacedParagraph]
    extras: list[Text]


def blocks_of(pages: Iterable[Page], page_count: int, losses: Losses) -> Iterator[Block]:
    laid_out = list(_laid_out(pages, page_count, losses))
    for earlier, later in pairwise(laid_out):
        join_pages(earlier.body, later.body)
    vocabulary = Vocabulary(text for page in laid_out for text in _texts(page.body))
    for page in laid_out:
        _note_doubts(page, losses)
        for item in [*page.heads, *page.body]:
            yield _block(item, _place(item, page), vocabulary)
        for foot in page.feet:
            # As a paragraph, it could be taken for the title of a table on the next page.
            yield Note("", foot.runs, _place(foot, page))
        for text in page.extras:
            yield Paragraph(text, f"page {page.number}")


def _laid_out(pages: Iterable[Page], page_count: int, losses: Losses) -> Iterator[_LaidOutPage]:
    seen_heads: set[str] = set()
    after_table = False
    for waiting, nearby in _with_neighbours(_waiting(page, losses) for page in pages):
        found = [
            each for each in waiting.margins if furniture.is_furniture(each, nearby, page_count)
        ]
        page = _lay_out_page(waiting, found, seen_heads, after_table)
        after_table = bool(page.body) and isinstance(page.body[-1], PlacedTable)
        yield page


def _with_neighbours(
    pages: Iterable[_WaitingPage],
) -> Iterator[tuple[_WaitingPage, list[furniture.Candidate]]]:
    """Each page with the margins of those around it. Only these few pages' words are in memory."""
    waiting: deque[_WaitingPage] = deque()
    margins: deque[list[furniture.Candidate]] = deque(maxlen=2 * furniture.NEIGHBOURS + 1)
    for page in pages:
        waiting.append(page)
        margins.append(page.margins)
        if len(waiting) > furniture.NEIGHBOURS:
            yield waiting.popleft(), list(chain.from_iterable(margins))
    for last in waiting:
        yield last, list(chain.from_iterable(margins))


def _waiting(page: Page, losses: Losses) -> _WaitingPage:
    level_tagged_cells(page)
    by_turn = {
        turns: spanned(sheet, page.tagged_tables)
        for turns, sheet in page.sheets.items()
        if sheet.words
    }
    sheets = level_turned_cells(by_turn)
    for sheet in sheets:
        numbers = line_numbers(sheet.spans)
        if numbers:
            sheet.spans = [span for span in sheet.spans if span not in numbers]
            losses.add(Loss.LINE_NUMBERS, page.number)
    margins = [
        candidate
        for each in sheets
        for candidate in furniture.candidates(
            each.spans, each.sheet.rules, each.sheet.box, page.number
        )
    ]
    return _WaitingPage(page, sheets, margins)


def _lay_out_page(
    waiting: _WaitingPage, found: list[furniture.Candidate], seen_heads: set[str], after_table: bool
) -> _LaidOutPage:
    page = waiting.page
    # A running head may be all that names the drug of a monograph, so it is kept once.
    kept: dict[str, list[PlacedParagraph]] = {"top": [], "bottom": []}
    for head in found:
        if not head.is_page_number and head.words not in seen_heads:
            seen_heads.add(head.words)
            span = head.span
            runs = runs_of(span) if head.number is None else [TextRun(head.words.strip("| "))]
            kept[head.edge].append(
                PlacedParagraph(runs, span.box, span.box, span.size, span.from_ocr)
            )

    removed = {candidate.span for candidate in found}
    body: list[Placed] = []
    for sheet in waiting.sheets:
        sheet.spans = [span for span in sheet.spans if span not in removed]
        body += lay_out(sheet, after_table and not body)

    extras: list[Text] = [[TextRun(aside)] for aside in page.asides]
    if page.hidden:
        extras.append([TextRun(" ".join(word.text for word in page.hidden), hidden=True)])
    return _LaidOutPage(page.number, kept["top"], body, kept["bottom"], extras)


def _note_doubts(page: _LaidOutPage, losses: Losses) -> None:
    body = page.body
    if any(isinstance(item, PlacedTable) and item.is_doubtful for item in body):
        losses.add(Loss.DOUBTFUL_TABLE, page.number)
    for first, second in pairwise(body):
        are_loose = _is_loose_row(first) and _is_loose_row(second)
        if are_loose or _is_left_out(first, second) or _is_left_out(second, first):
            losses.add(Loss.LOOSE_TABLE, page.number)


def _is_left_out(row: Placed, table: Placed) -> bool:
    """Whether a line with the gaps of a row touches a table, and yet is no part of it."""
    is_near = row.box.grown(1.5 * row.size).meets(table.box)
    return is_near and _is_loose_row(row) and isinstance(table, PlacedTable)


def _is_loose_row(item: Placed) -> bool:
    return isinstance(item, PlacedParagraph) and item.has_gaps


def _texts(body: list[Placed]) -> Iterator[Text]:
    for item in body:
        if isinstance(item, PlacedTable):
            yield from (cell.text for cell in item.cells)
        else:
            yield item.runs


def _place(item: Placed, page: _LaidOutPage) -> str:
    return f"page {page.number} (OCR)" if item.from_ocr else f"page {page.number}"


def _block(item: Placed, place: str, vocabulary: Vocabulary) -> Block:
    if isinstance(item, PlacedParagraph):
        return Paragraph(vocabulary.mended(item.runs), place)
    cells = [replace(cell, text=vocabulary.mended(cell.text)) for cell in item.cells]
    return Table(cells, vocabulary.mended(item.caption), place)
