"""A monitor with calibrated weights, and a policy that stays where the calibration holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.actions import Choice
from agent.calibration.threshold import Threshold
from agent.monitors import Moment, Monitor
from agent.moves import Move, Stop
from agent.policy import Policy
from agent.result import Action
from agent.run import Run


class CalibratedMonitor:
    """For one question."""

    def __init__(self, inner: Monitor, threshold: Threshold) -> None:
        self.inner = inner
        self.name = inner.name
        self.sigma = threshold.sigma
        self.top_k = inner.top_k
        self.calibration_has_halted = False  # A calibration run would have ended by now.
        self._threshold = threshold

    async def value(self, moment: Moment) -> float:
        unfitted = await self.inner.value(moment)
        if moment.action is Action.CONCLUSION and unfitted < self._threshold.observed_sigma:
            self.calibration_has_halted = True
        return self._threshold.value(unfitted, moment.figures)


@dataclass(frozen=True)
class StopBeyondCalibration:
    """The error rate of later conclusions is unknown, so the agent gives up."""

    inner: Policy
    monitor: CalibratedMonitor

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        if self.monitor.calibration_has_halted:
            return Stop("no_progress")
        return await self.inner.next(run, choices)
