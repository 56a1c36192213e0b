"""How a start of the workers ended. They say so in small files, and the launcher reads those."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tcrag_core.system.processes import log_tail

# `refused` and `out_of_memory` would only happen again. `crashed` may not: it is an error of the
# device or between the ranks, or a rank that was killed and could say nothing.
Kind = Literal["refused", "out_of_memory", "stopped", "crashed"]
# One rank's end makes the others crash, so an earlier kind here explains a later one.
_FILES: dict[Kind, str] = {
    "refused": "failure.txt",
    "out_of_memory": ".out-of-memory",
    "stopped": ".stopped",
    "crashed": ".crashed",
}
_UNDER_WAY = ".under-way"
# torchrun ends its log with a report on the rank that failed first.
_KILLED = re.compile(
    r"Root Cause.*?rank +: (?P<rank>\d+).*?Signal \d+ \((?P<signal>SIG\w+)\)", re.DOTALL
)


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    cause: str
    got_under_way: bool  # the mock batch passed


def leave_outcome(folder: Path, kind: Kind, cause: str) -> None:
    """Only the first cause of each kind is kept. On a full disk the launcher quotes the log."""
    with suppress(OSError), (folder / _FILES[kind]).open("x", encoding="utf-8") as file:
        file.write(cause)


def mark_under_way(folder: Path) -> None:
    (folder / _UNDER_WAY).touch()


def clear_outcome(folder: Path) -> None:
    for name in (*_FILES.values(), _UNDER_WAY):
        (folder / name).unlink(missing_ok=True)


def read_outcome(folder: Path, log: Path) -> Outcome:
    """Find out why the workers did not get to their end."""
    got_under_way = (folder / _UNDER_WAY).exists()
    kind, cause = _left_by_the_workers(folder)
    if kind == "crashed":
        # If a rank was killed, the other ranks have only said that they lost it.
        cause = _killed_rank(log) or cause
    if not cause:
        cause = f"A rank left no error.\n{log_tail(log, 30)}"
    return Outcome(kind, cause, got_under_way)


def _left_by_the_workers(folder: Path) -> tuple[Kind, str]:
    for kind, name in _FILES.items():
        if (folder / name).exists():
            return kind, (folder / name).read_text(encoding="utf-8")
    return "crashed", ""


def _killed_rank(log: Path) -> str | None:
    """Say which rank a signal has killed, if the log names one."""
    killed = _KILLED.search(log_tail(log, 15))
    if not killed:
        return None
    cause = f"Rank {killed['rank']} was killed by {killed['signal']}. The log is {log}."
    if killed["signal"] == "SIGKILL":
        cause += " The system does that when the host's memory runs out: see dmesg."
    return cause
