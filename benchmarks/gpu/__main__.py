"""Time our training and distillation steps beside a stock Trainer's, and check the plan."""

import argparse
import os
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.gpu.fitting import fits, largest
from benchmarks.gpu.outcomes import Outcome, run
from benchmarks.gpu.report import Comparison, compare, table
from benchmarks.gpu.workload import JOBS, Job
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.atomic import write_json
from tcrag_core.system.hardware import gpu_memory_gib
from tcrag_core.system.processes import log_tail

_GPU_LOSS_GAP = 0.03  # the contestants round to bf16 in different places
_CPU_LOSS_GAP = 1e-3
_GPU_SECONDS = 240  # so that one job ends within ten minutes, even if both contestants hang
_CPU_SECONDS = 1800


def take_first_gpu() -> float | None:
    """Hide the other GPUs from both contestants. Returns its free GiB, or None if there is none."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
    os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[0]
    free = gpu_memory_gib("free")
    return free[0] if free else None


def attempt(contestant: str, job: Job, work: Path, timeout: float) -> Outcome:
    say(f"{job.name}, {job.layers} layers: {contestant}")
    outcome = run(contestant, job, work, timeout)
    if outcome.cause:
        warn(f"It failed: {outcome.cause}\n{log_tail(outcome.log, 40)}")
    return outcome


def faults(comparisons: list[Comparison], allowed_gap: float) -> list[str]:
    found = []
    for each in comparisons:
        if each.loss_gap is None:
            found.append(f"{each.job}: a contestant failed, and the table has the cause.")
        elif each.loss_gap > allowed_gap:
            found.append(f"{each.job}: the losses do not agree, so these speeds mean nothing.")
    return found


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--cpu", action="store_true", help="tiny models, to check the losses only")
    parser.add_argument("--work", type=Path, default=Path("runs/bench-gpu"))
    parser.add_argument(
        "--timeout",
        type=float,
        help=f"seconds for each contestant (default: {_GPU_SECONDS}, or {_CPU_SECONDS} with --cpu)",
    )
    args = parser.parse_args(arguments)
    timeout = args.timeout
    if timeout is None:
        timeout = _CPU_SECONDS if args.cpu else _GPU_SECONDS
    free_gib = None if args.cpu else take_first_gpu()
    if not args.cpu and free_gib is None:
        parser.error("there is no NVIDIA GPU here. To check the losses alone: ARGS=--cpu")
    args.work.mkdir(parents=True, exist_ok=True)

    comparisons = []
    for name in args.job:
        job = largest(name, free_gib)
        if free_gib is not None and not fits(job, free_gib):
            warn(f"By the estimates, one layer of {name} may not fit in {free_gib:.0f} free GiB.")
        ours = attempt("ours", job, args.work, timeout)
        stock = attempt("stock", job, args.work, timeout)
        comparisons.append(compare(job, ours, stock))
        write_json(args.work / "report.json", [asdict(each) for each in comparisons])

    print(table(comparisons).markdown())
    inactive = {name for each in comparisons for name, active in each.tuning.items() if not active}
    if inactive:
        print(f"\nNot active: {', '.join(sorted(inactive))}")
    found = faults(comparisons, _CPU_LOSS_GAP if args.cpu else _GPU_LOSS_GAP)
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
