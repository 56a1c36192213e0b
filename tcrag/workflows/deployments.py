"""What a recipe serves: its own export and draft, an adapter beside its base, or any model."""

from collections.abc import Set
from dataclasses import replace
from pathlib import Path

from configs import Recipe
from inference.speculation.draft import DRAFT, draft_for
from inference.vllm.adapter import ADAPTER, ADAPTER_FOLDER, SERVED_BASE, Adapter
from inference.vllm.deployment import Deployment, require_vllm
from pretrain.kept import trained_base
from pretrain.stage import PRETRAINING, exported_model
from tcrag.workflows.bench.following import choose
from tcrag.workflows.bench.setups import Subject, bench_folder
from tcrag.workflows.bench.winners import valid_decision
from tcrag_core.errors import TcragError
from tcrag_core.models import model_folder
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import MANIFEST, Manifest
from tcrag_core.system.hardware import gpu_memory_gib, smallest_gpu_gib
from tcrag_core.text.given import user_path


def to_serve(
    recipe: Recipe,
    *,
    model: str | None,
    draft: str | None,
    dry_run: bool,
    adapter: str | None = None,
    given: Set[str] = frozenset(),
) -> Deployment:
    """What `tcrag serve` runs: the named model, or else what the recipe has trained.

    With an `adapter`, `model` is its base. An empty one stands for the finished run's own.
    `given` names the settings that the user has stated, which `tcrag bench` does not overrule.
    """
    if not dry_run:
        require_vllm(recipe.serve)
    was_benched = (bench_folder(recipe) / MANIFEST).is_file()
    if adapter is not None:
        if was_benched:
            say("the winner of `make bench` is not used, since it was measured with no adapter")
        return _adapter_beside_base(recipe, adapter, model, draft, dry_run)
    winner = _bench_winner(recipe, model, draft, given, dry_run) if was_benched else None
    if winner:
        return winner
    if model:
        return _any_model(recipe, model, draft, dry_run)
    return trained(recipe, draft, dry_run=dry_run)


def trained(recipe: Recipe, draft: str | None = None, *, dry_run: bool = False) -> Deployment:
    """A dry run may come before training, and then shows what will be served."""
    needs_distilled_draft = recipe.serve.method == "draft" and not draft
    runs = {"`make pretrain`": PRETRAINING.read(recipe.pretrain_dir)}
    if needs_distilled_draft:
        runs["`make distill`"] = DRAFT.read(recipe.draft_dir)
    unfinished = [command for command, run in runs.items() if not run or not run.complete]
    draft_folder = _named_draft(recipe, draft, dry_run)
    if dry_run and unfinished:
        warn(f"this command cannot run before the end of {' and '.join(unfinished)}")
        deployment = planned(recipe, draft)
        return replace(deployment, draft=draft_folder or deployment.draft)
    remedy = "Run `make pretrain DATA=PATH`, or serve any model: make serve MODEL=NAME."
    model = exported_model(recipe, remedy)
    if needs_distilled_draft:
        draft_folder = draft_for(model, recipe.draft_dir)
    return _deployment(recipe, model, draft_folder, recipe.hardware.gpus)


def planned(recipe: Recipe, draft: str | None = None) -> Deployment:
    """What will be served once the recipe is trained, with the sizes of its base models."""
    base_models = [recipe.model]
    draft_folder = None
    if recipe.serve.method == "draft":
        base_models.append(draft or recipe.draft.model)
        draft_folder = recipe.draft_dir / "model"
    model = recipe.pretrain_dir / "model"
    deployment = _deployment(recipe, model, draft_folder, recipe.hardware.gpus)
    return replace(deployment, planned=tuple(base_models))


def gpus_here(recipe: Recipe) -> int:
    """A model that the user names runs on as many of the recipe's GPUs as this machine has."""
    return min(recipe.hardware.gpus, len(gpu_memory_gib()))


