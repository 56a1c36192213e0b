"""One job by one contestant, in a process of its own. It writes each step's loss and seconds."""

import faulthandler
import json
import math
import signal
import sys
import time
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu.stock import train
from benchmarks.gpu.workload import ROWS, STEPS, Job
from draft_model.objective import forward_kl
from pretrain.trainer.network.losses import next_token_loss
from tcrag_core.errors import first_line
from tcrag_core.storage.atomic import write_json, write_text

Figures = dict[str, Any]


class Stopwatch:
    """Mark the start of the first step and the end of each. Peak memory counts from the start."""

    def __init__(self, gpu: bool) -> None:
        self.gpu = gpu
        self.times: list[float] = []

    def mark(self) -> None:
        if self.gpu:
            torch.cuda.synchronize()
        if self.gpu and not self.times:
            torch.cuda.reset_peak_memory_stats()
        print(f"{len(self.times)} of {STEPS} steps are done", flush=True)
        self.times.append(time.monotonic())


def ours(job: Job) -> Figures:
    from pretrain.trainer.distributed import start_accelerator
    from pretrain.trainer.learner import Learner

    model = job.model()  # before ZeRO-3 could shard it, so that it has the stock model's weights
    rows = job.rows()
    accelerator = start_accelerator(job.recipe, job.settings)
    objective = forward_kl if job.distils else next_token_loss
    learner = Learner(accelerator, model, objective, job.settings)
    losses = []
    flops = []
    stopwatch = Stopwatch(job.gpu)
    stopwatch.mark()
    for start in range(0, STEPS * ROWS, ROWS):
        tally, _ = learner.step(rows[start : start + ROWS], job.settings.learning_rate)
        losses.append(tally.mean())
        flops.append(learner.shape.flops(tally.tokens, tally.pairs, job.settings.rank))
        stopwatch.mark()
    torch.distributed.destroy_process_group()
    return {"losses": losses, "times": stopwatch.times, "flops": flops, "tuning": learner.tuning}


def stock(job: Job) -> Figures:
    stopwatch = Stopwatch(job.gpu)
    losses = train(job, stopwatch.mark)
    return {"losses": losses, "times": stopwatch.times}


CONTESTANTS = {"ours": ours, "stock": stock}


def measure(contestant: str, job: Job) -> Figures:
    figures = CONTESTANTS[contestant](job)
    if not all(math.isfinite(loss) for loss in figures["losses"]):
        raise FloatingPointError(f"a loss is not finite: {figures['losses']}")
    if job.gpu:
        figures["peak_bytes"] = torch.cuda.max_memory_allocated()
        figures["card"] = torch.cuda.get_device_name()
    return figures


def main() -> None:
    contestant, fields, figures_file, cause_file = sys.argv[1:]
    # The log of a contestant that hangs or crashes then shows where each thread was.
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, chain=True)
    try:
        figures = measure(contestant, Job(**json.loads(fields)))
    except Exception as error:
        write_text(Path(cause_file), f"{type(error).__name__}: {first_line(error)}")
        raise
    write_json(Path(figures_file), figures)


if __name__ == "__main__":
    main()
