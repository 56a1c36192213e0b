"""Progress and messages, on standard error."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.text import Text

T = TypeVar("T")

console = Console(stderr=True, soft_wrap=True, highlight=False)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REPORT_EVERY_SECONDS = 10


def printable(text: str) -> str:
    """Drop the control characters with which a document could drive the terminal."""
    return _CONTROL.sub("", text)


def say(message: str, style: str = "") -> None:
    console.print(Text(printable(message), style=style))


def warn(message: str) -> None:
    say(f"warning: {message}", "yellow")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.1f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """Prints a line every ten seconds. Unlike a bar, that reads as well in a log as on screen."""

    def __init__(self, label: str, total: int | None = None) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._started = time.monotonic()
        self._reported = self._started

    def advance(self) -> None:
        self._done += 1
        now = time.monotonic()
        if now - self._reported < _REPORT_EVERY_SECONDS:
            return
        self._reported = now
        line = f"{self._label}: {self._done:,}"
        if self._total:
            seconds_left = (now - self._started) * (self._total - self._done) / self._done
            line += f" of {self._total:,}, {duration(seconds_left)} left"
        say(line, "dim")


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    progress = Progress(label, total)
    for item in items:
        yield item
        progress.advance()
