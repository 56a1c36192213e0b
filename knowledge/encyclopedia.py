"""Local encyclopedia entries, looked up by entity."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from configs.schema import Columns, KnowledgeSettings
from data_prep.readers.reading import read_documents
from knowledge.documents.chunking import chunks, word_spans
from knowledge.entities.linker import Linker, Recogniser, write_names
from knowledge.store.staging import Collection, Source, StagedRow, new_database, open_database
from knowledge.tool import Passage

_MAX_ENTRIES, _CHUNKS_AN_ENTRY = 8, 200


def encyclopedia(settings: KnowledgeSettings, columns: Columns | None) -> Collection:
    sizes = (settings.chunk_tokens, settings.chunk_overlap)
    parse = partial(_parse, columns=columns, sizes=sizes)
    return Collection("encyclopedia", parse, _build, [sizes, columns and columns.model_dump()])


class LocalEncyclopedia:
    def __init__(self, folder: Path, recogniser: Recogniser | None) -> None:
        self._database = open_database(folder)
        self._linker = Linker(self._database, recogniser)

    def candidates(self, query: str, k: int) -> list[Passage]:
        """The chunks of the entries that the query names. An entry's opening has a head start."""
        mentions = sorted(self._linker.link(query), key=lambda mention: mention.start - mention.end)
        entries = list(dict.fromkeys(e for mention in mentions for e in mention.entities))
        select = "SELECT id, text, source FROM chunks WHERE entry = ? ORDER BY rowid LIMIT ?"
        return [
            Passage(row[0], row[1], row[2], 0.1 / (1 + rank) + 0.1 / (1 + position))
            for rank, entry in enumerate(entries[:_MAX_ENTRIES])
            for position, row in enumerate(
                self._database.execute(select, [entry, _CHUNKS_AN_ENTRY])
            )
        ]


def _parse(path: Path, columns: Columns | None, sizes: tuple[int, int]) -> Iterator[StagedRow]:
    """["article", title, aliases, [[id, text, place]]]"""
    for document in read_documents(path, columns):
        # A record with no title is filed under its first line, which is often its question.
        title = document.title or document.text.partition("\n")[0][:100]
        found = chunks(document, word_spans, *sizes)
        rows = [[chunk.id, chunk.text, chunk.source.removeprefix(str(path))] for chunk in found]
        yield ["article", title, document.aliases, rows]


def _build(sources: Sequence[Source], folder: Path) -> dict[str, Any]:
    entries: dict[str, int] = {}
    titles: dict[tuple[str, int], None] = {}
    aliases: dict[tuple[str, int], None] = {}
    articles = 0
    with new_database(folder) as database:
        database.execute("CREATE TABLE chunks (entry, id, text, source, UNIQUE (entry, id))")
        for source in sources:
            for _, title, others, rows in source.rows():
                entry = entries.setdefault(" ".join(title.casefold().split()), len(entries))
                titles[title, entry] = None
                aliases.update(dict.fromkeys((alias, entry) for alias in others))
                articles += 1
                database.executemany(
                    "INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?)",
                    ((entry, id_, text, source.path + place) for id_, text, place in rows),
                )
        write_names(database, (*titles, *aliases))
        [(count,)] = database.execute("SELECT count(*) FROM chunks")
    return {"entries": len(entries), "documents": articles, "chunks": count}
