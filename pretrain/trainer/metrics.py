"""Figures go to metrics.jsonl and to wandb, which stays offline unless configured.

No failure of either stops a run, since that would cost the steps since its last checkpoint.
"""

import json
import os
import queue
import threading
from pathlib import Path

import wandb

from configs.schema import TrainSettings
from pretrain.trainer.runs import METRICS, Record, leave_notice, read_metrics
from tcrag_core.errors import first_line
from tcrag_core.storage.atomic import write_text

_FINISH_SECONDS = 60


def write_metrics(folder: Path, records: list[Record]) -> None:
    write_text(folder / METRICS, "".join(json.dumps(record) + "\n" for record in records))


class MetricsLog:
    """What a killed run logged after its last checkpoint is dropped, since it is done again."""

    def __init__(self, folder: Path, settings: TrainSettings, resumed: int, steps: int) -> None:
        self._folder = folder
        self._path = folder / METRICS
        self._steps = steps
        earlier = read_metrics(folder)
        self.records: list[Record] = []
        if resumed:
            self.records = [record for record in earlier if record["step"] <= resumed]
        self._behind = False  # whether the file lacks some of the records
        self._rewrite()
        self._wandb = _Wandb(folder, settings)

    def write(self, step: int, figures: Record) -> None:
        earlier_tokens = self.records[-1]["tokens"] if self.records else 0
        tokens = earlier_tokens + figures.get("trained", 0)
        record = {"step": step, "steps": self._steps, "tokens": tokens, **figures}
        self.records.append(record)
        self._wandb.send(record)
        try:
            if self._behind:
                self._rewrite()
            else:
                self._append(record)
        except Exception as error:
            if not self._behind:
                cause = first_line(error)
                leave_notice(self._folder, f"{self._path} could not be written ({cause})")
            self._behind = True

    def close(self) -> None:
        """The export gate needs the whole file. With the checkpoint safe, a failed write raises."""
        if self._behind:
            self._rewrite()
        self._wandb.close()

    def _append(self, record: Record) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")

    def _rewrite(self) -> None:
        write_metrics(self._folder, self.records)
        self._behind = False


class _Wandb:
    """wandb in a thread of its own, where it can fail or hang and hold up no step.

    It does both once its helper processes have had a SIGTERM, which Slurm sends to all of a job.
    """

    def __init__(self, folder: Path, settings: TrainSettings) -> None:
        self._folder = folder
        self._waiting: queue.SimpleQueue[Record | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=[settings], daemon=True)
        self._thread.start()

    def send(self, record: Record) -> None:
        self._waiting.put(record)

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(_FINISH_SECONDS)
        if self._thread.is_alive():
            leave_notice(self._folder, f"wandb did not finish. All figures are in {METRICS}")

    def _run(self, settings: TrainSettings) -> None:
        try:
            self._log_all(settings)
        except Exception as error:
            cause = first_line(error)
            leave_notice(self._folder, f"wandb stopped ({cause}). The figures go on in {METRICS}")

    def _log_all(self, settings: TrainSettings) -> None:
        configured = any(os.environ.get(name) for name in ("WANDB_MODE", "WANDB_API_KEY"))
        name = "/".join(self._folder.resolve().parts[-2:])
        run = wandb.init(
            project=os.environ.get("WANDB_PROJECT", "tcrag"),
            name=name,
            group=name,  # This groups a run with those that it resumes.
            dir=self._folder,
            config=settings.model_dump(exclude={"traces", "kb"}),
            mode=None if configured else "offline",
            settings=wandb.Settings(console="off", save_code=False, disable_git=True),
        )
        while (record := self._waiting.get()) is not None:
            numbers = {
                name: value for name, value in record.items() if isinstance(value, int | float)
            }
            run.log(numbers, step=record["step"])
        run.finish()
