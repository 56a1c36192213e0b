"""Gather what was doubtful in one file, so that each kind is told once, with its places."""

from pathlib import Path

from data_prep.readers.notices import notify

_NAMED_PLACES = 5


class PendingNotices:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._places: dict[str, list[str]] = {}  # by message
        self._unnamed: dict[str, int] = {}

    def add(self, place: str, message: str) -> None:
        places = self._places.setdefault(message, [])
        if place in places:
            return
        if len(places) < _NAMED_PLACES:
            places.append(place)
        else:
            self._unnamed[message] = self._unnamed.get(message, 0) + 1

    def send(self) -> None:
        for message, places in self._places.items():
            where = "; ".join(place for place in places if place)
            if message in self._unnamed:
                where += f" and {self._unnamed[message]:,} more"
            notify(self._path, where, message)
