"""Fit pieces of documents into sequences of a fixed length, with little room left over."""

from bisect import bisect_left, insort
from collections.abc import Sequence


def best_fit(lengths: Sequence[int], capacity: int) -> list[list[int]]:
    """Group the indices of `lengths` into sequences, by best-fit decreasing.

    A sequence's room is the number of tokens that it can still take.
    """
    sequences: list[list[int]] = []
    with_room: dict[int, list[int]] = {}  # For each room, the sequences that have just that much.
    rooms: list[int] = []  # The keys of `with_room`, sorted. There are at most `capacity` of them.

    # 1. Take the pieces from the longest to the shortest.
    for piece in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        length = lengths[piece]
        assert 0 < length <= capacity

        # 2. Choose the fullest sequence that the piece fits into, or else start a new one.
        tightest = bisect_left(rooms, length)
        if tightest < len(rooms):
            room = rooms[tightest]
            chosen = with_room[room].pop()
            if not with_room[room]:
                del with_room[room]
                del rooms[tightest]
        else:
            room = capacity
            chosen = len(sequences)
            sequences.append([])
        sequences[chosen].append(piece)

        # 3. File the sequence under the room that it has left, unless it is full.
        room -= length
        if room > 0:
            if room not in with_room:
                insort(rooms, room)
                with_room[room] = []
            with_room[room].append(chosen)
    return sequences
