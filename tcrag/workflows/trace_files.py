"""Read files from `tcrag ask --json`, JSON Lines of such, audit logs and evaluations."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from agent import Result
from agent.result import read_trace, stored_trace
from agent.trace.audit_log import is_audit_log, read_audit_log
from agent.trace.untraced import NOTHING, Untraced
from data_prep.readers.files import file_type, find_files, read_lines
from evaluation.scoring.scores import is_right
from evaluation.store import ANSWERS
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import track, warn
from tcrag_core.storage.atomic import write_json
from tcrag_core.text.given import user_path

_BESIDE = "asked_with"


@dataclass(frozen=True)
class StoredTrace:
    """A trace, with what its file knows beside it."""

    result: Result
    untraced: Untraced = NOTHING
    document: str = ""  # The question is known to be about this.
    is_wrong: bool = False  # The evaluation has marked the answer so.

    @property
    def has_history(self) -> bool:
        return bool(self.untraced.history)


class _Beside(BaseModel):
    untraced: Untraced = NOTHING
    document: str = ""


def read_traces(paths: Sequence[str | Path]) -> Iterator[StoredTrace]:
    named = _named_files(paths)
    files = find_files(named)
    for file in track(files, "files of traces read", len(files)):
        if is_audit_log(file):
            yield from _audited_traces(file)
        elif file.is_file() and file.stat().st_size == 0:  # logrotate has just begun a new log.
            warn(f"{file} is empty, and was passed over.")
        elif file_type(file) == ".jsonl":
            yield from _line_traces(file)
        elif file_type(file) == ".json" or file in named:  # A named file may have any extension.
            yield _file_trace(file)


def write_trace(path: Path, trace: StoredTrace) -> None:
    """As `tcrag ask --json` would, with one more key for what the trace itself does not hold."""
    beside = _Beside(untraced=trace.untraced, document=trace.document)
    write_json(path, trace.result.to_dict() | {_BESIDE: beside.model_dump(mode="json")})


def _file_trace(file: Path) -> StoredTrace:
    result = read_trace(file)
    return _with_what_is_beside(result, json.loads(file.read_bytes()), file)


def _with_what_is_beside(result: Result, stored: dict[str, Any], place: object) -> StoredTrace:
    try:
        beside = _Beside.model_validate(stored.get(_BESIDE, {}))
    except ValidationError:
        raise TcragError(f"{place} has a damaged `{_BESIDE}`. Delete that key.") from None
    return StoredTrace(result, beside.untraced, beside.document)


def _named_files(paths: Sequence[str | Path]) -> list[Path]:
    """An evaluation's folder stands for its answers."""
    named = []
    for given in paths:
        path = user_path(given)
        is_evaluation = (path / ANSWERS).is_file()
        named.append(path / ANSWERS if is_evaluation else path)
    return named


def _audited_traces(file: Path) -> Iterator[StoredTrace]:
    """A question that was refused, or whose client left, has no trace."""
    for line in read_audit_log(file):
        result = line.result(file)
        if result:
            yield StoredTrace(result, line.untraced(file))


def _line_traces(file: Path) -> Iterator[StoredTrace]:
    """A line is a trace, or an evaluation's answer with its trace under `result`."""
    for number, line in enumerate(read_lines(file), 1):
        if not line.strip():
            continue
        try:
            stored = json.loads(line)
            trace = stored.get("result", stored)
        except (ValueError, AttributeError, RecursionError):
            raise TcragError(f"{file}, line {number} is not a trace in JSON.") from None
        if trace is not None:  # A baseline's answer has none.
            place = f"{file}, line {number}"
            found = _with_what_is_beside(stored_trace(trace, place), trace, place)
            yield replace(found, is_wrong=_is_marked_wrong(stored))


def _is_marked_wrong(line: dict[str, Any]) -> bool:
    """A bare trace has no marks."""
    try:
        return not is_right(line["form"], line["metrics"])
    except (KeyError, TypeError):
        return False
