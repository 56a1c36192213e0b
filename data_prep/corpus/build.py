"""The steps in their order. Each skips what an interrupted run had finished."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from configs.schema import DataSettings
from data_prep.corpus import steps
from data_prep.corpus.executors import run_step, start_executor
from data_prep.corpus.matching.contamination import Questions
from data_prep.corpus.matching.verdicts import decide
from data_prep.corpus.packing.sequences import describe_dataset, pack
from data_prep.corpus.packing.splits import Group, TooLittle, lay_out
from data_prep.corpus.report import summarise, write_report
from data_prep.corpus.sources import Source
from data_prep.corpus.workspace import Shard, Workspace
from data_prep.readers.reading import Reader, is_readable
from tcrag_core import models
from tcrag_core.errors import TcragError

_BYTES_A_READ_TASK = 16 << 20


class Build:
    def __init__(self, folder: Path, sources: Sequence[Source], data: DataSettings) -> None:
        start_executor(data.executor, folder)
        self._work, self._sources, self._data = Workspace(folder), sources, data
        self._shards: list[Shard] = []
        self._groups: list[Group] = []

    def run(
        self, tokenizer: Path, questions: Questions | None, paths: Sequence[str | Path]
    ) -> dict[str, Any]:
        """Returns the report."""
        work, data, sources = self._work, self._data, self._sources
        serialized = models.tokenizer_json(tokenizer)
        end = _end_token(tokenizer, serialized)
        work.write_object("questions", questions)
        work.write_object("tokenizer", serialized)
        weights = [source.settings.weight for source in sources]
        try:
            reader = self._read()
            if not (shards := self._shards):
                raise TooLittle(reader.nothing_read(paths or [source.name for source in sources]))
            kinds = [source.settings.kind for source in sources]
            run_step(steps.refine, [(s, kinds[s.source]) for s in shards], work, data.executor)
            decide(work, shards, [source.settings for source in sources])
            run_step(
                steps.tokenize,
                [(s, sources[s.source].name, end) for s in shards],
                work,
                data.executor,
            )
            self._groups = lay_out(work, shards, weights, data)
        except TooLittle:  # a rerun would end the same way
            shutil.rmtree(work.folder.parent)
            raise
        run_step(
            pack, [(group, data.sequence_length) for group in self._groups], work, data.executor
        )
        excluded = {
            "questions": questions.count if questions else 0,
            "too_short": questions.too_short if questions else 0,
        }
        report = summarise(work, sources, shards, self._groups, data.sequence_length)
        return report | {"excluded": excluded, "unreadable": reader.unreadable}

    def collect(self, folder: Path, report: dict[str, Any], fingerprint: str) -> None:
        """The workspace stays whole, in case this is interrupted too."""
        for group in self._groups:
            name = f"{group.split}/{group.name}.arrow"
            _link(self._work.folder / "packed" / name, folder / name)
        with (folder / "dropped.jsonl").open("wb") as dropped:
            for shard in self._shards:
                name = f"kept/{shard.name}.parquet"
                _link(self._work.folder / name, folder / name)
                dropped.write((self._work.folder / "dropped" / shard.name).read_bytes())
        describe_dataset(folder, self._groups, fingerprint)
        write_report(folder, report)

    def _read(self) -> Reader:
        work, reader = self._work, Reader()
        batches = [
            (n, batch) for n, source in enumerate(self._sources) for batch in _batches(source)
        ]
        jobs = [(f"{task:05}", batch) for task, (_, batch) in enumerate(batches)]
        run_step(steps.read, jobs, work, self._data.executor)
        for (source, _), (task, _) in zip(batches, jobs, strict=True):
            found = work.read_json(f"raw/{task}.json")
            reader.unreadable |= found["unreadable"]
            self._shards += (
                Shard(f"{task}-{n:05}", source, size) for n, size in enumerate(found["shards"])
            )
        work.write_json("shards.json", [shard.name for shard in self._shards])
        return reader


def _batches(source: Source) -> Iterator[Source]:
    """One task reads each. A graph's files name each other's ids, so they stay together."""
    files: list[Path] = []
    size = 0
    for file in source.files:
        files.append(file)
        size += file.stat().st_size if is_readable(file) else 0
        if size >= _BYTES_A_READ_TASK and source.settings.kind != "graph":
            yield replace(source, files=tuple(files))
            files, size = [], 0
    if files:
        yield replace(source, files=tuple(files))


def _end_token(folder: Path, serialized: str) -> int:
    """Chat models end a turn with their eos token; a document ends with <|endoftext|> if it can."""
    named = models.special_token(models.read_config(folder, "tokenizer_config.json"), "eos_token")
    ends = map(models.plain_tokenizer(serialized).token_to_id, ("<|endoftext|>", named or "</s>"))
    if (end := next((token for token in ends if token is not None), None)) is None:
        raise TcragError(f"The tokenizer in {folder} names no eos_token.")
    return int(end)


def _link(source: Path, destination: Path) -> None:
    destination.parent.mkdir(exist_ok=True)
    try:
        destination.hardlink_to(source)
    except OSError:  # some network file systems have no hard links
        shutil.copyfile(source, destination)
