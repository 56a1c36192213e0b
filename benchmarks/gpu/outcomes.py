"""Start a contestant's process, and come back with its figures or with why there are none."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmarks.gpu.workload import Job
from pretrain.trainer.launching.torchrun import worker_environment
from tcrag_core.system.hardware import free_port, loopback_interface
from tcrag_core.system.processes import process_group

_ROOT = Path(__file__).parents[2]
_MODULE = "benchmarks.gpu.contestants"
_GRACE_SECONDS = 5  # between SIGTERM and SIGKILL


@dataclass(frozen=True)
class Outcome:
    log: Path
    figures: dict[str, Any]  # as benchmarks.gpu.contestants writes them; empty after a failure
    cause: str | None = None  # of a failure


def run(contestant: str, job: Job, work: Path, timeout: float) -> Outcome:
    log = work / f"{job.name}-{contestant}.log"
    figures_file = log.with_suffix(".json")
    cause_file = log.with_suffix(".failure")
    for earlier in (log, figures_file, cause_file):
        earlier.unlink(missing_ok=True)
    command = [sys.executable, "-m", _MODULE, contestant, json.dumps(asdict(job))]
    command += [str(figures_file), str(cause_file)]
    with process_group(command, environment(contestant, job), log, _GRACE_SECONDS) as process:
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
    if cause_file.exists():
        return Outcome(log, {}, cause_file.read_text(encoding="utf-8"))
    if status is None:
        return Outcome(log, {}, f"stopped after {timeout:g} s, which --timeout sets")
    if status < 0:
        return Outcome(log, {}, f"ended by signal {-status} ({signal.strsignal(-status)})")
    if status > 0:
        return Outcome(log, {}, f"exit status {status}")
    return Outcome(log, json.loads(figures_file.read_bytes()))


def environment(contestant: str, job: Job) -> dict[str, str]:
    """Both get a training worker's allocator and threads, and the caller's PYTHONPATH."""
    variables = worker_environment(job.recipe)
    paths = [str(_ROOT)]
    if variables.get("PYTHONPATH"):
        paths.append(variables["PYTHONPATH"])
    variables["PYTHONPATH"] = os.pathsep.join(paths)
    variables["PYTHONUNBUFFERED"] = "1"
    variables["HF_HUB_OFFLINE"] = "1"
    if contestant == "stock":
        del variables["ACCELERATE_USE_DEEPSPEED"]
        return variables
    # A group of one process needs no torchrun, and no network but the loopback.
    variables |= {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1", "LOCAL_WORLD_SIZE": "1"}
    variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    variables["NCCL_SOCKET_IFNAME"] = loopback_interface()
    variables["GLOO_SOCKET_IFNAME"] = loopback_interface()
    return variables
