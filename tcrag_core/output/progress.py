"""Progress and messages, on standard error."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.text import Text

T = TypeVar("T")
Estimate = Callable[[float], float | None]  # the seconds so far -> the seconds left, if known

console = Console(stderr=True, soft_wrap=True, highlight=False)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REPORT_EVERY_SECONDS = 10
_SILENT_SECONDS = 15  # A wait is reported once nothing has been said for so long.
_LOOK_EVERY_SECONDS = 1.0


@dataclass
class _Output:
    last_line_at: float = field(default_factory=time.monotonic)
    waits: list["Wait"] = field(default_factory=list)  # The innermost comes last.
    details_file: Path | None = None


_output = _Output()


def printable(text: str) -> str:
    """Drop the control characters with which a document could drive the terminal."""
    return _CONTROL.sub("", text)


def say(message: str, style: str = "") -> None:
    _output.last_line_at = time.monotonic()
    console.print(Text(printable(message), style=style))


def warn(message: str) -> None:
    say(f"warning: {message}", "yellow")


def detail(message: str, style: str = "") -> None:
    """Say what matters in a real run, and would only distract in the demo."""
    if _output.details_file is None:
        say(message, style)
        return
    with _output.details_file.open("a", encoding="utf-8") as file:
        file.write(f"{printable(message)}\n")


def warn_of_small_run(message: str) -> None:
    """Warn of something that follows from a small model or little data, as the demo has."""
    detail(f"warning: {message}", "yellow")


@contextmanager
def details_to(file: Path) -> Iterator[None]:
    """Append the details to `file`, in place of showing them. Tell the user where they are."""
    file.parent.mkdir(parents=True, exist_ok=True)
    _output.details_file = file
    try:
        yield
    finally:
        _output.details_file = None


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.1f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """Prints a line every ten seconds. Unlike a bar, that reads as well in a log as on screen."""

    def __init__(self, label: str, total: int | None = None, at_once: int = 1) -> None:
        """With `at_once` items under way together, as many are nearly done when the first is."""
        self.at_once = at_once
        self.label = label
        self.total = total
        self._done = 0
        self._started = time.monotonic()
        self._reported = self._started

    def advance(self, count: int = 1) -> None:
        self._done += count
        now = time.monotonic()
        is_finished = self._done == self.total
        if is_finished or now - self._reported < _REPORT_EVERY_SECONDS:
            return
        self._reported = now
        seconds = now - self._started
        line = f"{self.label}: {self._done:,}"
        if self.total and 0 < self._done < self.total:
            seconds_left = seconds * (self.total - self._done) / max(self._done, self.at_once)
            line += f" of {self.total:,}, {duration(seconds_left)} left"
        else:
            line += f" in {duration(seconds)}"
        say(line, "dim")


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    progress = Progress(label, total)
    for item in items:
        yield item
        progress.advance()


class Wait:
    """Something that takes its time, and has no steps to count."""

    def __init__(self, what: str, estimate: Estimate | None = None) -> None:
        self.begin(what, estimate)

    def begin(self, what: str, estimate: Estimate | None = None) -> None:
        """Wait for something else from here on."""
        self.what = what
        self._estimate = estimate
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def line(self) -> str:
        seconds = self.seconds
        line = f"{self.what}: {duration(seconds)} so far"
        seconds_left = self._estimate(seconds) if self._estimate else None
        if seconds_left is not None and seconds_left >= 1:
            line += f", about {duration(seconds_left)} left"
        return line


@contextmanager
def waiting(what: str, estimate: Estimate | None = None) -> Iterator[Wait]:
    """While the block runs, break each long silence with what is going on, and for how long.

    A thread does that, so the block must not fork workers.
    """
    wait = Wait(what, estimate)
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_LOOK_EVERY_SECONDS):
            if _is_due(wait):
                say(wait.line(), "dim")

    watcher = threading.Thread(target=watch, daemon=True)
    _output.waits.append(wait)
    watcher.start()
    try:
        yield wait
    finally:
        ended.set()
        watcher.join()
        _output.waits.remove(wait)


def _is_due(wait: Wait) -> bool:
    """Of the waits that have lasted a while, the innermost speaks, and less often as it goes on."""
    lasting = [each for each in _output.waits if each.seconds >= _REPORT_EVERY_SECONDS]
    if not lasting or lasting[-1] is not wait:
        return False
    silence = time.monotonic() - _output.last_line_at
    return silence >= max(_SILENT_SECONDS, wait.seconds / 10)
