"""Run tasks in this machine's processes, and leave no worker behind, however the run ends.

datatrove's local executor is not used, since its pool waits for ever on a worker that has died.
"""

import ctypes
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from tcrag_core.errors import TcragError
from tcrag_core.output.progress import Progress, waiting

_PR_SET_PDEATHSIG = 1


def run_in_pool(tasks: Sequence[Callable[[], None]], workers: int, progress: Progress) -> None:
    """The first task that fails stops the others. One worker is this process itself."""
    workers = min(workers, len(tasks))
    progress.at_once = workers
    if workers == 1:
        with waiting(progress.label):
            for task in tasks:
                task()
                progress.advance()
        return

    other_children = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        max_workers=workers,
        mp_context=multiprocessing.get_context("fork"),
        initializer=_become_worker,
    )
    try:
        running = [pool.submit(task) for task in tasks]
        with waiting(progress.label):  # All workers have been forked by now.
            for finished in as_completed(running):
                finished.result()
                progress.advance()
    except BrokenProcessPool:
        raise TcragError(
            "A worker was killed, most likely for lack of memory. "
            "Lower data.executor.workers; a rerun resumes."
        ) from None
    finally:
        # The pool alone would first wait for the tasks that have begun.
        for worker in set(multiprocessing.active_children()) - other_children:
            worker.kill()
        pool.shutdown()


def _become_worker() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # Die when the parent does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and stops its workers.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # Each core has its own worker.
