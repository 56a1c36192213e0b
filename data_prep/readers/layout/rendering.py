"""Turn blocks into one document, whose sections can be cited."""

from collections.abc import Iterable
from pathlib import Path

from data_prep.readers.document import Document, join_parts
from data_prep.readers.layout.blocks import Block, Heading, ListItem, Note, Table
from data_prep.readers.layout.inline import render, render_line, render_note


def render_document(path: Path, title: str, blocks: Iterable[Block]) -> Document:
    parts: list[tuple[str, list[str]]] = []
    section = ""
    for block in blocks:
        if isinstance(block, Heading):
            section = f"§ {render_line(block.text)}"
        place = block.place or section
        if not parts or parts[-1][0] != place:
            parts.append((place, []))
        parts[-1][1].append(_block_text(block))
    return join_parts(path, title, [(place, "\n".join(lines)) for place, lines in parts])


def _block_text(block: Block) -> str:
    if isinstance(block, Table):
        rows: dict[int, list[str]] = {}
        for cell in block.cells:
            rows.setdefault(cell.row, []).append(render_line(cell.text))
        return "\n".join([render_line(block.caption), *map(" | ".join, rows.values())])
    if isinstance(block, Note):
        return render_note(block)
    if isinstance(block, ListItem):
        return f"{block.marker} {render(block.text)}"
    return render(block.text)
