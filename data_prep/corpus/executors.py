"""Run a step's tasks on datatrove's local, Slurm or Ray executor. Finished tasks are skipped."""

import ctypes
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import multiprocess.util
from datatrove.executor import LocalPipelineExecutor, RayPipelineExecutor, SlurmPipelineExecutor
from datatrove.pipeline.base import PipelineStep
from loguru import logger

from configs.schema import ExecutorSettings
from data_prep.corpus.workspace import Workspace
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.output.progress import Progress
from tcrag_core.storage.atomic import writing_to
from tcrag_core.system.hardware import cpu_cores

Job = TypeVar("Job")
_TASKS_A_CLUSTER_JOB = 8  # a task takes seconds, less than starting a job for it would
_PR_SET_PDEATHSIG = 1

logger.disable("datatrove")  # it logs a dozen lines a task


class Step(PipelineStep):  # type: ignore[misc]
    type = name = "tcrag"

    def __init__(self, function: Callable[[Workspace, Any], None], work: Workspace) -> None:
        super().__init__()
        self.function, self.work = function, work

    def run(self, data: None = None, rank: int = 0, world_size: int = 1) -> None:
        """A task's arguments are in a file, so that the executor stays small to send."""
        self.function(self.work, self.work.read_object(f"jobs/{self.function.__name__}/{rank}"))


class _Slurm(SlurmPipelineExecutor):  # type: ignore[misc]
    def launch_merge_stats(self) -> None:
        """Our steps keep their own figures, so this further job is not worth its wait."""


def start_executor(settings: ExecutorSettings, folder: Path) -> None:
    if settings.kind == "ray":
        require_extra("ray", "data.executor.kind=ray", "ray")
        import ray

        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        # Here, since a local cluster dies with the thread that starts it.
        ray.init(ignore_reinit_error=True, include_dashboard=False, logging_level="ERROR")
    if settings.kind == "slurm":
        if not shutil.which("sbatch"):
            raise TcragError("data.executor.kind=slurm needs sbatch, which is not on the PATH.")
        if re.search(r"[^\w./+-]", str(folder)):  # datatrove puts it into a script unquoted
            raise TcragError(f"With Slurm, {folder} may hold only letters, digits and ./+-_")


def run_step(
    function: Callable[[Workspace, Job], None],
    jobs: Sequence[Job],
    work: Workspace,
    settings: ExecutorSettings,
) -> None:
    name = function.__name__
    logs = work.folder / "logs" / name

    def done() -> int:
        return len(list((logs / "completions").glob("*")))

    if (before := done()) == len(jobs):
        return
    for rank, job in enumerate(jobs):
        work.write_object(f"jobs/{name}/{rank}", job)
    executor = _executor(Step(function, work), len(jobs), logs, settings)
    progress, seen = Progress(f"{name} tasks", len(jobs) - before), before

    def report() -> None:
        nonlocal seen
        for _ in range(seen, seen := done()):
            progress.advance()

    # sbatch --wait passes on its tasks' failure.
    with writing_to(logs), suppress(subprocess.CalledProcessError):
        _supervise(executor, report)
    if done() < len(jobs):
        raise TcragError(f"{len(jobs) - done()} {name} tasks failed; see {logs}. A rerun resumes.")


def _executor(step: Step, tasks: int, logs: Path, settings: ExecutorSettings) -> Any:
    shared = {"pipeline": [step], "tasks": tasks, "logging_dir": str(logs)}
    if settings.kind == "local":
        workers = min(settings.workers or cpu_cores(), tasks)
        return LocalPipelineExecutor(**shared, workers=workers, start_method="fork")
    shared |= {"workers": settings.workers or -1, "tasks_per_job": _TASKS_A_CLUSTER_JOB}
    if settings.kind == "ray":
        return RayPipelineExecutor(**shared, mem_per_cpu_gb=2)
    return _Slurm(
        **shared,
        partition=settings.partition,
        time=settings.time,
        qos=None,
        mem_per_cpu_gb=4,
        job_name=f"tcrag-{step.function.__name__}",
        env_command=f"export PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH",
        sbatch_args={"wait": ""},
    )


def _supervise(executor: Any, report: Callable[[], None]) -> None:
    """A process pool waits for ever on a worker that was killed, and outlives a killed parent."""
    result: Future[None] = Future()

    def run() -> None:
        try:
            result.set_result(executor.run())
        except BaseException as error:
            result.set_exception(error)

    others, workers = set(multiprocess.active_children()), set()
    finalizers = set(multiprocess.util._finalizer_registry)
    multiprocess.util.register_after_fork(executor, _become_worker)
    threading.Thread(target=run, daemon=True).start()
    try:
        while not wait([result], 0.2).done:
            report()
            workers |= set(multiprocess.active_children()) - others
            if any(worker.exitcode not in (None, 0, -signal.SIGTERM) for worker in workers):
                raise TcragError(
                    "A worker was killed, most likely for lack of memory. "
                    "Lower data.executor.workers; a rerun resumes."
                )
        result.result()
    finally:
        # Left to the exit, a pool's clean-up would wait there for a dead worker's lock.
        for key, finalize in list(multiprocess.util._finalizer_registry.items()):
            if key not in finalizers and not result.done():
                (closing := threading.Thread(target=finalize, daemon=True)).start()
                closing.join(1)
        for worker in set(multiprocess.active_children()) - others:
            worker.kill()


def _become_worker(executor: object) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # each core has its own worker
