"""Count what a reader leaves out of a file's records, to tell the user of each kind once."""

from collections import Counter
from pathlib import Path

from data_prep.readers.notices import notify


class Losses:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._counts: Counter[str] = Counter()
        self._first_places: dict[str, str] = {}

    def count(self, place: str, loss: str) -> None:
        """`loss` goes on from a number, as `record(s) are left out` does."""
        self._counts[loss] += 1
        self._first_places.setdefault(loss, place)

    def report(self) -> None:
        for loss, count in self._counts.items():
            place = self._first_places[loss]
            if count > 1 and place:
                place = f"first at {place}"
            notify(self._path, place, f"{count:,} {loss}")
