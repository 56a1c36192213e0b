"""Local encyclopedia entries, looked up by entity."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from configs.schema import Columns, KnowledgeSettings
from data_prep.readers.reading import read_documents
from knowledge.documents.chunking import chunks, word_spans
from knowledge.entities.linker import Linker, Recogniser, longest_first, write_names
from knowledge.store.database import new_database, open_database
from knowledge.store.ledger import dumped
from knowledge.store.staging import Collection, Source, StagedRow
from knowledge.tool import Passage

_MAX_ENTRIES = 8
_CHUNKS_AN_ENTRY = 200
_MAX_FIRST_LINE_CHARACTERS = 100


class _Article(NamedTuple):
    """A staged row, after its tag. Articles with the same title make up one entry."""

    title: str
    aliases: Sequence[str]
    chunks: list[tuple[str, str, str]]  # id, text, and place in the file


def encyclopedia(settings: KnowledgeSettings, columns: Columns | None) -> Collection:
    size = settings.chunk_tokens
    overlap = settings.chunk_overlap
    return Collection(
        name="encyclopedia",
        parse=partial(_parse, columns=columns, size=size, overlap=overlap),
        build=_build,
        settings=[(size, overlap), dumped(columns)],
        columns=columns,
        with_columns=partial(encyclopedia, settings),
    )


class LocalEncyclopedia:
    def __init__(self, folder: Path, recogniser: Recogniser | None) -> None:
        self._database = open_database(folder)
        self._linker = Linker(self._database, recogniser)

    def candidates(self, query: str, k: int) -> list[Passage]:
        """The chunks of the entries that the query names. An entry's first chunks score higher."""
        named: list[int] = []
        for mention in longest_first(self._linker.link(query)):
            named += mention.entities
        entries = list(dict.fromkeys(named))[:_MAX_ENTRIES]

        select = "SELECT id, text, source FROM chunks WHERE entry = ? ORDER BY rowid LIMIT ?"
        passages = []
        for rank, entry in enumerate(entries):
            rows = self._database.execute(select, [entry, _CHUNKS_AN_ENTRY])
            for position, (chunk_id, text, source) in enumerate(rows):
                score = 0.1 / (1 + rank) + 0.1 / (1 + position)
                passages.append(Passage(chunk_id, text, source, score))
        return passages


def _parse(path: Path, columns: Columns | None, size: int, overlap: int) -> Iterator[StagedRow]:
    for document in read_documents(path, columns):
        # A record with no title is filed under its first line, which is often its question.
        title = document.title or document.text.partition("\n")[0][:_MAX_FIRST_LINE_CHARACTERS]
        placed_chunks = [
            (chunk.id, chunk.text, chunk.source.removeprefix(str(path)))
            for chunk in chunks(document, word_spans, size, overlap)
        ]
        yield ["article", *_Article(title, document.aliases, placed_chunks)]


def _build(sources: Sequence[Source], folder: Path) -> dict[str, Any]:
    entries: dict[str, int] = {}  # the number of each entry, by its folded title
    titles: dict[tuple[str, int], None] = {}  # an ordered set of (title, entry)
    aliases: dict[tuple[str, int], None] = {}  # an ordered set of (alias, entry)
    article_count = 0
    with new_database(folder) as database:
        database.execute("CREATE TABLE chunks (entry, id, text, source, UNIQUE (entry, id))")
        for source in sources:
            for _tag, *cells in source.rows():
                article = _Article(*cells)
                article_count += 1
                folded_title = " ".join(article.title.casefold().split())
                entry = entries.setdefault(folded_title, len(entries))
                titles[article.title, entry] = None
                for alias in article.aliases:
                    aliases[alias, entry] = None
                rows = [
                    (entry, chunk_id, text, source.path + place)
                    for chunk_id, text, place in article.chunks
                ]
                database.executemany("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?)", rows)
        write_names(database, (*titles, *aliases))
        chunk_count = database.execute("SELECT count(*) FROM chunks").fetchone()[0]
    return {"entries": len(entries), "documents": article_count, "chunks": chunk_count}
