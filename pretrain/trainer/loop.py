"""The training loop. Pretraining and distillation differ only in their objective and checks."""

import math
import signal
import time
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
    figures = {name: tally.mean()}
    if len(sources) > 1:
        for index, source in enumerate(sources):
            if tally.predictions[index]:
                figures[f"{name}/{source}"] = tally.mean([index])
    return figures


def train(
    learner: Learner,
    rows: Sequence[TokenRow],
    largest: TokenRow,
    folder: Path,
    check: Callable[[], Record],
    best: Callable[[list[Record], set[int]], int | None] = lambda *_: None,
) -> None:
    """Train from the last checkpoint in `folder`, to the end or until a signal asks to stop.

    `largest` is the row that takes the most memory, and `check` measures the held-out figures.
    From the records and the stored steps, `best` picks one step whose weights are not deleted.
    """
    settings = learner.settings
    schedule = step_rows(len(rows), settings.batch_size, settings.epochs, settings.seed)
    steps = len(schedule)
    checks = math.ceil(steps / settings.checkpoint_steps)  # The last step always has one.
    resumed = checkpoints.latest(folder)
    step = resumed.step if resumed else 0
    log = None
    if learner.accelerator.is_main_process:
        log = MetricsLog(folder, settings, resumed=step, steps=steps)

    def report(figures: Record) -> None:
        _require_finite(figures, step, folder)
        if log:
            log.write(step, figures)

    def timed_check() -> Record:
        started = time.monotonic()
        figures = check()
        seconds = time.monotonic() - started
        speedometer.count_check(seconds)
        return figures | {"check_seconds": seconds}

    def load(index: int) -> list[Batch]:
        own_rows = learner.share(schedule[index].tolist())
        return learner.micro_batches([rows[row] for row in own_rows])

    # 1. Restore the checkpoint around a mock step, which allocates Adam's moments.
    if resumed:
        state.load_weights(learner, resumed)
    learner.mock_step(largest)
    state.load_moments(learner, resumed)
    report({"tuning": learner.tuning, "memory_gib": peak_memory_gib(learner)})
    stop = _stop_signal()
    mark_under_way(folder)
    speedometer = Speedometer(learner)

    # 2. Measure the untrained model, with which the later checks are compared.
    if not resumed:
        report(timed_check())

    for batches, data_wait in read_ahead(load, range(step, steps)):
        # 3. Take one optimizer step.
        step += 1
        rate = learning_rate(settings, step, steps)
        speedometer.start(data_wait)
        tally, norm = learner.learn(batches, rate)
        checks_done = (step - 1) // settings.checkpoint_steps
        speed = speedometer.read(tally, steps_left=steps - step, checks_left=checks - checks_done)
        loss = by_source("loss", tally, learner.sources)
        update = {"learning_rate": rate, "gradient_norm": norm, "trained": sum(tally.predictions)}
        report(loss | update | speed)

        # 4. Check and save when that is due, and save before stopping.
        due = step == steps or step % settings.checkpoint_steps == 0
        if due:
            report(timed_check())
        stopping = _set_on_any_rank(stop, learner)
        if due or stopping:
            stored_steps = {*checkpoints.stored_steps(folder), step}
            best_step = best(log.records, stored_steps) if log else None
            state.save(learner, folder, step, best=best_step, moments=step < steps)
        if stopping:
            leave_outcome(folder, "stopped", "A signal stopped the training.")
            break
    if log:
        log.close()


def _require_finite(figures: Record, step: int, folder: Path) -> None:
    for name, value in figures.items():
        if isinstance(value, float) and not math.isfinite(value):
            message = f"At step {step}, {name} is not finite. Lower the learning rate. "
            kept = checkpoints.latest(folder)
            if kept:
                message += f"The last good checkpoint is {kept.folder}."
            raise TcragError(message)


def _set_on_any_rank(stop: Event, learner: Learner) -> bool:
    """A signal may reach one node only, or reach one rank a step later than another."""
    ranks_signalled = learner.total(torch.tensor(int(stop.is_set())))
    return bool(ranks_signalled)


def _stop_signal() -> Event:
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    return stop
