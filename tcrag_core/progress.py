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
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Pass `items` through, with a line now and then. Lines read as well in a log as on screen."""
    started = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - reported >= _REPORT_EVERY_SECONDS:
            reported = now
            line = f"{label}: {done:,}"
            if total:
                line += f" of {total:,}, {duration((now - started) * (total - done) / done)} left"
            say(line, "dim")
