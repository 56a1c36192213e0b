"""Texts with labelled mentions, in the formats of CMeEE and of the NCBI disease corpus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_prep.readers.document import Unreadable
from data_prep.readers.files import read_text
from data_prep.readers.reading import holds_records, read_records

Label = tuple[int, int, str]  # start, exclusive end, type

_PUBTATOR_TEXT = re.compile(r"[^|\t]+\|([ta])\|(.*)")


@dataclass(frozen=True)
class Labelled:
    text: str
    labels: frozenset[Label]


def read_labelled(path: Path) -> list[Labelled]:
    try:
        found = list(_cmeee(path) if holds_records(path) else _pubtator(path))
    except (KeyError, TypeError, ValueError, OverflowError):
        found = []
    if not found:
        raise Unreadable(path, "not a PubTator file, nor JSON with `text` and `entities` (CMeEE)")
    for item in found:
        if any(not 0 <= start < end <= len(item.text) for start, end, _ in item.labels):
            raise Unreadable(path, f"a mention lies outside the text {item.text[:40]!r}")
    return found


def _cmeee(path: Path) -> Iterator[Labelled]:
    for record in read_records(path):
        text, labels = str(record.fields["text"]), set()
        for entity in record.fields["entities"]:
            start, end = int(entity["start_idx"]), int(entity["end_idx"])
            # The first release counts the last character in; the second does not.
            exclusive = text[start:end] == entity.get("entity")
            labels.add((start, end if exclusive else end + 1, str(entity["type"])))
        yield Labelled(text, frozenset(labels))


def _pubtator(path: Path) -> Iterator[Labelled]:
    """Offsets run over the title, one space and the abstract. They outrank the quoted mention."""
    parts: list[str] = []
    labels: set[Label] = set()
    for line in read_text(path).split("\n"):
        if passage := _PUBTATOR_TEXT.fullmatch(line):
            if passage[1] == "t" and parts:
                yield Labelled(" ".join(parts), frozenset(labels))
                parts, labels = [], set()
            parts.append(passage[2])
        elif len(cells := line.split("\t")) > 4:
            labels.add((int(cells[1]), int(cells[2]), cells[4]))
    if parts:
        yield Labelled(" ".join(parts), frozenset(labels))