def _bench_winner(
    recipe: Recipe, name: str | None, draft: str | None, given: Set[str], dry_run: bool
) -> Deployment | None:
    """None, after saying why, if the decision of `tcrag bench` does not hold for this server."""
    if name:
        subject = Subject.of(recipe, model_folder(name, weights=not dry_run), gpus_here(recipe))
    else:
        run = PRETRAINING.read(recipe.pretrain_dir)
        if not run or not run.complete:
            say("the winner of `make bench` is not used, since this run has no finished model")
            return None
        subject = Subject.of(recipe, exported_model(recipe), recipe.hardware.gpus)
    decision = valid_decision(subject)
    if decision is None:
        return None
    choice = choose(decision, subject, given, _named_draft(recipe, draft, dry_run))
    say(choice.explanation)
    if choice.deployment and name:
        _say_where(recipe, subject.gpus)
        return replace(choice.deployment, name=name)
    return choice.deployment


def _say_where(recipe: Recipe, gpus: int) -> None:
    if gpus != recipe.hardware.gpus:
        where = f"the {gpus} GPU(s) here" if gpus else "the CPU: there is no GPU here"
        say(f"serving on {where}")


def _any_model(recipe: Recipe, name: str, draft: str | None, dry_run: bool) -> Deployment:
    gpus = gpus_here(recipe)
    _say_where(recipe, gpus)
    model = model_folder(name, weights=not dry_run)
    draft_folder = _named_draft(recipe, draft, dry_run)
    deployment = _deployment(recipe, model, draft_folder, gpus)
    return replace(deployment, name=name)


def _adapter_beside_base(
    recipe: Recipe, given: str, model: str | None, draft: str | None, dry_run: bool
) -> Deployment:
    adapter = Adapter.read(user_path(given) if given else _own_adapter(recipe))
    base_name = model or adapter.base_name
    if not base_name:
        raise TcragError(f"{adapter.folder} does not name its base model. Give that as --model.")

    # An adapter that version 1 of a run wrote has no manifest, but the run around it has.
    manifest = ADAPTER.read(adapter.folder) or _run_around(adapter.folder)
    if manifest is None:
        warn(f"{adapter.folder} is not tcrag's, so nothing shows that its base is {base_name}")
    elif not dry_run:  # A dry run downloads no weights.
        remedy = "Give the base model that it was trained on as --model."
        trained_base(base_name, manifest.inputs["model"], adapter.folder, remedy)

    if recipe.serve.method == "draft" and not draft:
        say("no draft is used, since a draft is distilled for one model. To use one: --draft DIR")
    deployment = _any_model(recipe, base_name, draft, dry_run)
    return replace(deployment, name=SERVED_BASE, adapter=adapter)


def _own_adapter(recipe: Recipe) -> Path:
    remedy = "While it trains, serve the folder that `tcrag export --adapter-only` writes."
    run = PRETRAINING.require(recipe.pretrain_dir, remedy)
    if not run.inputs["pretrain"]["lora_rank"]:
        raise TcragError(
            f"{recipe.pretrain_dir} trained all parameters, so it has no adapter. Serve its export "
            "and the base model in turn."
        )
    return recipe.pretrain_dir / ADAPTER_FOLDER


def _run_around(adapter: Path) -> Manifest | None:
    """Of an adapter that is not ours, the folder around it may hold anything."""
    if adapter.name != ADAPTER_FOLDER:
        return None
    try:
        return PRETRAINING.read(adapter.parent)
    except TcragError:
        return None


def _deployment(recipe: Recipe, model: Path, draft: Path | None, gpus: int) -> Deployment:
    gpu_gib = smallest_gpu_gib(gpus, recipe.hardware.gpu_memory_gib)
    return Deployment(model, draft, gpus, recipe.serve, gpu_gib=gpu_gib)


def _named_draft(recipe: Recipe, draft: str | None, dry_run: bool) -> Path | None:
    if not draft:
        return None
    if recipe.serve.method == "own":
        raise TcragError(
            "--draft and serve.speculative_config both say how to speculate. Leave one out."
        )
    if recipe.serve.method != "draft":
        raise TcragError("--draft needs serve.speculation=draft, and speculative tokens above 0.")
    return model_folder(draft, weights=not dry_run)
