"""What the models have already said during one answer, so that none is asked it again.

A search and the gate may judge the same passage, and a conclusion may be checked twice. Nothing
outlives its answer, so one patient's text is not kept for another, and no answer depends on those
before it.

The gate reuses a search's score only for the same query and the same text. A passage is often
longer than the chunk that was scored, and is then judged anew. A user's own encoder is asked every
time.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
Replies = dict[Hashable, Any]


@dataclass
class _Memory:
    by_model: dict[Hashable, Replies] | None  # This is None once the answer has ended.


_MEMORY: ContextVar[_Memory | None] = ContextVar("replies", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """The tasks and the `in_thread` work that start in here share one memory."""
    memory = _Memory(by_model={})
    token = _MEMORY.set(memory)
    try:
        yield
    finally:
        _MEMORY.reset(token)
        # A task that started in here, such as a tool's worker, may go on to serve other answers.
        memory.by_model = None


def replies_of(model: Hashable) -> Replies:
    """To read and to add to. Outside `remembering`, and after it, it is new each time."""
    memory = _MEMORY.get()
    by_model = memory.by_model if memory else None
    if by_model is None:
        return {}
    return by_model.setdefault(model, {})


def recalled(model: Hashable, key: Hashable, ask: Callable[[], T]) -> T:
    """The model's earlier reply for this key, or else a new one. A failure is not remembered."""
    replies = replies_of(model)
    if key not in replies:
        replies[key] = ask()
    reply: T = replies[key]
    return reply


def recalled_for_each(
    model: Hashable,
    texts: Sequence[str],
    ask: Callable[[list[str]], Sequence[T]],
    key_of: Callable[[str], Hashable],
) -> list[T]:
    """A reply for each text. The model is asked at most once, for the texts that are new."""
    replies = replies_of(model)
    keys = [key_of(text) for text in texts]
    new = [index for index, key in enumerate(keys) if key not in replies]
    if new:
        found = ask([texts[index] for index in new])
        for index, reply in zip(new, found, strict=True):
            replies[keys[index]] = reply
    return [replies[key] for key in keys]
