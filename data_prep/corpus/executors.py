"""Run a step's tasks here, or on datatrove's Slurm or Ray executor. Finished tasks are skipped."""

import re
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from datatrove.executor import RayPipelineExecutor, SlurmPipelineExecutor
from datatrove.pipeline.base import PipelineStep
from loguru import logger

from configs.schema import ExecutorSettings
from data_prep.corpus.pool import run_in_pool
from data_prep.corpus.ray_cluster import join_ray_cluster
from data_prep.corpus.workspace import Workspace
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import Progress, waiting
from tcrag_core.storage.atomic import writing_to
from tcrag_core.system.hardware import cpu_cores

Job = TypeVar("Job")
_TASKS_PER_CLUSTER_JOB = 8  # A task takes seconds, which is less than a cluster job takes to start.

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
        join_ray_cluster()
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
    unfinished = _unfinished(len(jobs), logs)
    if not unfinished:
        return
    for rank, job in enumerate(jobs):
        work.write_object(f"jobs/{name}/{rank}", job)
    step = Step(function, work)
    progress = Progress(f"{name} tasks", len(unfinished))
    with writing_to(logs):
        if settings.kind == "local":
            tasks = [partial(_run_task, step, rank, logs) for rank in unfinished]
            run_in_pool(tasks, settings.workers or cpu_cores(), progress)
        else:
            with waiting(f"{name} tasks, queued or running on {settings.kind}"):
                _run_on_cluster(step, len(jobs), logs, settings, progress)
    failed = _unfinished(len(jobs), logs)
    if failed:
        raise TcragError(f"{len(failed)} {name} tasks failed; see {logs}. A rerun resumes.")


def _completion(rank: int, logs: Path) -> Path:
    """datatrove marks a finished task with this file, so any executor can resume another's run."""
    return logs / "completions" / f"{rank:05d}"


def _unfinished(tasks: int, logs: Path) -> list[int]:
    # A cluster's run asks every second on a shared disk, so the folder is listed just once.
    finished = set(logs.glob("completions/*"))
    return [rank for rank in range(tasks) if _completion(rank, logs) not in finished]


def _run_task(step: Step, rank: int, logs: Path) -> None:
    step.run(rank=rank)
    completion = _completion(rank, logs)
    completion.parent.mkdir(parents=True, exist_ok=True)
    completion.touch()


def _run_on_cluster(
    step: Step, tasks: int, logs: Path, settings: ExecutorSettings, progress: Progress
) -> None:
    """Run the executor in a thread, and report its progress from this one."""
    executor = _cluster_executor(step, tasks, logs, settings)
    result: Future[None] = Future()

    def run() -> None:
        try:
            result.set_result(executor.run())
        except BaseException as error:
            result.set_exception(error)

    left = len(_unfinished(tasks, logs))
    threading.Thread(target=run, daemon=True).start()
    ended = False
    while not ended:
        ended = bool(wait([result], timeout=1).done)
        left_now = len(_unfinished(tasks, logs))
        for _ in range(left - left_now):
            progress.advance()
        left = left_now
    # `sbatch --wait` fails if one of its tasks does. The caller counts those and reports them.
    with suppress(subprocess.CalledProcessError):
        result.result()


def _cluster_executor(step: Step, tasks: int, logs: Path, settings: ExecutorSettings) -> Any:
    shared = {
        "pipeline": [step],
        "tasks": tasks,
        "logging_dir": str(logs),
        "workers": settings.workers or -1,
        "tasks_per_job": _TASKS_PER_CLUSTER_JOB,
    }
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
