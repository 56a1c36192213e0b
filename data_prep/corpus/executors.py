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
_TASKS_PER_CLUSTER_JOB = 8  # A task takes seconds, which is less than a cluster job takes to start.
_PR_SET_PDEATHSIG = 1

logger.disable("datatrove")  # It logs a dozen lines for each task.


class Step(PipelineStep):  # type: ignore[misc]
    type = name = "tcrag"

    def __init__(self, function: Callable[[Workspace, Any], None], work: Workspace) -> None:
        super().__init__()
        self.function = function
        self.work = work

    def run(self, data: None = None, rank: int = 0, world_size: int = 1) -> None:
        """A task's arguments are in a file, so that the executor stays small to send."""
        job = self.work.read_object(f"jobs/{self.function.__name__}/{rank}")
        self.function(self.work, job)


class _Slurm(SlurmPipelineExecutor):  # type: ignore[misc]
    def launch_merge_stats(self) -> None:
        """Skip the Slurm job that merges statistics. Our steps keep their own figures."""


def start_executor(settings: ExecutorSettings, folder: Path) -> None:
    if settings.kind == "ray":
        require_extra("ray", "data.executor.kind=ray", "ray")
        import ray

        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        # A local cluster dies with the thread that starts it, so start it in this one.
        ray.init(ignore_reinit_error=True, include_dashboard=False, logging_level="ERROR")
    if settings.kind == "slurm":
        if not shutil.which("sbatch"):
            raise TcragError("data.executor.kind=slurm needs sbatch, which is not on the PATH.")
        if re.search(r"[^\w./+-]", str(folder)):  # datatrove puts it into a script unquoted.
            raise TcragError(f"With Slurm, {folder} may hold only letters, digits and ./+-_")


def run_step(
    function: Callable[[Workspace, Job], None],
    jobs: Sequence[Job],
    work: Workspace,
    settings: ExecutorSettings,
) -> None:
    """Call `function` with each job that an earlier run has not finished."""
    name = function.__name__
    logs = work.folder / "logs" / name

    def count_finished() -> int:
        return len(list((logs / "completions").glob("*")))

    reported = count_finished()
    if reported == len(jobs):
        return
    for rank, job in enumerate(jobs):
        work.write_object(f"jobs/{name}/{rank}", job)
    executor = _executor(Step(function, work), len(jobs), logs, settings)
    progress = Progress(f"{name} tasks", len(jobs) - reported)

    def report_progress() -> None:
        nonlocal reported
        finished = count_finished()
        for _ in range(finished - reported):
            progress.advance()
        reported = finished

    # `sbatch --wait` fails if one of its tasks does. The count below reports that.
    with writing_to(logs), suppress(subprocess.CalledProcessError):
        _supervise(executor, report_progress)
    unfinished = len(jobs) - count_finished()
    if unfinished > 0:
        raise TcragError(f"{unfinished} {name} tasks failed; see {logs}. A rerun resumes.")


def _executor(step: Step, tasks: int, logs: Path, settings: ExecutorSettings) -> Any:
    shared = {"pipeline": [step], "tasks": tasks, "logging_dir": str(logs)}
    if settings.kind == "local":
        workers = min(settings.workers or cpu_cores(), tasks)
        return LocalPipelineExecutor(**shared, workers=workers, start_method="fork")
    shared |= {"workers": settings.workers or -1, "tasks_per_job": _TASKS_PER_CLUSTER_JOB}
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


def _supervise(executor: Any, report_progress: Callable[[], None]) -> None:
    """Run the executor in a thread, and watch its workers from this one.

    Left alone, a process pool waits for ever on a killed worker, and outlives a killed parent.
    """
    result: Future[None] = Future()

    def run() -> None:
        try:
            result.set_result(executor.run())
        except BaseException as error:
            result.set_exception(error)

    other_children = set(multiprocess.active_children())
    other_finalizers = set(multiprocess.util._finalizer_registry)
    workers = set()
    multiprocess.util.register_after_fork(executor, _become_worker)
    threading.Thread(target=run, daemon=True).start()
    try:
        while not wait([result], timeout=0.2).done:
            report_progress()
            workers |= set(multiprocess.active_children()) - other_children
            if any(_was_killed(worker) for worker in workers):
                raise TcragError(
                    "A worker was killed, most likely for lack of memory. "
                    "Lower data.executor.workers; a rerun resumes."
                )
        result.result()
    finally:
        # Clean up an unfinished pool here, with a time limit. At exit, its clean-up would wait for
        # ever on a lock that a dead worker holds.
        for key, finalize in list(multiprocess.util._finalizer_registry.items()):
            if key not in other_finalizers and not result.done():
                closing = threading.Thread(target=finalize, daemon=True)
                closing.start()
                closing.join(timeout=1)
        for worker in set(multiprocess.active_children()) - other_children:
            worker.kill()


def _was_killed(worker: Any) -> bool:
    """A pool that has finished stops its own workers with SIGTERM."""
    return worker.exitcode not in (None, 0, -signal.SIGTERM)


def _become_worker(executor: object) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # Die when the parent does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and stops its workers.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # Each core has its own worker.
