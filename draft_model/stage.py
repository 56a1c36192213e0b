"""`tcrag distill`: have the target continue the agent's prompts, and train the draft on that."""

import math
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from configs import Recipe, save_recipe
from draft_model.continuations import Question, scored_by, written_by
from draft_model.trees import write_rows
from inference.hosting import Host
from inference.speculation.draft import DRAFT, HELD_OUT, NOTE, STOCK
from inference.speculation.requests import by_question, read_requests, write_requests
from pretrain.trainer.launching.launch import launch
from pretrain.trainer.runs import (
    last_checkpoint,
    open_run,
    read_metrics,
    say_skipped,
    training_inputs,
)
from pretrain.trainer.saving.checkpoints import CHECKPOINTS
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import Manifest, file_digest, sole_writer

_CARD = """# A draft model for speculative sampling

`{student}`, distilled on the prompts of the tcrag agent to predict the weights with the
fingerprint `{target}`. It changes that model's speed, never its output. It is not for use alone.
"""


def distill(recipe: Recipe, target: Host, requests: Path) -> Manifest:
    """`requests` is a file of the agent's prompts, in the target's tokens."""
    settings, folder = recipe.draft, recipe.draft_dir
    questions = by_question(read_requests(requests))
    if len(questions) < 2:
        raise TcragError(
            f"Distilling needs the prompts of at least two questions, and has {len(questions)}. "
            "Give more traces (draft.traces) or a larger corpus."
        )
    student = models.model_folder(settings.model)
    inputs = {
        "requests": file_digest(requests),
        "target": target.fingerprint,
        "model": models.weights_fingerprint(student),
        "draft": training_inputs(settings),
        "temperature": recipe.agent.temperature,
    }
    with sole_writer(folder):
        if done := open_run(DRAFT, folder, inputs, recipe):
            say_skipped(folder)
            return done
        held = math.ceil(settings.validation_fraction * len(questions))
        write_requests(folder / HELD_OUT, (r for question in questions[:held] for r in question))
        tokens = _train(recipe, target, student, questions[held:], questions[:held])
        results = {"tokens": tokens, **_measure(recipe)}
        note = {"target": target.fingerprint, "speculative_tokens": results["speculative_tokens"]}
        config = models.read_config(folder / "model") | {NOTE: note}
        write_json(folder / "model" / "config.json", config)
        manifest = DRAFT.manifest(inputs, results)
        manifest.write(folder)
        for name in ("rows", "first", CHECKPOINTS, f"on-policy/{CHECKPOINTS}"):
            shutil.rmtree(folder / name, ignore_errors=True)
        return manifest


def _train(
    recipe: Recipe,
    target: Host,
    student: Path,
    trained: Sequence[Question],
    held: Sequence[Question],
) -> int:
    """Returns the count of tokens trained on."""
    settings, folder = recipe.draft, recipe.draft_dir
    say(f"the target continues the prompts of {len(trained) + len(held):,} questions")
    shards, held_shards = (written_by(target, part, recipe) for part in (trained, held))
    target.close()  # the training processes need its memory
    write_rows(held_shards, _held_rows(recipe), settings.row_tokens, settings.max_validation_tokens)
    if not (folder / STOCK).exists():
        if not recipe.hardware.gpus:  # saving a model imports DeepSpeed, which would warn on stdout
            os.environ.setdefault("DS_ACCELERATOR", "cpu")
        from draft_model.vocabulary import match_vocabulary

        texts = [question[-1].prompt[-1024:] for question in trained[:16]]
        match_vocabulary(student, target.model, folder / STOCK, texts)
    first = folder / ("first" if settings.on_policy else "model")
    tokens = _round(recipe, target, folder, folder / STOCK, shards, first)
    if settings.on_policy:
        say("on policy: the draft continues the prompts, and the target scores its text")
        with Host(first, recipe) as draft:
            written = written_by(draft, trained, recipe)
        shards = scored_by(target, written, recipe)
        target.close()
        save_recipe(recipe, folder / "on-policy")
        tokens += _round(recipe, target, folder / "on-policy", first, shards, folder / "model")
    return tokens


def _round(
    recipe: Recipe, target: Host, run: Path, student: Path, shards: Sequence[Path], out: Path
) -> int:
    from pretrain.trainer.saving.export import export_model

    settings, rows = recipe.draft, recipe.draft_dir / "rows" / f"{out.name}.arrow"
    write_rows(shards, rows, settings.row_tokens, settings.max_tokens)
    launch("draft_model.worker", run, recipe, settings, [student, rows, _held_rows(recipe)])
    last = last_checkpoint(run)
    assert last
    card = _CARD.format(student=Path(settings.model).name, target=target.fingerprint)
    export_model(student, last, out, settings.precision, card)
    return int(read_metrics(run)[-1]["tokens"])


def _held_rows(recipe: Recipe) -> Path:
    return recipe.draft_dir / "rows" / "held_out.arrow"


def _measure(recipe: Recipe) -> dict[str, Any]:
    from datasets import Dataset

    from draft_model.acceptance import acceptance_report, chances_of

    rows, gpu = Dataset.from_file(str(_held_rows(recipe))), recipe.hardware.gpus > 0
    before, after = (
        chances_of(recipe.draft_dir / name, rows, recipe.agent.temperature, gpu=gpu)
        for name in (STOCK, "model")
    )
    return acceptance_report(before, after, recipe.draft.step_cost)
