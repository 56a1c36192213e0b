"""How fast a step was, what it waited for, and how much memory it took."""

import resource
import time

import torch

from pretrain.planning.memory import GIB
from pretrain.trainer.learner import Learner, Tally
from pretrain.trainer.runs import Record
from pretrain.trainer.time_left import TimeLeft
from pretrain.trainer.waiting import IdleMeter
from tcrag_core.system.hardware import peak_flops

_UNMEASURED = -1.0  # The ranks exchange their waits in a tensor, which cannot hold None.


class Speedometer:
    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        device = learner.accelerator.device
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else ""
        self._peak_flops = peak_flops(name)
        self._idle = IdleMeter(device)
        self._started = 0.0
        self._data_wait = 0.0
        self._time_left = TimeLeft()

    def count_check(self, seconds: float) -> None:
        self._time_left.count_check(seconds)

    def start(self, data_wait: float) -> None:
        """Call this when a step's rows have come, after `data_wait` seconds."""
        self._started = time.monotonic()
        self._time_left.start_step(self._started)
        self._data_wait = data_wait
        self._idle.start()

    def read(self, tally: Tally, steps_left: int, checks_left: int) -> Record:
        """Every rank must call this.

        MFU counts no recomputation. A wait is that of the slowest rank, since the others look busy
        while they wait for it.
        """
        learner = self._learner
        now = time.monotonic()
        working = now - self._started
        seconds = working + self._data_wait
        idle_share = self._idle.idle_share()
        own_host_wait = _UNMEASURED if idle_share is None else idle_share * working
        data_wait, host_wait = learner.most([self._data_wait, own_host_wait])
        flops = learner.shape.flops(tally.tokens, tally.pairs, learner.settings.rank)
        flops_a_second = flops / seconds / learner.accelerator.num_processes
        return {
            "seconds": seconds,
            "data_wait_seconds": data_wait,
            "host_wait_seconds": None if host_wait == _UNMEASURED else host_wait,
            "tokens_per_second": tally.tokens / seconds,
            "tflops": flops_a_second / 1e12,
            "mfu": flops_a_second / self._peak_flops if self._peak_flops else None,
            "memory_gib": peak_memory_gib(learner),
            "seconds_left": self._time_left.seconds(now, steps=steps_left, checks=checks_left),
        }


def peak_memory_gib(learner: Learner) -> float:
    """This rank's peak: that of its tensors on a GPU, or of the whole process on a CPU."""
    if learner.accelerator.device.type == "cuda":
        return torch.cuda.max_memory_allocated() / GIB
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / GIB
