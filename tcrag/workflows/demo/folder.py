"""Where the demo writes, and which recipe goes with what is already there."""

import re
from collections.abc import Sequence
from pathlib import Path

from configs import load_recipe
from pretrain.trainer.runs import PRETRAINING, training_inputs
from tcrag_core.output.progress import say


def default_folder(data: Sequence[str]) -> Path:
    """`runs/demo`, or `runs/demo-NAME` after the first of the user's own files."""
    stem = Path(data[0]).stem if data else ""
    name = re.sub(r"\W+", "-", f"demo {stem}").strip("-")
    return Path("runs", name)


def default_recipe(folder: Path, overrides: Sequence[str]) -> str:
    """A run that began with `laptop` keeps it, since it could not resume with other caps."""
    run = PRETRAINING.read(folder / "pretrain")
    if run is None:
        return "demo"
    trained_with = run.inputs.get("pretrain")
    if trained_with == training_inputs(load_recipe("demo", overrides).pretrain):
        return "demo"
    if trained_with != training_inputs(load_recipe("laptop", overrides).pretrain):
        return "demo"
    say(
        f"{folder} began with the laptop recipe, and goes on with it. For the quicker demo "
        "recipe, give another --out."
    )
    return "laptop"
