"""Continue the 135M model on MedQuAD: as it should be done, and at a ruinous learning rate."""

import argparse
import json
from pathlib import Path

from configs import load_recipe
from data_prep.corpus.stage import prepare
from pretrain.stage import pretrain
from pretrain.trainer.runs import held_out, read_metrics
from tcrag.workflows.gating import WORKER
from tcrag_core.errors import TcragError

SETTINGS = [
    "model=HuggingFaceTB/SmolLM2-135M-Instruct",
    "hardware.cpu_processes=1",
    "pretrain.max_tokens=4000",
    "pretrain.replay.share=0",
]
RUNS = {"sound": [], "damaged": ["pretrain.learning_rate=0.05", "pretrain.max_tokens=1000"]}
FIGURES = (
    "tokens",
    "validation_tokens",
    "medical_loss",
    "general_loss",
    "replies_ended",
    "protocol",
    "check_seconds",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--work", type=Path, default=Path("runs/pretraining"))
    args = parser.parse_args()
    for name, changes in RUNS.items():
        recipe = load_recipe("laptop", [f"run_dir={args.work / name}", *SETTINGS, *changes])
        prepare([args.data / "medquad"], recipe.corpus_dir, recipe)
        try:
            pretrain(recipe, worker=WORKER)
            outcome = "exported"
        except TcragError as refusal:
            outcome = str(refusal)
        checks = held_out(read_metrics(recipe.pretrain_dir))
        before, after = ({key: checks[n][key] for key in FIGURES} for n in (0, -1))
        print(json.dumps({"run": name, "before": before, "after": after, "outcome": outcome}))


if __name__ == "__main__":
    main()
