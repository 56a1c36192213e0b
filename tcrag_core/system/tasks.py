"""Run async work: side by side, a few items at a time, or from code that is not async."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, overload

T = TypeVar("T")
U = TypeVar("U")


@overload
async def together(first: Awaitable[T], second: Awaitable[U], /) -> tuple[T, U]: ...


@overload
async def together(*works: Awaitable[T]) -> tuple[T, ...]: ...


async def together(*works: Awaitable[Any]) -> tuple[Any, ...]:
    """The results in order, as from `asyncio.gather`, which would go on after a failure.

    The first failure cancels the rest, and is raised as it is once they have all ended.
    """
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        return tuple(await asyncio.gather(*tasks))
    except BaseException:
        for task in tasks:
            # A second cancellation would break off a task's cleaning up.
            is_ending = isinstance(task, asyncio.Task) and task.cancelling()
            if not is_ending:
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


async def for_each(work: Callable[[T], Awaitable[None]], items: Iterable[T], at_once: int) -> None:
    """The first failure cancels the rest. It is raised as it is, outside any ExceptionGroup."""
    waiting = iter(items)  # The workers share it, so each item goes to one of them.

    async def worker() -> None:
        for item in waiting:
            await work(item)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(at_once):
                workers.create_task(worker())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def run_to_its_end(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook already runs an event loop in this thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
