"""Recognise the releases' tables by their columns, and stage the few columns that are used."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from data_prep.readers.document import Unreadable
from data_prep.readers.fields import as_text, key_of
from data_prep.readers.files import file_type, read_lines
from data_prep.readers.reading import holds_records, read_records
from knowledge.records.tables import TABLES
from knowledge.store.staging import StagedRow

_GEM_LINE = re.compile(r"([VE]?\d{2,5}) +([A-Z]\w+) +(\d{5})\s*")  # CMS's own I9gem.txt


def parse_records(path: Path) -> Iterator[StagedRow]:
    if not holds_records(path):
        yield from _gem_text(path)
        return
    if "procedure" in path.name.lower():  # MIMIC-III gives these the columns of diagnoses
        raise Unreadable(path, "procedures are not used")
    records = read_records(path)
    first = next(records, None)
    if first is None:
        return  # The file is a header alone, as the demo's NOTEEVENTS.csv is.
    present = {key_of(column): column for column in first.fields}
    for tag, table in TABLES.items():
        wanted = [key_of(field) for field in table._fields]
        if all(key in present for key in wanted):
            columns = [present[key] for key in wanted]
            for record in chain([first], records):
                cells = [as_text(record.fields.get(column)) for column in columns]
                yield [tag, *cells]
            return
    raise Unreadable(path, "not one of the tables of MIMIC, eICU or the ICD mapping that are used")


def _gem_text(path: Path) -> Iterator[StagedRow]:
    if file_type(path) != ".txt":
        raise Unreadable(path, "not a table")
    for line in read_lines(path):
        if not line.strip():
            continue
        match = _GEM_LINE.fullmatch(line)
        if not match:
            raise Unreadable(path, "not a table")
        yield ["gem", *match.groups()]
