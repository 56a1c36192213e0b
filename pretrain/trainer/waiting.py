"""What a step can wait for, apart from the GPU's own work: its rows, and the host."""

import statistics
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from tcrag_core.errors import first_line
from tcrag_core.output.progress import warn

T = TypeVar("T")
_SAMPLE_SECONDS = 0.25  # The driver averages over a sixth of a second or more.


def read_ahead(load: Callable[[int], T], steps: Iterable[int]) -> Iterator[tuple[T, float]]:
    """Each step's data, and the seconds that it was waited for. The next is loaded meanwhile."""
    with ThreadPoolExecutor(max_workers=1) as loader:
        requests = (loader.submit(load, step) for step in steps)
        request = next(requests, None)
        while request:
            started = time.monotonic()
            data = request.result()
            waited = time.monotonic() - started
            request = next(requests, None)  # This starts to load the next step.
            yield data, waited


class IdleMeter:
    """The share of the time in which a GPU had no kernel to run, as its driver reports it."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._busy_percentages: list[int] = []
        if device.type == "cuda":
            threading.Thread(target=self._sample, daemon=True).start()

    def start(self) -> None:
        self._busy_percentages = []

    def idle_share(self) -> float | None:
        """The share since `start`. It is None on a CPU, or if the driver has said nothing."""
        if not self._busy_percentages:
            return None
        return 1 - statistics.mean(self._busy_percentages) / 100

    def _sample(self) -> None:
        try:
            while True:
                busy = torch.cuda.utilization(self._device)
                self._busy_percentages.append(busy)
                time.sleep(_SAMPLE_SECONDS)
        except Exception as error:  # NVML has errors of its own, and none may stop a run.
            warn(f"the wait for the host is not measured: {first_line(error)}")
