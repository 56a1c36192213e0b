"""The stored trials of `tcrag tune`, and the layout that a run takes from them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from configs import Recipe
from pretrain.planning.shapes import Shape, config_of, shape_of
from pretrain.tuning.layouts import Layout, can_run, fixed_by_the_user
from tcrag_core.errors import explained
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import Format, described_changes, digest
from tcrag_core.system.hardware import gpu_memory_gib

TUNING = Format("tuning", 1)
_NOISE = 1.02  # Another layout must be this much faster than the recipe's own.


@dataclass(frozen=True)
class Trial:
    layout: Layout
    planned_gib: float  # of one rank, like the next
    memory_gib: float | None = None
    tokens_per_second: float | None = None
    failure: str | None = None


def conditions(recipe: Recipe, shape: Shape) -> dict[str, Any]:
    """All that a trial's speed and memory depend on, apart from its layout."""
    relevant = {"lora_rank", "precision", "offload", "resident_size", "nodes"}
    gib_of_used_gpus = gpu_memory_gib()[: recipe.hardware.gpus]
    hardware = recipe.hardware.model_dump()
    hardware["gib_of_the_gpus_here"] = [round(gib) for gib in gib_of_used_gpus]
    return {
        "model_shape": digest(asdict(shape)),
        "data": {"sequence_length": recipe.data.sequence_length},
        "pretrain": recipe.pretrain.model_dump(mode="json", include=relevant),
        "hardware": hardware,
    }


def fastest(trials: Sequence[Trial], recipe: Recipe, given: set[str]) -> Trial | None:
    """The fastest of the trials that ran and that keep every setting that the user gave."""
    fixed = fixed_by_the_user(recipe, given)
    own = Layout.of(recipe)

    def merit(trial: Trial) -> float:
        speed = trial.tokens_per_second or 0
        return speed * _NOISE if trial.layout == own else speed

    ran = [trial for trial in trials if trial.tokens_per_second]
    allowed = [each for each in ran if each.layout.keeps(fixed) and can_run(each.layout, recipe)]
    return max(allowed, key=merit, default=None)


def with_tuned_layout(recipe: Recipe, given: set[str]) -> Recipe:
    """Apply the fastest layout that `tcrag tune` has stored, or tell the user why it is unused."""
    folder = recipe.tuning_dir
    stored = TUNING.read(folder)
    if stored is None:
        return recipe
    if not stored.complete:
        warn(f"{folder} is not used, since `make tune` did not finish")
        return recipe
    shape = shape_of(config_of(recipe.model))
    changes = described_changes(stored.inputs, conditions(recipe, shape))
    if changes:
        warn(f"{folder} is not used. Run `make tune` again, since: {'; '.join(changes)}")
        return recipe
    with explained(f"{folder} is damaged", "Run `make tune` again.", ValidationError):
        trials = TypeAdapter(list[Trial]).validate_python(stored.results.get("trials"))
    best = fastest(trials, recipe, given)
    if best is None:
        say(f"{folder} is not used: none of the layouts that ran there keeps your settings")
        return recipe
    say(f"the fastest layout of `make tune` that keeps your settings: {best.layout}")
    return best.layout.applied_to(recipe)
