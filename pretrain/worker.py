"""One process of `tcrag pretrain`, started by torchrun."""

from pathlib import Path

from configs import Recipe
from inference.weights import load_model
from pretrain.gate import best_step
from pretrain.gating.changes import outcomes_of
from pretrain.gating.questions import Questions
from pretrain.probes import Probes
from pretrain.rows import trained_sources, training_rows, validation_rows
from pretrain.trainer.batches import longest_row
from pretrain.trainer.distributed import start_accelerator, whole_model_device, worker
from pretrain.trainer.learner import Learner
from pretrain.trainer.loop import train
from pretrain.trainer.metrics import write_metrics
from pretrain.trainer.network.losses import next_token_loss
from pretrain.trainer.runs import held_out, leave_notice, read_metrics
from pretrain.trainer.saving import checkpoints

_NOT_MEDICAL = ("general", "chat", "rewrite")


def main(folder: Path, recipe: Recipe, base: Path, questions: Questions) -> None:
    settings = recipe.pretrain
    accelerator = start_accelerator(recipe, settings)
    device = whole_model_device(accelerator, settings)
    model = load_model(base, half=settings.precision == "bf16", device_map=device)
    kinds = trained_sources(recipe)
    learner = Learner(accelerator, model, next_token_loss, settings, sources=list(kinds))
    medical = [index for index, kind in enumerate(kinds.values()) if kind not in _NOT_MEDICAL]
    probes = Probes(
        learner,
        validation_rows(recipe),
        base=base,
        recipe=recipe,
        medical=medical,
        questions=questions,
    )
    if checkpoints.latest(folder):
        _complete_first_check(folder, probes, writes=accelerator.is_main_process)
    train(
        learner,
        rows=training_rows(recipe),
        largest=longest_row(recipe.data.sequence_length, model.config.vocab_size),
        folder=folder,
        check=probes,
        best=lambda records, among: best_step(records, settings.gate, among),
    )


def _complete_first_check(folder: Path, probes: Probes, *, writes: bool) -> None:
    """A run may resume with new items to ask. Until its checkpoint is loaded, this is the base.

    The earlier outcomes stay, so that the checks which were made with them can still be compared.
    """
    records = read_metrics(folder)
    checks = held_out(records)
    if not checks or not probes.asks_more_than(checks[0]):
        return
    first = checks[0]
    asked = probes.ask()
    outcomes = dict(first.get("outcomes", {}))
    for key, scores in asked["outcomes"].items():
        outcomes[key] = {**outcomes_of(first, key), **scores}
    first.update(asked, outcomes=outcomes, asked_again=True)
    if writes:
        write_metrics(folder, records)
        leave_notice(folder, "the gate has new items to ask, so the base model was asked again")


if __name__ == "__main__":
    # Started by itself, it has no exam and no cases of the protocol.
    with worker() as (run_folder, run_recipe, [base_folder]):
        main(run_folder, run_recipe, base_folder, Questions())
