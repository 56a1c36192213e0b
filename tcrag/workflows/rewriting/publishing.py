"""Write a source's finished rewrites, the dropped ones, and the count of both."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from tcrag.workflows.rewriting.store import Slot, Store
from tcrag_core.output.progress import track, warn
from tcrag_core.storage.atomic import new_file, write_json

Line = dict[str, str]


@dataclass
class Report:
    """What became of one source."""

    model_written_by: str
    documents: int = 0  # those that were rewritten
    held_out: int = 0
    beyond_max_documents: int = 0
    passages: int = 0
    kept: Counter[str] = field(default_factory=Counter)  # by form
    dropped: Counter[str] = field(default_factory=Counter)  # by reason


def dropped_file(folder: Path, source: str) -> Path:
    """It lies outside the source's folder, all of whose files are trained on."""
    return folder / f"{source}.dropped.jsonl"


def publish(store: Store, folder: Path, source: str, slots: Sequence[Slot], report: Report) -> None:
    """A run that keeps nothing leaves the earlier rewrites in place."""
    # A kill leaves such files behind, and they may be large.
    for leftover in [*folder.glob(".*.partial"), *(folder / source).glob(".*.partial")]:
        leftover.unlink()

    with _new_lines(dropped_file(folder, source)) as file:
        for line in _lines(store, source, slots, report):
            if "reason" in line:
                report.dropped[line["reason"]] += 1
                print(json.dumps(line, ensure_ascii=False), file=file)
            else:
                report.kept[line["form"]] += 1

    if report.kept:
        path = folder / source / "rewrites.jsonl"
        _warn_if_fewer(path, report.kept.total())
        with _new_lines(path) as file:
            for line in _lines(store, source, slots, report):
                if "reason" not in line:
                    print(json.dumps(line, ensure_ascii=False), file=file)
    write_json(folder / f"{source}.report.json", vars(report))


def _lines(store: Store, source: str, slots: Sequence[Slot], report: Report) -> Iterator[Line]:
    """A dropped rewrite has no `text`, so that it is never mistaken for one to train on."""
    for passage in track(store.passages(source), f"saving {source}", report.passages):
        replies = store.replies(passage)
        for slot in slots:
            reply = replies[slot]
            if reply.fault:
                own = {**reply.fault._asdict(), "reply": reply.text, "passage": passage.text}
            else:
                own = {"text": reply.text}
            yield {
                **own,
                "of": passage.original,
                "source": source,
                "form": slot.form,
                "model": report.model_written_by,
            }


def _warn_if_fewer(path: Path, count: int) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        earlier = sum(1 for _ in file)
    if earlier > count:
        warn(
            f"{path} had {earlier:,} rewrites, and now has {count:,}. All replies are still "
            "stored, so a run with the earlier model and settings brings them back."
        )


@contextmanager
def _new_lines(path: Path) -> Iterator[TextIO]:
    with new_file(path) as partial, partial.open("w", encoding="utf-8") as file:
        yield file
