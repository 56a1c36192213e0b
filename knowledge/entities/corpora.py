"""Texts with labelled mentions, in the formats of CMeEE and of the NCBI disease corpus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from data_prep.readers.document import Unreadable
from data_prep.readers.files import read_text
from data_prep.readers.reading import holds_records, read_records

_PUBTATOR_TEXT = re.compile(r"[^|\t]+\|(?P<part>[ta])\|(?P<text>.*)")  # a title or an abstract


class Label(NamedTuple):
    start: int
    end: int  # exclusive
    type: str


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
        for label in item.labels:
            if not 0 <= label.start < label.end <= len(item.text):
                raise Unreadable(path, f"a mention lies outside the text {item.text[:40]!r}")
    return found


def _cmeee(path: Path) -> Iterator[Labelled]:
    for record in read_records(path):
        text = str(record.fields["text"])
        labels = set()
        for entity in record.fields["entities"]:
            start = int(entity["start_idx"])
            end = int(entity["end_idx"])
            # In CMeEE's first release the end is the last character. In its second it is one more.
            is_exclusive = text[start:end] == entity.get("entity")
            if not is_exclusive:
                end += 1
            labels.add(Label(start, end, str(entity["type"])))
        yield Labelled(text, frozenset(labels))


def _pubtator(path: Path) -> Iterator[Labelled]:
    """Offsets run over the title, one space and the abstract.

    Where a line's offsets and its quoted mention disagree, the offsets are believed.
    """
    parts: list[str] = []
    labels: set[Label] = set()
    for line in read_text(path).split("\n"):
        cells = line.split("\t")
        if match := _PUBTATOR_TEXT.fullmatch(line):
            is_title = match["part"] == "t"
            if is_title and parts:
                yield Labelled(" ".join(parts), frozenset(labels))
                parts = []
                labels = set()
            parts.append(match["text"])
        elif len(cells) >= 5:
            _pmid, start, end, _mention, entity_type = cells[:5]
            labels.add(Label(int(start), int(end), entity_type))
    if parts:
        yield Labelled(" ".join(parts), frozenset(labels))
