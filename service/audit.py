"""Append to the audit log. `agent/trace/audit_log.py` has its format, and reads it."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent.trace.audit_log import AuditLine
from service.errors import AuditFailed
from service.monitoring import log
from tcrag_core.errors import TcragError

_PRIVATE = 0o600
_FOR_OTHERS = stat.S_IRWXG | stat.S_IRWXO


class AuditLog:
    """The file is opened for each line, so it can be renamed, emptied or deleted at any time."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        try:
            with self._opened():
                pass
        except OSError as error:
            raise TcragError(
                f"The audit log {path} cannot be written: {_cause(error)}. Mend that, or change "
                "service.audit_log."
            ) from None

    def append(self, line: AuditLine) -> None:
        try:
            with self._opened() as file:
                _append_whole(file, line.encoded())
        except OSError as error:
            cause = _cause(error)
            log.error(
                "The audit log %s has no line for the request %s: %s",
                self._path,
                line.request_id,
                cause,
            )
            raise AuditFailed(
                f"The audit log cannot be written ({cause}), so no answer is given."
            ) from None

    @contextmanager
    def _opened(self) -> Iterator[int]:
        """A descriptor, whose lock keeps out the other workers until it is closed."""
        file = os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, _PRIVATE)
        try:
            mode = os.fstat(file).st_mode
            if not stat.S_ISREG(mode):
                raise OSError("it is not a regular file")
            if mode & _FOR_OTHERS:
                os.fchmod(file, _PRIVATE)
                log.warning("The audit log %s was open to others, and is private now.", self._path)
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file
        finally:
            os.close(file)


def _append_whole(file: int, line: bytes) -> None:
    # 1. A writer that was killed may have left half a line, which this one must not join.
    size = os.fstat(file).st_size
    if size and os.pread(file, 1, size - 1) != b"\n":
        line = b"\n" + line

    # 2. A disk that fills up takes only the start of a line, which is then taken back.
    unwritten = memoryview(line)
    try:
        while unwritten:
            unwritten = unwritten[os.write(file, unwritten) :]
    except OSError:
        with suppress(OSError):  # A file may be append-only.
            os.ftruncate(file, min(size, os.fstat(file).st_size))
        raise


def _cause(error: OSError) -> str:
    return error.strerror or str(error)
