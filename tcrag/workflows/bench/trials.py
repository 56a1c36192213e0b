"""Start one server and measure it. The results are kept, so that an interrupted search goes on."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from inference.speculation.bench import Load, replay, warm_up
from inference.vllm.client import VllmEngine
from inference.vllm.server import serve
from tcrag.workflows.bench.fidelity import Probe, probe
from tcrag.workflows.bench.setups import UNQUANTISED, Setup, Subject
from tcrag.workflows.bench.traffic import Traffic
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import say, waiting, warn
from tcrag_core.storage.manifest import MANIFEST, Format, changed_keys
from tcrag_core.system import hardware

TRIALS = Format("set of bench trials", 1)
_WARM_UP_REQUESTS = 4  # for each replica


@dataclass(frozen=True)
class Trial:
    name: str
    setup: Setup
    loads: list[Load] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    failure: str | None = None


def run_trial(
    name: str, setup: Setup, subject: Subject, traffic: Traffic, earlier: Sequence[Trial]
) -> Trial:
    """A server that does not start, or dies, gives a trial with the cause and no figures."""
    scored_before = next((trial.probes for trial in earlier if trial.probes), None)

    async def measure(engine: VllmEngine, replicas: int) -> Trial:
        loads = []
        try:
            if setup.mode != UNQUANTISED:
                requests = traffic.probes[:1] * _WARM_UP_REQUESTS * replicas
                await warm_up(engine, requests, traffic.temperature)
                for concurrency, questions in traffic.by_concurrency.items():
                    load = await replay(engine, name, questions, concurrency, traffic.temperature)
                    loads.append(load)
            # The probes come last, so that they leave no prompt in the cache for a timed request.
            return Trial(name, setup, loads, await probe(engine, traffic.probes, scored_before))
        finally:
            await engine.aclose()

    stage = "did not start"
    free = hardware.gpu_memory_gib("free")[: subject.gpus]
    try:
        deployment = subject.private_deployment(setup)
        with serve(deployment, subject.folder / f"{name}.log") as process:
            stage = "failed under load"
            engine = VllmEngine(
                deployment.url,
                retry_seconds=deployment.settings.retry_seconds,
                has_died=lambda: process.poll() is not None,
                thinking_tokens=deployment.settings.thinking_tokens,
            )
            with waiting(f"measuring {name}"):
                return asyncio.run(measure(engine, deployment.replicas))
    except TcragError as error:
        warn(f"{name} {stage}: {error}")
        hardware.wait_for_free_memory(free)  # Or the next server would find the GPUs in use.
        return Trial(name, setup, failure=f"{stage}: {error}")


def keep_trials(folder: Path, inputs: dict[str, Any], trials: Sequence[Trial]) -> None:
    results = {"trials": [asdict(trial) for trial in trials]}
    TRIALS.manifest(inputs, results, complete=False).write(folder)


def forget_trials(folder: Path) -> None:
    """A finished search needs them no longer, and the probes' replies may quote patient text."""
    (folder / MANIFEST).unlink(missing_ok=True)


def interrupted_trials(folder: Path, inputs: dict[str, Any]) -> list[Trial]:
    """What an unfinished search measured. What failed there gets another try."""
    try:
        stored = TRIALS.read(folder)
        if stored is None:
            return []
        trials = TypeAdapter(list[Trial]).validate_python(stored.results.get("trials"))
    except (TcragError, ValidationError) as error:
        warn(f"starting again, since {folder} cannot be read: {first_line(error)}")
        return []
    changes = changed_keys(stored.inputs, inputs)
    if changes:
        say(f"an interrupted search is not taken up, since this changed: {', '.join(changes)}")
        return []
    measured = [trial for trial in trials if not trial.failure]
    if measured:
        say(f"going on after {', '.join(trial.name for trial in measured)}; --fresh starts again")
    return measured
