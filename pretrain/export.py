"""The export at the end of a run: choose a checkpoint by the gate, and write it as a model."""

from typing import Any

from configs import Recipe
from inference.vllm.adapter import ADAPTER_FOLDER
from pretrain.card import can_list_sources, model_card
from pretrain.gate import best_step, not_compared, regressions, summary
from pretrain.kept import trained_base
from pretrain.trainer.runs import PRETRAINING, held_out, read_metrics
from pretrain.trainer.saving.checkpoints import Checkpoint, checkpoint_at, prune, stored_steps
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import Manifest, set_aside


def finish_run(recipe: Recipe, inputs: dict[str, Any]) -> Manifest:
    settings = recipe.pretrain
    folder = recipe.pretrain_dir

    # 1. Choose a checkpoint by the held-out checks.
    checks = held_out(read_metrics(folder))
    before, *later = checks
    last = later[-1]
    best = best_step(checks, settings.gate, stored_steps(folder))
    chosen = _choose(recipe, last["step"], best, regressions(before, last, settings.gate))
    if not chosen.files("weights"):
        raise TcragError(f"No kept checkpoint in {folder} is whole and passes the gate.")

    # 2. Write the model, with its card.
    after = next(check for check in later if check["step"] == chosen.step)
    failed = regressions(before, after, settings.gate)
    for note in not_compared(before, after):
        warn(note)
    card = model_card(recipe, before, after, failed, with_sources=can_list_sources(recipe, inputs))
    _write_model(recipe, chosen, card, inputs["model"])

    # 3. Mark the run as finished.
    results = {
        "fingerprint": models.weights_fingerprint(folder / "model"),
        "step": chosen.step,
        "steps": last["step"],
        "tokens": after["tokens"],
        "validation_tokens": after["validation_tokens"],
        "loss_before": before["validation_loss"],
        "loss_after": after["validation_loss"],
        "regressions": failed,
        "gate": summary(before, after),
    }
    manifest = PRETRAINING.manifest(inputs, results)
    manifest.write(folder)

    # 4. Delete the checkpoints, except for the best one's weights if another was exported.
    unexported_best = None if best == chosen.step else best
    prune(folder, kept=[], best=unexported_best)
    if unexported_best is not None:
        say(f"step {best} was the best, and is kept. To export it instead: pretrain.export=best")
    return manifest


def _write_model(recipe: Recipe, chosen: Checkpoint, card: str, base_fingerprint: str) -> None:
    """An earlier export is set aside, and only once the new one is whole."""
    # These import torch.
    from pretrain.trainer.saving.adapter import write_adapter
    from pretrain.trainer.saving.export import export_model
    from pretrain.trainer.saving.tensor_files import StoredTensors

    settings = recipe.pretrain
    folder = recipe.pretrain_dir
    staged = {"model": folder / ".next"}
    # In the hours of a run, the hub or the folder may have got other weights under that name.
    remedy = "The checkpoints are kept. Run the command again with model=DIR for those weights."
    base = trained_base(recipe.model, base_fingerprint, folder, remedy)
    export_model(base, chosen, out=staged["model"], precision=settings.precision, card=card)
    if settings.lora_rank:
        staged[ADAPTER_FOLDER] = folder / ".next-adapter"
        write_adapter(
            StoredTensors(chosen.files("weights")),
            staged[ADAPTER_FOLDER],
            base_name=recipe.model,
            base_fingerprint=base_fingerprint,
            step=chosen.step,
        )
    for name, written in staged.items():
        if (folder / name).exists():
            set_aside(folder / name, f"Step {chosen.step} is exported in its place")
        written.rename(folder / name)


def _choose(recipe: Recipe, last: int, best: int | None, failed: list[str]) -> Checkpoint:
    """`last` and `best` are steps, and `failed` is what the export gate holds against the last."""
    wanted = recipe.pretrain.export
    folder = recipe.pretrain_dir
    if wanted == "best" and best:
        return checkpoint_at(folder, best)
    if failed and wanted != "last":
        other = f"pretrain.export=best for step {best}, which passes, or " if best else ""
        kept = "The checkpoints are kept" if best else "The checkpoints are kept, and none passes"
        raise TcragError(
            f"The gate blocks the export: {'; '.join(failed)}. {kept}. Run the "
            f"command again with {other}pretrain.export=last to export the last step regardless. "
            "To try less of what was learnt: tcrag export --adapter-share 0.5. For a new run, move "
            f"{folder} away, and lower pretrain.learning_rate or raise pretrain.replay.share."
        )
    for regression in failed:
        warn(f"exporting although {regression}")
    return checkpoint_at(folder, last)
