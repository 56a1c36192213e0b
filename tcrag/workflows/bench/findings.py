"""What the trials so far show: which servers can be trusted, and how they rank."""

from collections.abc import Sequence
from dataclasses import dataclass

from tcrag.workflows.bench.fidelity import Agreement, Tolerance, agreement
from tcrag.workflows.bench.ranking import Standing, fastest, nearest, standings
from tcrag.workflows.bench.setups import PLAIN, Setup
from tcrag.workflows.bench.trials import Trial


@dataclass(frozen=True)
class Findings:
    trials: Sequence[Trial]
    baseline: Trial | None  # the first plain server that ran
    standings: list[Standing]
    agreements: dict[str, Agreement]  # by a trial's name, like the next
    barred: dict[str, str]  # why it cannot win

    @classmethod
    def of(cls, trials: Sequence[Trial], tolerance: Tolerance, *, draft_helped: bool) -> "Findings":
        timed = [trial for trial in trials if trial.loads]
        baseline = next((trial for trial in timed if trial.setup.mode == PLAIN), None)
        agreements = {}
        barred = {}
        for trial in timed:
            if baseline is None:
                barred[trial.name] = "no plain server ran to check its output against"
                continue
            agreements[trial.name] = agreement(baseline.probes, trial.probes, tolerance)
            if not agreements[trial.name].agrees:
                barred[trial.name] = "its output is not plain's, within the tolerance"
            elif trial.setup.mode == "distilled" and not draft_helped:
                barred[trial.name] = "it was no better than the stock draft on held-out questions"
        if not timed:
            return cls(trials, None, [], {}, {})
        loads = [load for trial in timed for load in trial.loads]
        setups = {trial.name: trial.setup for trial in timed}
        reference = baseline or timed[0]
        return cls(trials, baseline, standings(loads, reference.loads, setups), agreements, barred)

    @property
    def rivals(self) -> list[Standing]:
        """Those that may win."""
        return [standing for standing in self.standings if standing.name not in self.barred]

    def leader(self, concurrency: int) -> Setup | None:
        """The fastest that speculates. With another number or layout it may yet beat plain.

        While no plain server has run, none can be checked, and one may still run in another layout.
        """
        allowed = self.rivals if self.baseline else self.standings
        speculating = nearest([each for each in allowed if each.setup.mode != PLAIN], concurrency)
        return fastest(speculating).setup if speculating else None
