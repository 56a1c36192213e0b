"""Keys and values of recent sequences, for later ones that start the same way."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

_MAX_BYTES = 4 << 30
_MAX_SEQUENCES = 128


@dataclass(frozen=True, eq=False)
class KeyValues:
    """Never changed once made, so any number of requests can continue from one."""

    tokens: tuple[int, ...]
    layers: Sequence[tuple[Tensor, Tensor]]  # each [1, heads, len(tokens), head size]

    @property
    def nbytes(self) -> int:
        return 2 * len(self.layers) * self.layers[0][0].nbytes

    def shared_with(self, tokens: tuple[int, ...]) -> int:
        length = min(len(self.tokens), len(tokens))
        if self.tokens[:length] == tokens[:length]:
            return length
        return next(i for i in range(length) if self.tokens[i] != tokens[i])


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
