"""Fit pieces of documents into sequences of a fixed length, with little room left over."""

from bisect import bisect_left, insort
from collections.abc import Sequence


def best_fit(lengths: Sequence[int], capacity: int) -> list[list[int]]:
    """Group the indices of `lengths`: longest first, each into the fullest sequence it fits."""
    sequences: list[list[int]] = []
    with_room: dict[int, list[int]] = {}  # free tokens -> the sequences with just that many
    rooms: list[int] = []  # the keys of with_room, sorted; never more than `capacity` of them
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        length = lengths[index]
        assert 0 < length <= capacity
        if (at := bisect_left(rooms, length)) == len(rooms):
            chosen, room = len(sequences), capacity
            sequences.append([])
        else:
            room = rooms[at]
            chosen = with_room[room].pop()
            if not with_room[room]:
                del with_room[room], rooms[at]
        sequences[chosen].append(index)
        if room := room - length:
            if room not in with_room:
                insort(rooms, room)
            with_room.setdefault(room, []).append(chosen)
    return sequences
