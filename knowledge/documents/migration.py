"""Copy a version-1 table into one of version 2. No source file is read, and nothing is embedded."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data_prep.readers.document import make_document
from data_prep.readers.notices import not_printing
from data_prep.readers.paths import file_stem
from data_prep.readers.reading import holds_records
from knowledge.documents.chunk_table import ChunkTable, StoredChunk
from knowledge.documents.excerpts import rebuilt
from knowledge.documents.stored_files import ROWS_A_WRITE, StoredFiles
from knowledge.documents.terms import index_terms
from knowledge.metadata import document_metadata
from knowledge.models.embedding import Vectors
from knowledge.store import version_1
from knowledge.store.catalog import DOCUMENTS, Catalog
from knowledge.store.entries import Entry
from tcrag_core.output.progress import track

_LONGEST_TITLE = 120


class _Row(NamedTuple):
    chunk: StoredChunk
    vector: Vectors | None


def migrate_documents(catalog: Catalog) -> None:
    """Save the ledger with the new table. The old one stays as it is, for its readers."""
    version = version_1.table_version(catalog.folder, catalog.manifest)
    old = ChunkTable(catalog.folder / DOCUMENTS, version)
    stored = StoredFiles(catalog)
    entries = catalog.ledger.entries[DOCUMENTS]
    entries.update(version_1.read_entries(catalog.folder, catalog.manifest, DOCUMENTS))
    names = {entry.key: name for name, entry in entries.items()}

    described = set()
    batch: list[_Row] = []
    total = sum(entry.chunks for entry in entries.values())
    old_rows = track(_rows_in(old), "chunks migrated", total)
    for key, of_file in groupby(old_rows, lambda row: row.chunk.file):
        name = names[key]
        for rows in _documents_in(of_file, is_one=entries[name].documents == 1):
            if name not in described:
                entries[name] = _described(name, entries[name], rows[0].chunk)
                described.add(name)
            batch += _upgraded(rows, entries[name])
            if len(batch) >= ROWS_A_WRITE:
                _write(batch, stored.table)
                batch = []
    _write(batch, stored.table)
    for entry in entries.values():
        stored.record(entry)
    stored.finish()


def _rows_in(table: ChunkTable) -> Iterator[_Row]:
    for chunks, vectors in table.rows_of(None):
        for number, chunk in enumerate(chunks):
            yield _Row(chunk, None if vectors is None else vectors[number])


def _documents_in(rows: Iterator[_Row], is_one: bool) -> Iterator[list[_Row]]:
    """In a file of several documents, only the sections can be told apart."""
    document: list[_Row] = []
    for _, section in groupby(rows, lambda row: row.chunk.section):
        document += section
        if not is_one or len(document) >= ROWS_A_WRITE:
            yield document
            document = []
    if document:
        yield document


def _described(name: str, entry: Entry, first: StoredChunk) -> Entry:
    """The first chunk shows how the file is cited, and may give its title, date and edition."""
    path = Path(name)
    entry = replace(entry, cited=version_1.cited_path(name, first.source))
    if entry.documents != 1 or holds_records(path):
        return entry
    first_line, has_more, _ = first.text.partition("\n")
    heading = first.source.partition(", § ")[2]
    title = first_line.removesuffix(f": {heading}")
    if not has_more or len(title) > _LONGEST_TITLE or title.endswith((".", "。")):
        title = file_stem(path)
    with not_printing():
        found = document_metadata(make_document(path, title, first.text), entry.found, {})
    return replace(entry, found=found)


def _upgraded(rows: list[_Row], entry: Entry) -> list[_Row]:
    excerpts = []
    for _, section in groupby((row.chunk for row in rows), lambda chunk: chunk.section):
        chunks = list(section)
        excerpts += rebuilt([chunk.text for chunk in chunks], chunks[0].source)
    all_terms = index_terms([row.chunk.text for row in rows])
    return [
        _Row(row.chunk._replace(terms=terms, excerpt=excerpt, metadata=entry.found), row.vector)
        for row, terms, excerpt in zip(rows, all_terms, excerpts, strict=True)
    ]


def _write(rows: list[_Row], table: ChunkTable) -> None:
    vectors = [row.vector for row in rows if row.vector is not None]
    table.add([row.chunk for row in rows], np.stack(vectors) if vectors else None)
