"""What a recipe serves: its own export and draft, or any model."""

from dataclasses import replace
from pathlib import Path

from configs import Recipe
from inference.speculation.draft import DRAFT, draft_for
from inference.vllm.deployment import Deployment
from pretrain.stage import PRETRAINING, exported_model
from tcrag_core.errors import TcragError
from tcrag_core.models import model_folder
from tcrag_core.output.progress import say, warn
from tcrag_core.system.hardware import gpu_memory_gib, smallest_gpu_gib


def trained(recipe: Recipe, draft: str | None = None, *, dry_run: bool = False) -> Deployment:
    """A dry run may come before training, and then shows what will be served."""
    drafted = recipe.serve.method == "draft"
    runs = [PRETRAINING.read(recipe.pretrain_dir)]
    runs += [DRAFT.read(recipe.draft_dir)] if drafted and not draft else []
    own = _named_draft(recipe, draft, dry_run)
    if dry_run and not all(run and run.complete for run in runs):
        warn("`make pretrain` and `make distill` have yet to write the folders in this command")
        deployment = planned(recipe, draft)
        return replace(deployment, draft=own or deployment.draft)
    model = exported_model(
        recipe, "Run `make pretrain DATA=PATH`, or serve any model: make serve MODEL=NAME."
    )
    own = own or (draft_for(model, recipe.draft_dir) if drafted else None)
    return _deployment(recipe, model, own, recipe.hardware.gpus)


def planned(recipe: Recipe, draft: str | None = None) -> Deployment:
    """What will be served once the recipe is trained, with the sizes of its base models."""
    names = [recipe.model]
    folder = None
    if recipe.serve.method == "draft":
        names.append(draft or recipe.draft.model)
        folder = recipe.draft_dir / "model"
    deployment = _deployment(recipe, recipe.pretrain_dir / "model", folder, recipe.hardware.gpus)
    return replace(deployment, planned=tuple(names))


def any_model(recipe: Recipe, name: str, draft: str | None, *, dry_run: bool = False) -> Deployment:
    """On as many of the recipe's GPUs as there are."""
    gpus = min(recipe.hardware.gpus, len(gpu_memory_gib()))
    if gpus != recipe.hardware.gpus:
        say(f"serving on {f'the {gpus} GPU(s) here' if gpus else 'the CPU: there is no GPU here'}")
    model = model_folder(name, weights=not dry_run)
    deployment = _deployment(recipe, model, _named_draft(recipe, draft, dry_run), gpus)
    return replace(deployment, name=name)


def _deployment(recipe: Recipe, model: Path, draft: Path | None, gpus: int) -> Deployment:
    gib = smallest_gpu_gib(gpus, recipe.hardware.gpu_memory_gib)
    return Deployment(model, draft, gpus, recipe.serve, gpu_gib=gib)


def _named_draft(recipe: Recipe, draft: str | None, dry_run: bool) -> Path | None:
    if draft and recipe.serve.method != "draft":
        raise TcragError("--draft needs serve.speculation=draft, and speculative tokens above 0.")
    return model_folder(draft, weights=not dry_run) if draft else None
