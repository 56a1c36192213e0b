"""Lay out the pages in turn, and join what a page break has parted."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from data_prep.readers.formats.pdf.content.page import Page
from data_prep.readers.formats.pdf.losses import Loss, Losses
from data_prep.readers.formats.pdf.page_layout import (
    Placed,
    SpannedSheet,
    lay_out,
    runs_on,
    spanned,
)
from data_prep.readers.formats.pdf.tables.continuation import continue_table
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.text import furniture
from data_prep.readers.formats.pdf.text.hyphens import Vocabulary
from data_prep.readers.formats.pdf.text.paragraphs import PlacedParagraph
from data_prep.readers.formats.pdf.text.runs import add_line, runs_of
from data_prep.readers.formats.pdf.turned_cells import level_turned_cells
from data_prep.readers.layout.blocks import Block, Paragraph, Table, Text, TextRun

_SENTENCE_END = re.compile(r"[.!?;][\"”’)]?(?= +[^a-z\d]| *$)|[。！？；]")
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|'?d|\.)|续")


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
    laid_out = list(_laid_out(pages, page_count))
    for earlier, later in pairwise(laid_out):
        _join_pages(earlier.body, later.body)
    vocabulary = Vocabulary(text for page in laid_out for text in _texts(page.body))
    for page in laid_out:
        _note_doubts(page, losses)
        for item in [*page.heads, *page.body, *page.feet]:
            place = f"page {page.number} (OCR)" if item.from_ocr else f"page {page.number}"
            yield _block(item, place, vocabulary)
        for text in page.extras:
            yield Paragraph(text, f"page {page.number}")


def _laid_out(pages: Iterable[Page], page_count: int) -> Iterator[_LaidOutPage]:
    seen_heads: set[str] = set()
    after_table = False
    for waiting, nearby in _with_neighbours(pages):
        found = [
            each for each in waiting.margins if furniture.is_furniture(each, nearby, page_count)
        ]
        page = _lay_out_page(waiting, found, seen_heads, after_table)
        after_table = bool(page.body) and isinstance(page.body[-1], PlacedTable)
        yield page


def _with_neighbours(
    pages: Iterable[Page],
) -> Iterator[tuple[_WaitingPage, list[furniture.Candidate]]]:
    """Each page with the margins of those around it. Only these few pages' words are in memory."""
    waiting: deque[_WaitingPage] = deque()
    margins: deque[list[furniture.Candidate]] = deque(maxlen=2 * furniture.NEIGHBOURS + 1)
    for page in pages:
        waiting.append(_waiting(page))
        margins.append(waiting[-1].margins)
        if len(waiting) > furniture.NEIGHBOURS:
            yield waiting.popleft(), list(chain.from_iterable(margins))
    for last in waiting:
        yield last, list(chain.from_iterable(margins))


def _waiting(page: Page) -> _WaitingPage:
    by_turn = {
        turns: spanned(sheet, page.tagged_tables)
        for turns, sheet in page.sheets.items()
        if sheet.words
    }
    sheets = level_turned_cells(by_turn)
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
            kept[head.edge].append(PlacedParagraph(runs, span.box, span.size, span.from_ocr))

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


def _join_pages(earlier: list[Placed], later: list[Placed]) -> None:
    if not earlier or not later:
        return
    first = later[0]
    # Footnotes, in smaller type, may stand between the two parts.
    candidates = [
        item
        for item in earlier[-8:]
        if isinstance(item, PlacedTable) or item.size > 0.9 * first.size
        if isinstance(item, PlacedTable) or not _is_continued_mark(item)
    ]
    if not candidates:
        return
    last = candidates[-1]
    if isinstance(first, PlacedParagraph) and _is_continued_mark(first) and len(later) > 1:
        first = later[1]
    if isinstance(last, PlacedTable) and isinstance(first, PlacedTable):
        caption = "".join(run.text for run in first.caption)
        if not caption or _CONTINUED.search(caption):
            continue_table(last, first)
            if not first.cells:  # It was only the rest of a row.
                later.remove(first)
    if isinstance(last, PlacedTable) and isinstance(first, PlacedParagraph):
        # The rest of one cell makes no table, and is read as a paragraph.
        last.is_doubtful |= last is earlier[-1] and first.text[:1].islower()
    if (
        isinstance(last, PlacedParagraph)
        and isinstance(first, PlacedParagraph)
        and runs_on(last, first)
    ):
        # A sentence is cited by the page on which it starts, so that it stays in one chunk.
        ending, first.runs = _split_after_sentence(first.runs)
        add_line(last.runs, ending)


def _is_continued_mark(paragraph: PlacedParagraph) -> bool:
    return len(paragraph.text) < 32 and _CONTINUED.match(paragraph.text.lstrip("(（")) is not None


def _split_after_sentence(runs: list[TextRun]) -> tuple[list[TextRun], list[TextRun]]:
    found = _SENTENCE_END.search("".join(run.text for run in runs))
    if not found:
        return runs, []
    remaining = found.end()
    position = 0
    while remaining > len(runs[position].text):
        remaining -= len(runs[position].text)
        position += 1
    run = runs[position]
    rest = [replace(run, text=run.text[remaining:]), *runs[position + 1 :]]
    ending = [*runs[:position], replace(run, text=run.text[:remaining])]
    return ending, [each for each in rest if each.text]


def _texts(body: list[Placed]) -> Iterator[Text]:
    for item in body:
        if isinstance(item, PlacedTable):
            yield from (cell.text for cell in item.cells)
        else:
            yield item.runs


def _block(item: Placed, place: str, vocabulary: Vocabulary) -> Block:
    if isinstance(item, PlacedParagraph):
        return Paragraph(vocabulary.mended(item.runs), place)
    cells = [replace(cell, text=vocabulary.mended(cell.text)) for cell in item.cells]
    return Table(cells, vocabulary.mended(item.caption), place)
