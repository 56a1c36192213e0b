"""`tcrag export`: a model from any step that a run keeps, while it trains or afterwards.

It holds the adapter, one weight file and the matrix at hand in memory. It takes none of the run's
locks, and keeps the checkpoint's files open, so the run may delete them meanwhile. That does not
hold from another machine over NFS.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from configs import Recipe
from inference.vllm.adapter import ADAPTER_FOLDER
from pretrain.card import can_list_sources, model_card
from pretrain.destination import require_free, require_room
from pretrain.gate import not_compared, regressions, summary
from pretrain.kept import StoredRun
from pretrain.trainer.runs import METRICS, Record, held_out, is_check, read_metrics
from pretrain.trainer.saving.adapter import read_adapter, write_adapter
from pretrain.trainer.saving.checkpoints import checkpoint_at
from pretrain.trainer.saving.export import model_bytes, weight_files, write_model
from pretrain.trainer.saving.tensor_files import StoredTensors
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.atomic import new_folder, write_text
from tcrag_core.storage.manifest import sole_writer


@dataclass(frozen=True)
class Exported:
    model: Path | None
    adapter: Path | None
    gate: dict[str, Any] | None  # its summary, if it has measured this step at this share


def export_step(
    asked: Recipe,
    *,
    given: Collection[str] = (),
    step: int | None = None,
    out: Path | None = None,
    share: float = 1.0,
    merged: bool = True,
) -> Exported:
    """`asked` only finds the run, and `given` names the settings in it that are the user's own."""
    # 1. Choose the step and the folder.
    run = StoredRun.read(asked)
    settings = run.recipe.pretrain
    has_adapter = settings.lora_rank > 0
    if not merged and not has_adapter:
        raise TcragError(f"{run.folder} trains all parameters, so it has no adapter to export.")
    step = run.require_kept(step)
    out = out or _default_folder(run, step, share, merged)
    require_free(out, run)
    say(f"exporting step {step} of {run.folder} (kept steps: {run.describe_kept()})")

    # 2. Take hold of the trained tensors first, since a running job deletes its older checkpoints.
    trained = _trained_tensors(run, step)

    # 3. Check all else before anything is written.
    run = run.with_base(asked.model if "model" in given else None)
    run.warn_of_other_settings(asked, given)
    base = models.model_folder(run.recipe.model)
    needed_bytes = model_bytes(base, settings.precision) if merged else 0
    if has_adapter:
        needed_bytes += sum(factor.nbytes for factor in trained.values())
    require_room(out, run, needed_bytes)
    before, after = _figures(run, step)
    card = _card(run, before, after, share, merged)

    # 4. Write under another name, so that `out` is whole or absent.
    with sole_writer(out), new_folder(out) as folder:
        if has_adapter:
            write_adapter(
                trained,
                folder / ADAPTER_FOLDER,
                base_name=run.recipe.model,
                base_fingerprint=run.base_fingerprint,
                step=step,
                share=share,
            )
        if merged:
            write_model(base, trained, folder, precision=settings.precision, card=card, share=share)
        else:
            write_text(folder / "README.md", card)
        require_free(out, run)  # Someone may have put files there meanwhile.
    return Exported(
        model=out if merged else None,
        adapter=out / ADAPTER_FOLDER if has_adapter else None,
        gate=summary(before, after) if is_check(after) and share == 1 else None,
    )


def _default_folder(run: StoredRun, step: int, share: float, merged: bool) -> Path:
    name = f"step-{step}"
    if share != 1:
        name += f"-share-{share:g}"
    if not merged:
        name += "-adapter"
    return run.recipe.run_dir / "exports" / name


def _trained_tensors(run: StoredRun, step: int) -> Mapping[str, Tensor]:
    """An adapter is read at once. The 130 GB of full training stay in files that are held open."""
    has_adapter = run.recipe.pretrain.lora_rank > 0
    files = checkpoint_at(run.folder, step).files("weights")
    if not files and step == run.exported_step():
        if has_adapter:
            return read_adapter(run.own_export)
        return StoredTensors(weight_files(run.own_export))
    try:
        stored = StoredTensors(files)
    except FileNotFoundError:
        stored = StoredTensors([])
    if not stored:
        raise TcragError(f"The run has just deleted step {step}. Run the command again.")
    return dict(stored) if has_adapter else stored


def _figures(run: StoredRun, step: int) -> tuple[Record, Record]:
    """The base model's check and the step's. A step with no check gives its training record."""
    records = read_metrics(run.folder)
    checks = held_out(records)
    of_step = [record for record in records if record["step"] == step]
    if not checks or not of_step:
        raise TcragError(
            f"{run.folder / METRICS} has no figures of step {step} or of the base model, and the "
            "model card needs both. Restore that file, or see the run's notices.txt."
        )
    return checks[0], (held_out(of_step) or of_step)[-1]


def _card(run: StoredRun, before: Record, after: Record, share: float, merged: bool) -> str:
    """It also warns of whatever the card holds against this export."""
    step = after["step"]
    failed = regressions(before, after, run.recipe.pretrain.gate)
    for regression in failed:
        warn(f"step {step} fails the gate: {regression}")
    if is_check(after):
        for note in not_compared(before, after):
            warn(note)
    else:
        warn(f"step {step} was saved as the run was stopped, so the gate has not measured it")
    if share != 1:
        say(f"The gate has not measured a share of {share:g}. Compare it with `tcrag eval`.")

    has_data = can_list_sources(run.recipe, run.manifest.inputs)
    return model_card(
        run.recipe, before, after, failed, share, with_sources=has_data, merged=merged
    )
