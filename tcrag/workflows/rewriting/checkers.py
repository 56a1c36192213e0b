"""Run the checks on all cores, since one core cannot keep up with a server of eight GPUs."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from tcrag.workflows.rewriting.checking import fault_of
from tcrag.workflows.rewriting.faults import Fault
from tcrag_core.errors import TcragError
from tcrag_core.system.hardware import cpu_cores

Checker = Callable[[str, str], Awaitable[Fault | None]]

MOST_WORKERS = 16
_PASSAGES_FOR_EACH_WORKER = 200  # Fewer do not repay the seconds that it takes to start.


@contextmanager
def open_checker(passages: int) -> Iterator[Checker]:
    """It takes a rewrite and its passage. Half the cores are left to the server and its client."""
    workers = min(passages // _PASSAGES_FOR_EACH_WORKER, cpu_cores() // 2, MOST_WORKERS)
    if workers < 2:
        yield _check_here
        return

    # A forked worker would inherit the open store, and any model that runs in this process.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _become_worker) as pool:

        async def check(rewrite: str, passage: str) -> Fault | None:
            try:
                return await asyncio.wrap_future(pool.submit(fault_of, rewrite, passage))
            except BrokenProcessPool:
                raise TcragError(
                    "A process that checks rewrites was killed, most likely for lack of memory. "
                    "Run the command again to go on from here."
                ) from None

        yield check


async def _check_here(rewrite: str, passage: str) -> Fault | None:
    return fault_of(rewrite, passage)


def _become_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and ends its workers.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
