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
    key: str  # names the question by its content, in any file and any run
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
    handling: dict[str, int] = field(default_factory=dict)  # of observations, by the agent
    conclusions: list[bool] = field(default_factory=list)  # whether each of its own was right
    result: dict[str, Any] | None = None  # the agent's trace, as `tcrag ask --json` gives it
    log: list[str] = field(default_factory=list)  # a baseline's

    @property
    def right(self) -> bool:
        return is_right(self.form, self.metrics)


def read_rows(folder: Path) -> dict[tuple[str, str], StoredAnswer]:
    """By (method, key). A later line replaces an earlier, and one that a kill cut off is none."""
    path, rows = folder / ANSWERS, {}
    if not path.is_file():
        return {}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.endswith(b"\n") and line.strip():
                    row = StoredAnswer(**json.loads(line))
                    rows[row.method, row.key] = row
            except (ValueError, TypeError, RecursionError) as error:
                raise TcragError(
                    f"{path}, line {number} is damaged ({first_line(error)}). Delete that line, "
                    "and its question is answered again."
                ) from None
    return rows


def finished_rows(folder: Path) -> dict[tuple[str, str], StoredAnswer]:
    EVALUATION.require(folder, f"Run or resume `tcrag eval FILE --out {folder}`.")
    return read_rows(folder)


@contextmanager
def appending(folder: Path) -> Iterator[TextIO]:
    path = folder / ANSWERS
    with path.open("a+b") as file:
        file.seek(0)
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
    with writing_to(path), path.open("a", encoding="utf-8", errors="replace") as text:
        yield text


def append(file: TextIO, row: StoredAnswer) -> None:
    file.write(json.dumps(asdict(row), ensure_ascii=False) + "\n")
    file.flush()
