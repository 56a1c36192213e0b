"""Several processes that serve one socket. One that dies is replaced, and none outlives this one.

Each worker has a pipe to this process. It reports there whether it could start, and it stops when
the pipe closes. That happens on purpose at a signal, and by itself if this process is killed.

A wrong setting is printed once, and the command exits with status 2. A replacement that cannot
start is tried again after 5 s, and if no worker is left the command exits with status 2 as well.
A second Ctrl-C stops the workers at once.
"""

import multiprocessing
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NoReturn

from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn

# With this variable, prometheus_client keeps its counts in files that every worker can read.
METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 5  # This follows a new worker that could not start.
_EXIT_SECONDS = 15  # A worker that has drained gets so long to close what it holds.

# It serves the socket until a signal, and calls the function once it takes requests.
Serve = Callable[[socket.socket, Callable[[], None]], None]
# A worker calls this to open what it needs. It is sent to the worker by pickle.
OpenService = Callable[[], Serve]


class _Worker:
    def __init__(self, open_service: OpenService, listening: socket.socket) -> None:
        context = multiprocessing.get_context("spawn")  # Lance's threads do not survive a fork.
        self.pipe, its_end = context.Pipe()
        self.process = context.Process(target=_work, args=(open_service, listening, its_end))
        self.process.start()
        its_end.close()

    def failure_to_start(self) -> str | None:
        """Wait until it has started, or has given up."""
        try:
            failure: str | None = self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            return f"A worker {self.ending()} before it had started."
        return failure

    def ending(self) -> str:
        code = self.process.exitcode or 0
        if code < 0:
            return f"was killed by signal {-code}"
        return f"exited with status {code}"


def run_workers(
    open_service: OpenService,
    listening: socket.socket,
    *,
    count: int,
    drain_seconds: int,
    on_start: Callable[[], None],
) -> None:
    """Serve until Ctrl-C. If the workers cannot start, the first one's complaint is raised."""
    workers: list[_Worker] = []
    with tempfile.TemporaryDirectory(prefix="tcrag-metrics-") as folder:
        os.environ[METRICS_FOLDER] = folder
        try:
            for _ in range(count):
                workers.append(_Worker(open_service, listening))
            for worker in workers:
                failure = worker.failure_to_start()
                if failure:
                    raise TcragError(failure)
            on_start()
            with suppress(KeyboardInterrupt):
                _keep_alive(workers, lambda: _Worker(open_service, listening))
        finally:
            listening.close()  # A new client is now refused, and does not wait in vain.
            _stop(workers, drain_seconds + _EXIT_SECONDS)
            del os.environ[METRICS_FOLDER]


def _keep_alive(workers: list[_Worker], start: Callable[[], _Worker]) -> NoReturn:
    while True:
        # 1. Wait for a worker to die.
        by_sentinel = {worker.process.sentinel: worker for worker in workers}
        ended = wait(list(by_sentinel))
        dead = next(worker for sentinel, worker in by_sentinel.items() if sentinel in ended)
        dead.process.join()
        _forget_gauges(dead.process.pid)
        warn(f"worker {dead.process.pid} {dead.ending()}, and is being replaced")

        # 2. Replace it. One that cannot start comes round again, as long as another is serving.
        others = [worker for worker in workers if worker is not dead]
        new = start()
        workers[:] = [*others, new]
        dead.pipe.close()
        failure = new.failure_to_start()
        if failure:
            if not any(worker.process.is_alive() for worker in others):
                raise TcragError(f"No worker is left, and a new one cannot start. {failure}")
            warn(f"a new worker cannot start. {failure}")
            time.sleep(_RETRY_SECONDS)


def _stop(workers: list[_Worker], seconds: float) -> None:
    """Let them all drain at once. A second Ctrl-C does not wait for that."""
    deadline = time.monotonic() + seconds
    try:
        for worker in workers:
            worker.pipe.close()
        for worker in workers:
            worker.process.join(max(deadline - time.monotonic(), 0))
    finally:
        for worker in workers:
            worker.process.kill()
            worker.process.join()


def _forget_gauges(pid: int | None) -> None:
    """A dead worker has no requests at work. What it has counted stays in the sums."""
    for path in Path(os.environ[METRICS_FOLDER]).glob(f"gauge_live*_{pid}.db"):
        path.unlink(missing_ok=True)


def _work(open_service: OpenService, listening: socket.socket, pipe: Connection) -> None:
    """The life of a worker, in its own process."""

    def report_start() -> None:
        with suppress(ConnectionError):  # The pipe has closed, and so a signal is on its way.
            pipe.send(None)

    with suppress(KeyboardInterrupt, ConnectionError):
        for number in _SIGNALS:
            signal.signal(number, _interrupt_once)
        threading.Thread(target=_stop_when_closed, args=[pipe], daemon=True).start()
        try:
            serve = open_service()
        except (TcragError, OSError) as error:
            _ignore_signals()
            pipe.send(str(error))
            sys.exit(2)
        serve(listening, report_start)
    _ignore_signals()
    _clean_up_if_orphaned()


def _stop_when_closed(pipe: Connection) -> None:
    wait([pipe])  # Nothing is ever sent to a worker.
    os.kill(os.getpid(), signal.SIGTERM)


def _interrupt_once(*_: object) -> NoReturn:
    """Ctrl-C reaches a worker twice: from the terminal, and through its pipe."""
    _ignore_signals()
    raise KeyboardInterrupt


def _ignore_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _clean_up_if_orphaned() -> None:
    """A parent that was killed could not remove the folder, so the last of its workers does."""
    parent = multiprocessing.parent_process()
    if parent is None or parent.is_alive():
        return
    _forget_gauges(os.getpid())
    folder = Path(os.environ[METRICS_FOLDER])
    if not any(folder.glob("gauge_live*")):
        shutil.rmtree(folder, ignore_errors=True)
