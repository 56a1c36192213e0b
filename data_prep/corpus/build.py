"""The steps in their order. Each skips what an interrupted run had finished."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from configs.schema import DataSettings
from data_prep.corpus import steps, tokenizing
from data_prep.corpus.chat_sources import chat_tokenizer_files
from data_prep.corpus.executors import Job, run_step, start_executor
from data_prep.corpus.matching.contamination import Questions
from data_prep.corpus.matching.verdicts import decide
from data_prep.corpus.mix import mix_warnings
from data_prep.corpus.packing.sequences import PackJob, describe_dataset, pack
from data_prep.corpus.packing.splits import Group, TooLittle, lay_out
from data_prep.corpus.report import summarise, write_report
from data_prep.corpus.sources import SHARES_FILE, Source, shares_of
from data_prep.corpus.text.identifiers import KINDS_ABOUT_PATIENTS
from data_prep.corpus.workspace import Shard, Workspace
from data_prep.readers.notices import notify
from data_prep.readers.paths import stored_size
from data_prep.readers.reading import Reader, is_readable
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import waiting

_BYTES_PER_READ_JOB = 16 << 20


class Build:
    """One corpus in the making, in a folder of work files."""

    def __init__(self, folder: Path, sources: Sequence[Source], data: DataSettings) -> None:
        start_executor(data.executor, folder)
        self._work = Workspace(folder)
        self._sources = sources
        self._data = data
        self._shards: list[Shard] = []
        self._groups: list[Group] = []

    def run(
        self, tokenizer: Path, questions: Questions | None, paths: Sequence[str | Path]
    ) -> dict[str, Any]:
        """Run every step, and return the report. `paths` are named if they hold no text."""
        serialized = models.tokenizer_json(tokenizer)
        end_token = _end_token(tokenizer, serialized)
        self._work.write_object("questions", questions)
        self._work.write_object("tokenizer", serialized)
        chat_files = chat_tokenizer_files(self._sources, tokenizer)
        self._work.write_object("chat_tokenizer", chat_files)

        try:
            unreadable = self._read(paths, has_template=chat_files is not None)
            self._refine()
            with waiting("finding duplicates"):
                decide(self._work, self._shards, [source.settings for source in self._sources])
            self._tokenize(end_token)
            self._pack()
        except TooLittle:
            # A rerun would end the same way, so the work files are of no use.
            shutil.rmtree(self._work.folder.parent)
            raise

        with waiting("writing the report"):
            report = summarise(
                self._work,
                sources=self._sources,
                shards=self._shards,
                groups=self._groups,
                sequence_length=self._data.sequence_length,
            )
        report["excluded"] = {
            "questions": questions.count if questions else 0,
            "too_short": questions.too_short if questions else 0,
        }
        report["unreadable"] = unreadable
        report["warnings"] = mix_warnings(report, self._data.sequence_length)
        return report

    def collect(self, folder: Path, report: dict[str, Any], fingerprint: str) -> None:
        """Put the corpus into `folder`. The work files stay, in case this is interrupted too."""
        work = self._work.folder
        for group in self._groups:
            name = f"{group.path}.arrow"
            _link(work / "packed" / name, folder / name)
        with (folder / "dropped.jsonl").open("wb") as dropped:
            for shard in self._shards:
                name = f"kept/{shard.name}.parquet"
                _link(work / name, folder / name)
                dropped.write((work / "dropped" / shard.name).read_bytes())
        describe_dataset(folder, self._groups, fingerprint)
        write_report(folder, report)

    def _read(self, paths: Sequence[str | Path], *, has_template: bool) -> dict[str, str]:
        """Turn the files into shards. Returns the cause for each file that is unreadable."""
        jobs: list[steps.ReadJob] = []
        for number, source in enumerate(self._sources):
            for batch in _batches(source):
                jobs.append(steps.ReadJob(f"{len(jobs):05}", number, batch, has_template))
        self._run_step(steps.read, jobs)

        reader = Reader()
        for job in jobs:
            figures = self._work.read_json(f"raw/{job.name}.json")
            reader.unreadable |= figures["unreadable"]
            for file, place, message in figures["notices"]:
                notify(Path(file), place, message)
            for number, size in enumerate(figures["shards"]):
                name = f"{job.name}-{number:05}"
                self._shards.append(Shard(name, source=job.source_number, documents=size))
        self._work.write_json("shards.json", [shard.name for shard in self._shards])

        if not self._shards:
            named = paths or [source.name for source in self._sources]
            raise TooLittle(reader.nothing_read(named))
        return reader.unreadable

    def _refine(self) -> None:
        jobs = []
        for shard in self._shards:
            settings = self._sources[shard.source].settings
            is_about_patients = settings.about_patients
            if is_about_patients is None:
                is_about_patients = settings.kind in KINDS_ABOUT_PATIENTS
            jobs.append(steps.RefineJob(shard, settings.kind, is_about_patients))
        self._run_step(steps.refine, jobs)

    def _tokenize(self, end_token: int) -> None:
        length = self._data.sequence_length
        jobs = [
            tokenizing.TokenizeJob(shard, self._sources[shard.source].name, end_token, length)
            for shard in self._shards
        ]
        self._run_step(tokenizing.tokenize, jobs)

    def _pack(self) -> None:
        try:
            with waiting("choosing the held-out documents, and the order of the rest"):
                layout = lay_out(
                    self._work, self._shards, self._sources, self._data.validation_fraction
                )
        except TooLittle as error:
            raise TooLittle(" ".join([str(error), *self._why_too_little()])) from None
        self._work.write_json(SHARES_FILE, shares_of(self._sources))
        self._groups = layout.groups

        revisions = [
            tokenizing.ReviseJob(shard, self._sources[shard.source].name)
            for shard in layout.revised
        ]
        self._run_step(tokenizing.revise, revisions)
        has_chats = self._work.has("masks")
        jobs = [
            PackJob(group, self._data.sequence_length, has_loss_mask=has_chats)
            for group in self._groups
        ]
        self._run_step(pack, jobs)

    def _why_too_little(self) -> Iterator[str]:
        """No report is written, so the error has to say where the documents went."""
        dropped: Counter[str] = Counter()
        faults = set()
        for shard in self._shards:
            figures = self._work.read_json(f"tokens/{shard.name}.json")
            dropped.update(figures["dropped"])
            faults |= {row["detail"] for row in figures["samples"] if row["reason"] == "not_a_chat"}
        if dropped:
            counts = ", ".join(f"{count:,} {reason}" for reason, count in sorted(dropped.items()))
            yield f"Dropped: {counts}."
        if faults:
            yield f"A record is not a chat if {', or '.join(sorted(faults))}."
        if dropped["too_long"]:
            limit = self._data.sequence_length
            yield f"A chat's first reply must end within data.sequence_length ({limit:,} tokens)."
        if any(source.settings.kind == "rewrite" for source in self._sources):
            yield "Rewrites do not count, since they are never held out."

    def _run_step(self, function: Callable[[Workspace, Job], None], jobs: Sequence[Job]) -> None:
        run_step(function, jobs, self._work, self._data.executor)


def _batches(source: Source) -> Iterator[Source]:
    """The source in parts, one for each job that reads it."""
    can_split = source.settings.kind != "graph"  # A graph's files name each other's ids.
    files: list[Path] = []
    size = 0
    for file in source.files:
        files.append(file)
        if is_readable(file):
            size += stored_size(file)
        if can_split and size >= _BYTES_PER_READ_JOB:
            yield replace(source, files=tuple(files))
            files = []
            size = 0
    if files:
        yield replace(source, files=tuple(files))


def _end_token(folder: Path, serialized: str) -> int:
    """The token that ends a document.

    That is <|endoftext|> if the tokenizer has it, since a chat model's eos token ends a turn.
    """
    config = models.read_config(folder, "tokenizer_config.json")
    eos = models.special_token(config, "eos_token") or "</s>"
    tokenizer = models.plain_tokenizer(serialized)
    for name in ("<|endoftext|>", eos):
        token = tokenizer.token_to_id(name)
        if token is not None:
            return int(token)
    raise TcragError(f"The tokenizer in {folder} names no eos_token.")


def _link(source: Path, destination: Path) -> None:
    destination.parent.mkdir(exist_ok=True)
    try:
        destination.hardlink_to(source)
    except OSError:  # Some network file systems have no hard links.
        shutil.copyfile(source, destination)
