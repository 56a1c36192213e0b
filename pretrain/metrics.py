"""Figures go to metrics.jsonl and to wandb, which stays offline unless configured."""

import json
import os
from pathlib import Path
from typing import Any

import wandb

from pretrain.runs import METRICS, read_metrics
from tcrag_core.atomic import write_text


class MetricsLog:
    def __init__(self, folder: Path, config: dict[str, Any], resumed_step: int) -> None:
        self._path = folder / METRICS
        kept = [r for r in read_metrics(folder) if resumed_step and r["step"] <= resumed_step]
        write_text(self._path, "".join(json.dumps(record) + "\n" for record in kept))
        configured = any(os.environ.get(name) for name in ("WANDB_MODE", "WANDB_API_KEY"))
        self._run = wandb.init(
            project=os.environ.get("WANDB_PROJECT", "tcrag"),
            name="/".join(folder.resolve().parts[-2:]),
            dir=folder,
            config=config,
            mode=None if configured else "offline",
            settings=wandb.Settings(console="off", save_code=False, disable_git=True),
        )

    def write(self, record: dict[str, float]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
        self._run.log(record, step=int(record["step"]))

    def close(self) -> None:
        self._run.finish()
