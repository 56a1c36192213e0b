"""Keys and values of recent sequences, for later ones that start the same way."""

import threading
from dataclasses import dataclass, field

from torch import Tensor

_MAX_BYTES = 4 << 30
_MAX_SEQUENCES = 128
_SPARE_TOKENS = 96


@dataclass(eq=False)
class Storage:
    """Room for keys and values. It is only ever appended to, so what it holds can be shared."""

    used: int
    capacity: int
    layers: list[Tensor] = field(default_factory=list)  # each [2, heads, capacity, head size]


@dataclass(frozen=True, eq=False)
class KeyValues:
    tokens: tuple[int, ...]
    storage: Storage

    @property
    def nbytes(self) -> int:
        return sum(layer.nbytes for layer in self.storage.layers)

    def shared_with(self, tokens: tuple[int, ...]) -> int:
        """The length of the prefix that it has in common with `tokens`."""
        length = min(len(self.tokens), len(tokens))
        if self.tokens[:length] == tokens[:length]:
            return length
        return next(i for i in range(length) if self.tokens[i] != tokens[i])


def storage_for(past: KeyValues | None, start: int, length: int) -> Storage:
    """Room for `length` tokens, of which the first `start` are those of `past`.

    Where they continue `past`'s storage at its very end, they take that, which spares a copy.
    """
    if past and past.storage.used == start and length <= past.storage.capacity:
        past.storage.used = length
        return past.storage
    return Storage(used=length, capacity=length + _SPARE_TOKENS)


class PrefixCache:
    def __init__(self) -> None:
        self._kept: list[KeyValues] = []  # the least recently added first
        self._lock = threading.Lock()

    def longest_prefix(self, tokens: tuple[int, ...]) -> KeyValues | None:
        return max(self._kept, key=lambda state: state.shared_with(tokens), default=None)

    def add(self, new: KeyValues) -> None:
        with self._lock:
            # 1. Drop each sequence that is a prefix of the new one, which serves in its place.
            kept = [old for old in self._kept if new.tokens[: len(old.tokens)] != old.tokens]
            kept.append(new)
            # 2. Drop the oldest until both limits hold, but never the new one.
            kept = kept[-_MAX_SEQUENCES:]
            while len(kept) > 1 and sum(state.nbytes for state in kept) > _MAX_BYTES:
                del kept[0]
            # 3. Swap the list in one step, since `longest_prefix` reads it without the lock.
            self._kept = kept
