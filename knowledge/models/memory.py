"""What the models have already said during one answer, so that none is asked it again.

A search and the gate may judge the same passage, and a conclusion may be checked twice. Nothing
outlives its answer, so one patient's text is not kept for another, and no answer depends on those
before it.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Replies = dict[Hashable, Any]

_BY_MODEL: ContextVar[dict[Hashable, Replies] | None] = ContextVar("replies", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """The tasks and the `in_thread` work that start in here share one memory."""
    by_model: dict[Hashable, Replies] = {}
    token = _BY_MODEL.set(by_model)
    try:
        yield
    finally:
        _BY_MODEL.reset(token)
        by_model.clear()  # A pooled connection may keep this context alive.


def replies_of(model: Hashable) -> Replies:
    """To read and to add to. Outside `remembering` it is new each time."""
    by_model = _BY_MODEL.get()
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
