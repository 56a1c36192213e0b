"""The lines of the service's audit log, and how they are read."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from agent.result import Event, Result, stored_trace
from agent.trace.untraced import Untraced
from data_prep.readers.archives import member_at
from data_prep.readers.files import open_stream
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn

FORMAT = "tcrag-audit"
VERSION = 1
# The keys may have been sorted. Inside a JSON string these quotes would be escaped.
_MARK = re.compile(rb'"format" *: *"tcrag-audit"')
_MAX_LINE_BYTES = 256 << 20
_LOOKED_AT_BYTES = 1 << 20
_TORN_LINES_NAMED = 10

Outcome = Literal["answered", "failed", "refused", "left"]


@dataclass(frozen=True, kw_only=True)
class AuditLine:
    time: str  # The request ended then. It is in UTC, as ISO 8601 writes it.
    request_id: str
    route: str
    key: str | None  # This is the key's name.
    outcome: Outcome
    error: str | None = None
    model: str | None = None  # This and the next are fingerprints.
    knowledge_base: str | None = None
    knowledge_base_after: str | None = None  # It was replaced by this one during the answer.
    question: str | None = None
    history: list[list[str]] = field(default_factory=list)
    schema: dict[str, Any] | None = None  # This and the next are as the caller gave them.
    max_tokens: int | None = None
    trace: dict[str, Any] | None = None  # This is `Result.to_dict()`.
    events: list[dict[str, Any]] = field(default_factory=list)  # An unfinished answer has these.

    def encoded(self) -> bytes:
        """Half of a surrogate pair, which a client's JSON can hold, stays a JSON escape."""
        stored = {"format": FORMAT, "version": VERSION, **vars(self)}
        text = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace") + b"\n"

    def result(self, log: Path) -> Result | None:
        if self.trace is None:
            return None
        return stored_trace(self.trace, f"{log}, request {self.request_id}")

    def untraced(self, log: Path) -> Untraced:
        try:
            history = tuple((asked, answer) for asked, answer in self.history)
        except ValueError:
            raise TcragError(f"{log}, request {self.request_id} has a damaged history.") from None
        return Untraced(history, self.schema, self.max_tokens)

    def events_so_far(self, log: Path) -> list[Event]:
        """JSON has no infinity, so a state that has no value yet is stored as null."""
        events = []
        for event in self.events:
            is_unscored = event.get("state") is None
            events.append(event | {"state": math.inf} if is_unscored else event)
        try:
            return _EVENTS.validate_python(events)
        except ValidationError:
            raise TcragError(f"{log}, request {self.request_id} has a damaged event.") from None


_LINE = TypeAdapter(AuditLine)
_EVENTS = TypeAdapter(list[Event])


def is_audit_log(path: Path) -> bool:
    """This goes by the content, since logrotate gives names such as audit.log.2.gz."""
    if not (path.is_file() or member_at(path)):  # A look into a pipe would use up its content.
        return False
    with open_stream(path) as file:
        return _MARK.search(file.read(_LOOKED_AT_BYTES)) is not None


def read_audit_log(path: Path) -> Iterator[AuditLine]:
    """One line at a time. A torn line is passed over, with a warning."""
    torn = 0
    for number, line in enumerate(_lines(path), 1):
        try:
            stored = json.loads(line) if line else None
        except (ValueError, RecursionError):
            torn += 1
            if torn <= _TORN_LINES_NAMED:
                warn(
                    f"{path}, line {number} is torn, and was passed over. Its writer was killed "
                    "or is still writing, or the file was cut."
                )
            continue
        if line:
            yield _validated(stored, f"{path}, line {number}")
    if torn > _TORN_LINES_NAMED:
        warn(f"{path} has {torn:,} torn lines in all.")


def find_request(path: Path, request_id: str) -> AuditLine:
    """The start of an id will do, if no other has it."""
    start = request_id.strip().lower()
    found = None
    for line in read_audit_log(path):
        if line.request_id == start:
            return line
        if line.request_id.startswith(start):
            if found:
                raise TcragError(f"Several requests of {path} start with {start!r}. Give more.")
            found = line
    if found is None:
        raise TcragError(f"{path} has no request {start[:80]!r}. An older log may have it.")
    return found


def _lines(path: Path) -> Iterator[bytes]:
    """These are bytes, since a line may be torn in the middle of a character."""
    with open_stream(path) as file:
        while line := file.readline(_MAX_LINE_BYTES):
            if len(line) == _MAX_LINE_BYTES:
                raise TcragError(f"{path} has a line of over 256 MiB, too long for an audit log.")
            yield line.lstrip(b"\0").strip()  # A power cut can leave zeros before a line.


def _validated(stored: Any, place: str) -> AuditLine:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise TcragError(f"{place} is not a line of an audit log.")
    version = stored.get("version")
    if isinstance(version, int) and version > VERSION:
        raise TcragError(f"{place} is of version {version}. Upgrade tcrag to read it.")
    try:
        return _LINE.validate_python(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        raise TcragError(f"{place} is damaged: {fault['loc'][0]}: {fault['msg']}.") from None
