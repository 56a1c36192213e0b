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
        length = min(len(self.tokens), len(tokens))
        if self.tokens[:length] == tokens[:length]:
            return length
        return next(i for i in range(length) if self.tokens[i] != tokens[i])


def storage_for(past: KeyValues | None, start: int, length: int) -> Storage:
    """`past`'s own storage if this continues at its very end, which spares copying it."""
    if past and past.storage.used == start and length <= past.storage.capacity:
        past.storage.used = length
        return past.storage
    return Storage(length, length + _SPARE_TOKENS)


class PrefixCache:
    def __init__(self) -> None:
        self._kept: list[KeyValues] = []  # the least recently added first
        self._lock = threading.Lock()

    def longest_prefix(self, tokens: tuple[int, ...]) -> KeyValues | None:
        return max(self._kept, key=lambda state: state.shared_with(tokens), default=None)

    def add(self, new: KeyValues) -> None:
        with self._lock:
            kept = [old for old in self._kept if new.tokens[: len(old.tokens)] != old.tokens]
            kept = [*kept, new][-_MAX_SEQUENCES:]
            while len(kept) > 1 and sum(state.nbytes for state in kept) > _MAX_BYTES:
                del kept[0]
            self._kept = kept
