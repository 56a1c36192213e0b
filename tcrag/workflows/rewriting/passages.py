"""The passages of a packed corpus that may be rewritten."""

import heapq
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from data_prep.corpus.stage import CORPUS
from tcrag_core.errors import TcragError, explained
from tcrag_core.text.sentences import Stretch
from tcrag_core.text.units import Unit, completed, placed_units, written

# In UTF-8, this is about 250 words of English or 500 characters of Chinese.
PASSAGE_BYTES = 1500
_LONGEST_UNIT = 500  # characters
_LONGEST_TITLE = 200
_MOST_HEADING_BYTES = 120
_PART = re.compile(r"(?P<book>.*), part (?P<number>\d+)", re.DOTALL)
_NUMBERED = re.compile(r"[(（]?(?:\d{1,2}|[一二三四五六七八九十]{1,3})[.、)）]")
_NOT_REWRITTEN = {"chat": "holds chats", "rewrite": "holds rewrites already"}
_PACK_AGAIN = "Delete it, and run `make data DATA=PATH` again."


class Original(NamedTuple):
    id: str
    text: str


class Corpus:
    """Its documents are cleaned, masked and decontaminated already."""

    def __init__(self, folder: Path) -> None:
        CORPUS.require(folder, "Run `make data DATA=PATH` first.")
        self._folder = folder
        with explained(f"{folder} is damaged", _PACK_AGAIN, OSError, ValueError, KeyError):
            sources = json.loads((folder / "report.json").read_bytes())["sources"]
            self._kinds: dict[str, str] = {name: entry["kind"] for name, entry in sources.items()}
            self._held_out = _held_out_ids(folder)

    def require_sources(self, names: Sequence[str]) -> None:
        usable = [name for name, kind in self._kinds.items() if kind not in _NOT_REWRITTEN]
        choice = f"Choose among these: {', '.join(usable)}."
        if not names:
            raise TcragError(f"Name the sources to rewrite: make rewrite REWRITE=NAME. {choice}")
        for name in names:
            if name not in self._kinds:
                raise TcragError(f"{self._folder} has no source named {name}. {choice}")
            if name not in usable:
                raise TcragError(f"{name} {_NOT_REWRITTEN[self._kinds[name]]}. {choice}")
            if Path(name).name != name or name.startswith("."):
                raise TcragError(f"No folder of rewrites can be named {name}. Rename the source.")

    def is_held_out(self, original: Original) -> bool:
        """A rewrite of such a document would teach the model what it is then tested on."""
        return int(original.id, 16) in self._held_out

    def last_id_of_sample(self, source: str, size: int) -> str:
        """An id is a hash, so the smallest ones are a fair sample, and part of any larger one."""
        ids = (each.id for each in self.originals(source) if not self.is_held_out(each))
        return max(heapq.nsmallest(size, ids), default="")

    def originals(self, source: str) -> Iterator[Original]:
        """A later part of a book opens with the book's title, or else with an empty line.

        Its own first line may be the heading of one drug, which must not head all its passages.
        """
        book = ""
        title = ""
        for row in self._rows(source):
            text = row["text"]
            part = _PART.fullmatch(row["origin"])
            if part and part["number"] == "1":
                book = part["book"]
                title = _title(text)
            elif part:
                opening = f"{title}\n" if part["book"] == book else "\n"
                text = opening + text.removeprefix(opening)
            yield Original(row["id"], text)

    def _rows(self, source: str) -> Iterator[dict[str, str]]:
        for path in sorted((self._folder / "kept").glob("*.parquet")):
            with explained(f"{self._folder} is damaged", _PACK_AGAIN, pa.ArrowException):
                shard = pyarrow.parquet.ParquetFile(path)
                # A shard has one source, and a few megabytes of it.
                if shard.read(["source"])["source"][:1].to_pylist() != [source]:
                    continue
                rows = shard.read(["id", "origin", "text"]).to_pylist()
            yield from rows


def _held_out_ids(folder: Path) -> set[int]:
    ids: set[int] = set()
    for path in (folder / "validation").glob("*.arrow"):
        with pa.OSFile(str(path)) as file:
            for batch in pa.ipc.open_stream(file):
                ids.update(pa.compute.list_flatten(batch["document_ids"]).to_pylist())
    return ids


def passages_of(text: str) -> Iterator[str]:
    """Cut between sentences, rows or items. Each passage has the title and its own heading."""
    if len(text.encode()) <= PASSAGE_BYTES:
        yield text
        return
    placed = placed_units(text, Stretch(0, len(text)), longest=_LONGEST_UNIT)
    units = {unit.number: unit for unit, _ in placed}
    title = _title(text)
    for numbers in _runs(list(units.values())):
        body = written(units[number] for number in completed(units, numbers))
        yield body if body.startswith(title) else f"{title}\n{body}"


def _title(text: str) -> str:
    """The first line, unless it is running text, or only the first of several headings."""
    line, _, rest = text.partition("\n")
    is_running_text = not rest or len(line) > _LONGEST_TITLE or line.endswith((".", "。"))
    return "" if is_running_text or _NUMBERED.match(line) else line


def _runs(units: Sequence[Unit]) -> Iterator[list[int]]:
    """Runs of about equal size, so that the last one is no scrap."""
    sizes = [len(f"{unit.space}{unit.text}".encode()) for unit in units]
    count = -(-sum(sizes) // PASSAGE_BYTES)
    share = sum(sizes) / count
    leads = {unit.lead for unit in units}
    run: list[int] = []
    size = 0
    for unit, unit_size in zip(units, sizes, strict=True):
        run.append(unit.number)
        size += unit_size
        # A heading stays with what it heads.
        is_a_heading = unit.number in leads and unit_size <= _MOST_HEADING_BYTES
        if size >= share and not is_a_heading:
            yield run
            run = []
            size = 0
    if run:
        yield run
