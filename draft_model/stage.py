"""`tcrag distill`: have the target continue the agent's prompts, and train the draft on that."""

import os
import shutil
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from configs import Recipe, save_recipe
from draft_model.continuations import Question, scored_by, written_by
from draft_model.holding_out import Split, hold_out, warn_of_few
from draft_model.trees import write_rows
from inference.hosting import Host, without_quantisation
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
from tcrag_core.output.progress import say, waiting
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import Manifest, file_digest, sole_writer

_CARD = """# A draft model for speculative sampling

`{student}`, distilled on the prompts of the tcrag agent to predict the weights with the
fingerprint `{target}`. It changes that model's speed, never its output. It is not for use alone.
"""


def distill(recipe: Recipe, target: Host, requests: Path) -> Manifest:
    """`requests` is a file of the agent's prompts, in the target's tokens."""
    settings = recipe.draft
    folder = recipe.draft_dir
    questions = by_question(read_requests(requests))
    if len(questions) < 2:
        raise TcragError(
            f"Distilling needs the prompts of at least two questions, and has {len(questions)}. "
            "Give more QUESTIONS or TRACES, or a larger corpus."
        )
    student = models.model_folder(settings.model)
    inputs = {
        "requests": file_digest(requests),
        "target": target.weights,
        "model": models.weights_fingerprint(student),
        "draft": training_inputs(settings),
        "temperature": recipe.agent.temperature,
    }
    if target.quantisation:  # The target then writes other text.
        inputs["quantisation"] = target.quantisation
    with sole_writer(folder):
        finished = open_run(DRAFT, folder, inputs, recipe)
        if finished:
            say_skipped(folder)
            return finished
        split = hold_out(questions, settings.validation_fraction)
        warn_of_few(split)
        write_requests(folder / HELD_OUT, chain.from_iterable(split.held))
        tokens = _train(recipe, target, student, split)
        results = {"tokens": tokens, **_measure(recipe, target, split.held)}
        manifest = DRAFT.manifest(inputs, results)
        manifest.write(folder)
        for name in ("rows", "first", CHECKPOINTS, f"on-policy/{CHECKPOINTS}"):
            shutil.rmtree(folder / name, ignore_errors=True)
        return manifest


def _train(recipe: Recipe, target: Host, student: Path, split: Split) -> int:
    """Returns the count of tokens trained on."""
    settings = recipe.draft
    folder = recipe.draft_dir
    trained, held = split

    # 1. The target writes the text to learn from.
    say(f"the target continues the prompts of {len(trained):,} questions to train on")
    shards = written_by(target, trained, recipe)
    say(f"the target continues the prompts of {len(held):,} held-out questions")
    held_shards = written_by(target, held, recipe)
    target.close()  # The training processes need its memory.
    write_rows(held_shards, _held_rows(recipe), settings.row_tokens, settings.max_validation_tokens)

    # 2. The stock draft gets the target's vocabulary, and is trained on that text.
    stock = folder / STOCK
    if not stock.exists():
        _write_stock_draft(recipe, target, student, trained)
    first = folder / ("first" if settings.on_policy else "model")
    tokens = _train_round(recipe, target, run=folder, student=stock, shards=shards, out=first)
    if not settings.on_policy:
        return tokens

    # 3. On policy, a second round trains the draft on text that it has written itself.
    say("on policy: the draft continues the prompts, and the target scores its text")
    # vLLM never quantises a draft's weights.
    with Host(first, without_quantisation(recipe)) as draft:
        written = written_by(draft, trained, recipe)
    scored = scored_by(target, written, recipe)
    target.close()
    second_run = folder / "on-policy"
    save_recipe(recipe, second_run)
    tokens += _train_round(
        recipe, target, run=second_run, student=first, shards=scored, out=folder / "model"
    )
    return tokens


def _write_stock_draft(
    recipe: Recipe, target: Host, student: Path, questions: Sequence[Question]
) -> None:
    if not recipe.hardware.gpus:
        # Saving a model imports DeepSpeed, which would otherwise warn on standard output.
        os.environ.setdefault("DS_ACCELERATOR", "cpu")
    from draft_model.vocabulary import match_vocabulary

    typical_prompts = [question[-1].prompt[-1024:] for question in questions[:16]]
    with waiting("giving the draft the target's vocabulary"):
        match_vocabulary(student, target.model, recipe.draft_dir / STOCK, typical_prompts)


def _train_round(
    recipe: Recipe, target: Host, *, run: Path, student: Path, shards: Sequence[Path], out: Path
) -> int:
    """Train `student` in the folder `run`, and export it to `out`. Returns the tokens trained."""
    from pretrain.trainer.saving.export import export_model

    settings = recipe.draft
    rows = recipe.draft_dir / "rows" / f"{out.name}.arrow"
    write_rows(shards, rows, settings.row_tokens, settings.max_tokens)
    launch(
        module="draft_model.worker",
        folder=run,
        recipe=recipe,
        settings=settings,
        arguments=[student, rows, _held_rows(recipe)],
    )
    last = last_checkpoint(run)
    assert last
    card = _CARD.format(student=Path(settings.model).name, target=target.weights)
    export_model(student, last, out=out, precision=settings.precision, card=card)
    return int(read_metrics(run)[-1]["tokens"])


def _held_rows(recipe: Recipe) -> Path:
    return recipe.draft_dir / "rows" / "held_out.arrow"


def _measure(recipe: Recipe, target: Host, held: Sequence[Question]) -> dict[str, Any]:
    """Compare the stock and the distilled draft on the held-out questions, and note the result."""
    from draft_model.acceptance import acceptance_report, best_lookahead
    from draft_model.replies import replies_of

    stock = recipe.draft_dir / STOCK
    distilled = recipe.draft_dir / "model"
    step_cost = recipe.draft.step_cost
    shards = written_by(target, held, recipe)  # These are stored, so the target is not loaded.
    with waiting("measuring the stock draft"):
        before = replies_of(stock, shards, held, recipe)
    with waiting("measuring the distilled draft"):
        after = replies_of(distilled, shards, held, recipe)
    report = acceptance_report(before, after, step_cost)

    # Whoever serves a draft learns from its config how many tokens to draft.
    stock_tokens = best_lookahead(report["before"]["by_speculative_tokens"], step_cost)
    _note_in_config(stock, target, stock_tokens)
    _note_in_config(distilled, target, report["speculative_tokens"])
    return report


def _note_in_config(draft: Path, target: Host, speculative_tokens: int) -> None:
    note = {"target": target.weights, "speculative_tokens": speculative_tokens}
    write_json(draft / "config.json", models.read_config(draft) | {NOTE: note})
