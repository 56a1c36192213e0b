"""Count the bytes of live tensors as an allocator would, on any device, the meta device too."""

import weakref

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class LiveBytes(TorchDispatchMode):
    """`now` is the bytes of the storages that ops made inside it and that still live.

    `peak` is the most that `now` has been. The storages of the `existing` tensors are never
    counted, even when an op returns a view of one. Call `count` for those that should be.
    """

    def __init__(self, existing=()):
        super().__init__()
        self.now = 0
        self.peak = 0
        self._existing = weakref.WeakSet(tensor.untyped_storage() for tensor in existing)
        self._sizes = {}  # the bytes of each counted storage, by its id

    def count(self, tensor):
        """Count this tensor's storage until it is freed. One that was resized counts anew."""
        storage = tensor.untyped_storage()
        if storage in self._existing:
            return
        key = id(storage)
        if key not in self._sizes:
            self._sizes[key] = 0
            weakref.finalize(storage, self._release, key)
        self.now += storage.nbytes() - self._sizes[key]
        self._sizes[key] = storage.nbytes()
        self.peak = max(self.peak, self.now)

    def _release(self, key):
        self.now -= self._sizes.pop(key)

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        for leaf in tree_leaves(result):
            if isinstance(leaf, torch.Tensor):
                self.count(leaf)
        return result
