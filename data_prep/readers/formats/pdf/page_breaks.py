"""Join the tables and sentences that a page break has parted."""

import re
from dataclasses import replace

from data_prep.readers.formats.pdf.column_breaks import Placed, runs_on
from data_prep.readers.formats.pdf.tables.continuation import continue_table
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.text.paragraphs import PlacedParagraph
from data_prep.readers.formats.pdf.text.runs import add_line
from data_prep.readers.layout.blocks import Block, Paragraph, Table, TextRun
from data_prep.readers.layout.table_context import with_table_context

_SENTENCE_END = re.compile(r"[.!?;][\"”’)]?(?= +[^a-z\d]| *$)|[。！？；]")
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|'?d|\.)|续")


def join_pages(earlier: list[Placed], later: list[Placed]) -> None:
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
            continue_table(last, first, last.caption or _title_of(last, earlier))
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


def _title_of(table: PlacedTable, body: list[Placed]) -> list[TextRun]:
    """The caption that the lines above will give a table with no numbered caption of its own."""
    above: list[Block] = []
    for item in body[: body.index(table)]:
        above = [*above[-2:], Paragraph(item.runs)] if isinstance(item, PlacedParagraph) else []
    *_, (titled, _) = with_table_context([*above, Table(table.cells)])
    assert isinstance(titled, Table)
    return [run for run in titled.caption if isinstance(run, TextRun)]
