"""Teach SmolLM2-360M-Instruct invented drugs in several ways, and compare it with its base."""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.learning.arms import ARMS, prepare_arm
from benchmarks.learning.drugs import Split
from benchmarks.learning.scores import choices_by_fact, recall_by_fact
from configs import Recipe
from pretrain.gate import regressions, summary
from pretrain.gating.changes import Share
from pretrain.gating.tables import gate_table
from pretrain.trainer.runs import held_out, read_metrics
from tcrag.workflows.pretraining import run_pretraining
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.intervals import bootstrap
from tcrag_core.storage.atomic import write_json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="section.key=value")
    parser.add_argument("--arm", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--report", action="store_true", help="use the drugs that are not tuned on")
    parser.add_argument("--work", type=Path, default=Path("runs/learning"))
    args = parser.parse_args()
    split: Split = "report" if args.report else "tuning"
    for arm in args.arm:
        recipe = prepare_arm(arm, split, args.work / split / arm, args.settings)
        print(f"\n## {arm}\n", flush=True)
        try:
            run_pretraining(recipe, data=(), given=set())
        except TcragError as refusal:
            print(refusal)
        _print_checks(recipe)
        if (recipe.pretrain_dir / "model").exists():
            _print_recall(recipe)


def _print_checks(recipe: Recipe) -> None:
    before, *_, after = held_out(read_metrics(recipe.pretrain_dir))
    print(f"Tokens with loss: {after['tokens']:,}")
    for key in ("medical_loss", "general_loss"):
        print(f"{key}: {before[key]:.3f} to {after[key]:.3f}")
    print(gate_table(summary(before, after)["figures"]).markdown())
    print(f"The gate objects to: {regressions(before, after, recipe.pretrain.gate)}")
    exam = Path(recipe.pretrain.gate.exam[0])
    base = models.model_folder(recipe.model)
    of_base = choices_by_fact(exam, before, base)
    _print_change("Choice among four", of_base, choices_by_fact(exam, after, base))


def _print_recall(recipe: Recipe) -> None:
    """The base model's marks are the same for every arm, so they are stored beside the arms."""
    exam = Path(recipe.pretrain.gate.exam[0])
    stored = recipe.run_dir.parent / "base-recall.json"
    if not stored.exists():
        write_json(stored, recall_by_fact(exam, models.model_folder(recipe.model)))
    trained = recall_by_fact(exam, recipe.pretrain_dir / "model")
    _print_change("Free reply", json.loads(stored.read_bytes()), trained)


def _print_change(name: str, before: list[float], after: list[float]) -> None:
    def shown(marks: list[float], sign: str = "") -> str:
        return Share(float(np.mean(marks)), *bootstrap(marks)).text(sign)

    gains = np.subtract(after, before).tolist()
    figures = f"{shown(before)} to {shown(after)}, a change of {shown(gains, '+')}"
    print(f"{name}, over {len(after)} facts: {figures}", flush=True)


if __name__ == "__main__":
    main()
