"""An evaluation's folder: its manifest, and a line for each method's answer to each question."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TextIO

from evaluation.scoring.scores import is_right
from tcrag_core.errors import TcragError, first_line
from tcrag_core.storage.atomic import writing_to
from tcrag_core.storage.manifest import Format

EVALUATION = Format("evaluation", 1)
ANSWERS = "answers.jsonl"


@dataclass(frozen=True)
class StoredAnswer:
    method: str
    key: str  # the question's, from `job.key_of`
    id: str
    type: str
    form: str
    question: str
    gold: list[str]
    answer: str
    metrics: dict[str, float]
    cost: dict[str, float]
    error: str | None = None
    failed_searches: int = 0
    remark: str = ""  # how the method ran, such as `prompted`
    handling: dict[str, int] = field(default_factory=dict)  # the agent's, from `noise.handling`
    conclusions: list[bool] = field(default_factory=list)  # whether each of the agent's was right
    result: dict[str, Any] | None = None  # the agent's trace, as `tcrag ask --json` gives it
    log: list[str] = field(default_factory=list)  # a baseline's steps

    @property
    def right(self) -> bool:
        return is_right(self.form, self.metrics)


StoredAnswers = dict[tuple[str, str], StoredAnswer]  # by method and key


def read_rows(folder: Path) -> StoredAnswers:
    """A later line replaces an earlier one. A line that a kill cut off is passed over."""
    path = folder / ANSWERS
    if not path.is_file():
        return {}
    rows = {}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            is_whole = line.endswith(b"\n")
            if not is_whole or not line.strip():
                continue
            try:
                row = StoredAnswer(**json.loads(line))
                rows[row.method, row.key] = row
            except (ValueError, TypeError, RecursionError) as error:
                raise TcragError(
                    f"{path}, line {number} is damaged ({first_line(error)}). Delete that line, "
                    "and its question is answered again."
                ) from None
    return rows


def finished_rows(folder: Path) -> StoredAnswers:
    EVALUATION.require(folder, f"Run or resume `tcrag eval FILE --out {folder}`.")
    return read_rows(folder)


@contextmanager
def appending(folder: Path) -> Iterator[TextIO]:
    """Open the file of answers for more lines, after removing one that a kill cut off."""
    path = folder / ANSWERS
    with path.open("a+b") as file:
        file.seek(0)
        size_of_whole_lines = sum(len(line) for line in file if line.endswith(b"\n"))
        file.truncate(size_of_whole_lines)
    with writing_to(path), path.open("a", encoding="utf-8", errors="replace") as text:
        yield text


def append(file: TextIO, row: StoredAnswer) -> None:
    file.write(json.dumps(asdict(row), ensure_ascii=False) + "\n")
    file.flush()
