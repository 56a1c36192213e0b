"""Lay out one sheet as paragraphs and tables, in reading order."""

from dataclasses import dataclass
from itertools import groupby

from data_prep.readers.formats.pdf.column_breaks import Placed, joined_columns
from data_prep.readers.formats.pdf.content.tags import TaggedTable
from data_prep.readers.formats.pdf.sheet import Box, Sheet, around
from data_prep.readers.formats.pdf.tables.aligned import with_aligned_tables
from data_prep.readers.formats.pdf.tables.doubts import is_row_of_boxes
from data_prep.readers.formats.pdf.tables.finding import ruled_tables
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.tables.rules import Ruling, ruling_of, upright_rules
from data_prep.readers.formats.pdf.tables.spreadsheet import unseen_walls
from data_prep.readers.formats.pdf.tables.tagged import take_tagged_tables
from data_prep.readers.formats.pdf.tables.wording import CAPTION
from data_prep.readers.formats.pdf.text.cards import take_cards
from data_prep.readers.formats.pdf.text.columns import Item, regions
from data_prep.readers.formats.pdf.text.drop_caps import shrink_drop_caps
from data_prep.readers.formats.pdf.text.floats import Float, drawn_boxes, take_floats
from data_prep.readers.formats.pdf.text.letter_spacing import close_letter_spacing
from data_prep.readers.formats.pdf.text.paragraphs import (
    PlacedParagraph,
    paragraphs_of,
    without_stretched_spaces,
)
from data_prep.readers.formats.pdf.text.runs import add_line
from data_prep.readers.formats.pdf.text.spans import Line, Span, SpanIndex, lines_of, spans_of

_CELL_PADDING = 15  # between the text of a table and its frame, in points


@dataclass
class SpannedSheet:
    sheet: Sheet
    upright: list[Box]
    spans: list[Span]
    tagged_tables: list[PlacedTable]


def spanned(sheet: Sheet, tags: list[TaggedTable]) -> SpannedSheet:
    upright = upright_rules(sheet.rules)
    words = sheet.words
    shrink_drop_caps(words)
    close_letter_spacing(words)
    tables: list[PlacedTable] = []
    if tags:
        ruling = ruling_of(sheet.rules, upright, sheet.shades, SpanIndex([]))
        tables, words = take_tagged_tables(tags, words, ruling)
    spans = spans_of(words, upright + unseen_walls(words))
    return SpannedSheet(sheet, upright, spans, tables)


def lay_out(source: SpannedSheet, after_table: bool) -> list[Placed]:
    """`after_table` says that the page before ends in a table, which may run on."""
    index = SpanIndex(source.spans)
    ruling = ruling_of(source.sheet.rules, source.upright, source.sheet.shades, index)
    boxes = drawn_boxes(ruling, source.sheet.panels)
    cards = take_cards(index, boxes)
    tables = [*source.tagged_tables, *ruled_tables(index, ruling)]
    floats = take_floats(index, tables, boxes)
    items: list[Item] = [*tables, *(span for span in source.spans if span not in index.taken)]
    placed = _lay_out_items(items, ruling, after_table, floats)
    for each in floats:
        position = _place_of(each, placed)
        placed[position:position] = _lay_out_items(each.items, ruling, False, [])
    placed = _with_captions(placed) if floats else placed
    position = 0
    for card in cards:
        while position < len(placed) and placed[position].box.top < card.box.top:
            position += 1
        contents = _lay_out_items(card.items, ruling, False, [])
        placed[position:position] = contents
        position += len(contents)
    for item in placed:
        if isinstance(item, PlacedTable) and item not in source.tagged_tables:
            item.is_doubtful |= is_row_of_boxes(ruling.inside(item.box.grown(_CELL_PADDING)))
    return placed


def _lay_out_items(
    items: list[Item], ruling: Ruling, after_table: bool, floats: list[Float]
) -> list[Placed]:
    columns: list[list[Placed]] = []
    for region in regions(items):
        may_go_on = after_table and not columns
        columns.append(_with_captions(_lay_out_column(region, ruling, may_go_on, floats)))
    return joined_columns(columns)


def _place_of(box: Float, placed: list[Placed]) -> int:
    """After the prose beside it, unless that breaks off and may go on overleaf."""
    beside = [position for position, item in enumerate(placed) if item.box.meets(box.beside)]
    position = max(beside, default=len(placed) - 1)
    last = placed[position]
    return position if isinstance(last, PlacedParagraph) and last.is_open else position + 1


def _lay_out_column(
    region: list[Item], ruling: Ruling, after_table: bool, floats: list[Float]
) -> list[Placed]:
    obstacles = [each.box for each in floats]
    spans = [item for item in region if isinstance(item, Span)]
    column = around(item.box for item in spans or region)
    placed: list[Placed] = []
    in_order = sorted(region, key=lambda item: item.box.y)
    for is_text, items in groupby(in_order, key=lambda item: isinstance(item, Span)):
        if not is_text:
            placed += [item for item in items if isinstance(item, PlacedTable)]
            continue
        lines = lines_of(item for item in items if isinstance(item, Span))
        waiting: list[Line] = []
        lines = without_stretched_spaces(lines)
        for part in with_aligned_tables(lines, ruling, may_go_on=after_table and not placed):
            if isinstance(part, PlacedTable):
                placed += [*paragraphs_of(waiting, column, obstacles), part]
                waiting = []
            else:
                waiting.append(part)
        placed += paragraphs_of(waiting, column, obstacles)
    return placed


def _with_captions(placed: list[Placed]) -> list[Placed]:
    """Move each caption into its table. One that stands above is taken before one below."""
    kept: list[Placed] = []
    for item in placed:
        if isinstance(item, PlacedTable):
            # A caption may have its number on one line and its title on the next.
            for count in (1, 2):
                lines = [each for each in kept[-count:] if isinstance(each, PlacedParagraph)]
                is_brief = count == 1 or (len(lines) == 2 and len(lines[1].text) < 200)
                is_title = is_brief and not any(line.has_gaps for line in lines)
                if len(lines) == count and is_title and _is_caption(lines[0], item, 3 + 3 * count):
                    for line in lines:
                        add_line(item.caption, line.runs)
                    del kept[-count:]
                    break
        kept.append(item)

    with_lower_captions: list[Placed] = []
    for item in kept:
        table = with_lower_captions[-1] if with_lower_captions else None
        if (
            isinstance(table, PlacedTable)
            and isinstance(item, PlacedParagraph)
            and not table.caption
            and _is_caption(item, table, reach=2)
        ):
            table.caption = item.runs
        else:
            with_lower_captions.append(item)
    return with_lower_captions


def _is_caption(paragraph: PlacedParagraph, table: PlacedTable, reach: float) -> bool:
    gap = max(table.box.top - paragraph.box.bottom, paragraph.box.top - table.box.bottom)
    is_near = gap < reach * paragraph.size
    return is_near and len(paragraph.text) < 400 and CAPTION.match(paragraph.text) is not None
