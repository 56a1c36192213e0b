"""Tell the user what a reader left out of a file, or could not be sure of."""

from pathlib import Path

from tcrag_core.output.progress import warn


def notify(path: Path, place: str, message: str) -> None:
    """`place` is such as `page 3`, or is empty. `message` is a sentence without its full stop."""
    where = f"{path}, {place}" if place else str(path)
    warn(f"{where}: {message}.")
