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
    """The first of each kind stays. On a full disk the launcher quotes the log instead."""
    with suppress(OSError), (folder / _FILES[kind]).open("x", encoding="utf-8") as file:
        file.write(cause)


def mark_under_way(folder: Path) -> None:
    (folder / _UNDER_WAY).touch()


def clear_outcome(folder: Path) -> None:
    for name in (*_FILES.values(), _UNDER_WAY):
        (folder / name).unlink(missing_ok=True)


def read_outcome(folder: Path, log: Path) -> Outcome:
    """Of workers that did not get to their end."""
    got_under_way = (folder / _UNDER_WAY).exists()
    left = {kind: folder / name for kind, name in _FILES.items() if (folder / name).exists()}
    kind: Kind = next(iter(left), "crashed")
    said = left[kind].read_text(encoding="utf-8") if left else ""
    killed = _KILLED.search(log_tail(log, 15)) if kind == "crashed" else None
    if killed:  # what the other ranks said is only that they have lost it
        said = f"Rank {killed['rank']} was killed by {killed['signal']}. The log is {log}."
        if killed["signal"] == "SIGKILL":
            said += " The system does that when the host's memory runs out: see dmesg."
    return Outcome(kind, said or f"A rank left no error.\n{log_tail(log, 30)}", got_under_way)
