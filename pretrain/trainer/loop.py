"""The training loop. Pretraining and distillation differ only in their objective and checks."""

import math
import signal
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

import torch

from configs.schema import TrainSettings
from pretrain.trainer.batches import Batch, TokenRow, step_rows
from pretrain.trainer.launching.outcome import leave_outcome, mark_under_way
from pretrain.trainer.learner import Learner, Tally
from pretrain.trainer.metrics import MetricsLog
from pretrain.trainer.runs import Record
from pretrain.trainer.saving import checkpoints, state
from pretrain.trainer.speed import Speedometer, peak_memory_gib
from pretrain.trainer.waiting import read_ahead
from tcrag_core.errors import TcragError


def learning_rate(settings: TrainSettings, step: int, steps: int) -> float:
    """Linear warm-up, then a cosine down to a tenth. Steps count from 1."""
    warmup = math.ceil(settings.warmup_fraction * steps)
    if step <= warmup:
        return settings.learning_rate * step / warmup
    progress = (step - warmup) / (steps - warmup)
    return settings.learning_rate * (0.55 + 0.45 * math.cos(math.pi * progress))


def by_source(name: str, tally: Tally, sources: Sequence[str]) -> Record:
    """The mean loss under `name`, and each source's under `name/source` if there are several."""
    seen = [index for index, count in enumerate(tally.predictions) if count and len(sources) > 1]
    return {name: tally.mean()} | {f"{name}/{sources[i]}": tally.mean([i]) for i in seen}


def train(
    learner: Learner,
    rows: Sequence[TokenRow],
    largest: TokenRow,
    folder: Path,
    check: Callable[[], Record],
    best: Callable[[list[Record], set[int]], int | None] = lambda *_: None,
) -> None:
    """Train from the last checkpoint in `folder`, to the end or until a signal asks to stop.

    `check` gives the held-out figures, and `best` picks by them one step whose weights stay.
    """
    settings, main = learner.settings, learner.accelerator.is_main_process
    schedule = step_rows(len(rows), settings.batch_size, settings.epochs, settings.seed)
    steps, resumed = len(schedule), checkpoints.latest(folder)
    step = resumed.step if resumed else 0
    log = MetricsLog(folder, settings, step, steps) if main else None

    def report(figures: Record) -> None:
        if broken := [
            k for k, v in figures.items() if isinstance(v, float) and not math.isfinite(v)
        ]:
            kept = checkpoints.latest(folder)
            raise TcragError(
                f"At step {step}, {broken[0]} is not finite. Lower the learning rate. "
                + (f"The last good checkpoint is {kept.folder}." if kept else "")
            )
        if log:
            log.write(step, figures)

    if resumed:
        state.load_weights(learner, resumed)
    learner.mock_step(largest)
    state.load_moments(learner, resumed)
    report({"tuning": learner.tuning, "memory_gib": peak_memory_gib(learner)})
    stop = _stop_signal()
    mark_under_way(folder)
    speedometer = Speedometer(learner)
    if not resumed:
        report(check())

    def load(index: int) -> list[Batch]:
        own = learner.share(schedule[index].tolist())
        return learner.micro_batches([rows[row] for row in own])

    for batches, data_wait in read_ahead(load, range(step, steps)):
        step += 1
        rate = learning_rate(settings, step, steps)
        speedometer.start(data_wait)
        tally, norm = learner.learn(batches, rate)
        figures = {"learning_rate": rate, "gradient_norm": norm, "trained": sum(tally.predictions)}
        speed = speedometer.read(tally, steps - step)
        report(by_source("loss", tally, learner.sources) | figures | speed)
        due = step == steps or step % settings.checkpoint_steps == 0
        if due:
            report(check())
        # A signal may reach one node only, and any rank a step later than another.
        stopping = bool(learner.total(torch.tensor(int(stop.is_set()))))
        if due or stopping:
            stored_steps = {*checkpoints.stored_steps(folder), step}
            kept_step = best(log.records, stored_steps) if log else None
            state.save(learner, folder, step, kept_step, moments=step < steps)
        if stopping:
            leave_outcome(folder, "stopped", "A signal stopped the training.")
            break
    if log:
        log.close()


def _stop_signal() -> Event:
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    return stop
