"""`tcrag bench`: try the modes, then the numbers of speculative tokens, then the layouts."""

import statistics
import time
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

from configs import Recipe
from inference.vllm.deployment import require_vllm
from pretrain.stage import exported_model
from tcrag.workflows.bench.conditions import conditions, own_fingerprint
from tcrag.workflows.bench.fidelity import Tolerance
from tcrag.workflows.bench.findings import Findings
from tcrag.workflows.bench.following import choose
from tcrag.workflows.bench.report import report_of
from tcrag.workflows.bench.setups import PLAIN, Subject, described
from tcrag.workflows.bench.stages import Named, Stages, plan_stages
from tcrag.workflows.bench.traffic import Traffic, choose_probes, divide, read_questions
from tcrag.workflows.bench.trials import (
    Trial,
    forget_trials,
    interrupted_trials,
    keep_trials,
    run_trial,
)
from tcrag.workflows.bench.winners import Decision, store_decision
from tcrag.workflows.deployments import gpus_here
from tcrag_core.models import model_folder
from tcrag_core.output.progress import duration, say
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import sole_writer
from tcrag_core.system.hardware import require_gpus


@dataclass(frozen=True)
class BenchOptions:
    """The command's flags. An empty one takes its default."""

    model: str | None = None
    traces: Sequence[str] = ()
    modes: Sequence[str] = ()
    concurrencies: Sequence[int] = ()
    tokens: Sequence[int] = ()
    layouts: Sequence[int] = ()
    limit: int | None = None
    probes: int | None = None
    tolerance: float | None = None
    fresh: bool = False


def run_bench(recipe: Recipe, given: Set[str], options: BenchOptions) -> dict[str, Any]:
    """Returns the report. `given` names the settings that the user has stated."""
    # 1. Refuse what cannot work, before the first server takes minutes to start.
    subject = _subject(recipe, options.model)
    stages = plan_stages(
        subject, given, modes=options.modes, tokens=options.tokens, layouts=options.layouts
    )
    plain = subject.private_deployment(stages.modes[PLAIN])
    plain.command()
    traffic = _traffic(subject, given, options)
    traffic.require_fitting(plain.context_length)

    # 2. Search in stages. bf16 rounds a logit near 30 to a multiple of 0.25.
    tolerance = Tolerance.of(options.tolerance or (0.25 if subject.gpus else 0.001))
    with sole_writer(subject.folder):
        search = _Search(subject, stages, traffic, tolerance, fresh=options.fresh)
        search.run(stages.unquantised | stages.modes)
        search.run(stages.other_tokens(search.findings().leader(recipe.serve.concurrency)))
        search.run(stages.other_layouts(search.findings().leader(recipe.serve.concurrency)))

        # 3. Only now does an earlier decision give way, and not to a server that ran alone.
        findings = search.findings()
        decision = Decision(findings.rivals, list(stages.modes), own_fingerprint(recipe.serve))
        had_a_rival = len(findings.trials) - len(stages.unquantised) > 1
        if not had_a_rival or not decision.decisive:
            return search.finish(serving=None)
        store_decision(subject.folder, search.conditions, decision)
        return search.finish(serving=choose(decision, subject, given, draft=None).explanation)


class _Search:
    """It writes the trials and the report after each server, so an interruption loses only one."""

    def __init__(
        self,
        subject: Subject,
        stages: Stages,
        traffic: Traffic,
        tolerance: Tolerance,
        *,
        fresh: bool,
    ) -> None:
        self.conditions = conditions(subject)
        self._subject = subject
        self._stages = stages
        self._traffic = traffic
        self._tolerance = tolerance
        self._folder = subject.folder / "trials"
        self._inputs = self.conditions | {
            "questions": traffic.fingerprint(),
            "speculative_config": own_fingerprint(subject.recipe.serve),
        }
        self._trials: list[Trial] = []
        self._seconds: list[float] = []  # of each server that this command has measured
        self._unclaimed = [] if fresh else interrupted_trials(self._folder, self._inputs)
        say(f"up to {stages.most_starts()} servers are measured in turn, each with its own start")

    def run(self, setups: Named) -> None:
        for name, setup in setups.items():
            number = f"{len(self._trials) + 1} of up to {self._stages.most_starts()}"
            say(f"\n{name} ({number}): {described(setup, self._subject.gpus)}", "bold")
            same = [each for each in self._unclaimed if (each.name, each.setup) == (name, setup)]
            if same:
                say("measured before the interruption")
                trial = same[0]
            else:
                earlier = self._trials + self._unclaimed
                self._say_time_left()
                started = time.monotonic()
                trial = run_trial(name, setup, self._subject, self._traffic, earlier)
                self._seconds.append(time.monotonic() - started)
            self._unclaimed = [each for each in self._unclaimed if each.name != name]
            self._trials.append(trial)
            keep_trials(self._folder, self._inputs, self._trials + self._unclaimed)
            self._write_report()

    def findings(self) -> Findings:
        return Findings.of(self._trials, self._tolerance, draft_helped=self._subject.drafts.helped)

    def finish(self, serving: str | None) -> dict[str, Any]:
        """`serving` says what `tcrag serve` will do."""
        report = self._write_report(serving)
        if self.findings().baseline:  # Otherwise the next run needs only a plain server more.
            forget_trials(self._folder)
        return report

    def _say_time_left(self) -> None:
        if self._seconds:
            servers = self._stages.most_starts() - len(self._trials)
            say(f"up to about {duration(servers * statistics.mean(self._seconds))} left", "dim")

    def _write_report(self, serving: str | None = None) -> dict[str, Any]:
        report = report_of(self._subject, self.findings(), self._stages, self._tolerance)
        report["serve"] = serving
        write_json(self._subject.folder / "report.json", report)
        return report


def _subject(recipe: Recipe, model_name: str | None) -> Subject:
    """The model, on the GPUs that `tcrag serve` would give it."""
    if model_name:
        model = model_folder(model_name)
        gpus = gpus_here(recipe)
    else:
        model = exported_model(recipe, "Run `make pretrain DATA=PATH`, or name any with --model.")
        gpus = recipe.hardware.gpus
    require_vllm(recipe.serve)
    require_gpus(gpus, gib=0, purpose=f"Serving {model}")
    return Subject.of(recipe, model, gpus)


def _traffic(subject: Subject, given: Set[str], options: BenchOptions) -> Traffic:
    recipe = subject.recipe
    concurrencies = {1, 8, 32} if subject.gpus else {1, 4}
    if "serve.concurrency" in given:
        concurrencies.add(recipe.serve.concurrency)
    questions = read_questions(recipe, subject.model, options.traces)
    shares = divide(questions, sorted(set(options.concurrencies) or concurrencies), options.limit)
    replayed = [question for share in shares.values() for question in share]
    probes = choose_probes(replayed, options.probes or (16 if subject.gpus else 4))
    return Traffic(shares, probes, recipe.agent.temperature)
