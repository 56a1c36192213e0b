"""What the export gate needs from the agent and its evaluation: the exam and the protocol.

Each import of those is made where it is needed, since a run may have neither.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from configs import Recipe
from data_prep.corpus.stored_inputs import read_stored_inputs
from data_prep.readers.files import find_files
from data_prep.readers.reading import content_digests
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from pretrain.gating.questions import Questions, Trial
from pretrain.trainer.runs import PRETRAINING, held_out, read_metrics
from pretrain.trainer.saving.checkpoints import checkpoints
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn

if TYPE_CHECKING:
    from evaluation.exam import Exam

WORKER = "tcrag.workflows.pretraining_worker"


def prepare_gate(recipe: Recipe) -> Recipe:
    """Refuse now what the gate could not ask, and return the recipe with the exam excluded."""
    gate = recipe.pretrain.gate
    if not gate.exam:
        _warn_if_exam_was_forgotten(recipe)
    if not gate.exam and not gate.protocol_cases:
        return recipe
    files = TokenizerFiles.read(models.model_folder(recipe.model, weights=False))
    tokenizer = ChatTokenizer(files)
    if gate.exam:
        say(_described(_read_exam(recipe, tokenizer)))
        _warn_if_training_ended_without_exam(recipe.pretrain_dir)
    if gate.protocol_cases and files.chat_template:
        _trial_maker(recipe, tokenizer)()
    elif gate.protocol_cases:
        warn(f"{recipe.model} has no chat template, so the gate cannot try the agent's protocol")
    return with_exam_excluded(recipe)


def keeps_its_corpus(recipe: Recipe) -> bool:
    """Whether packing for a new or edited exam would cost the run that is there.

    An unfinished run could not resume. One that ended with an exam would be trained again by the
    very command that finished it.
    """
    if not recipe.pretrain.gate.exam or exam_is_excluded(recipe):
        return False
    return _has_unfinished_run(recipe) or _has_finished_with_an_exam(recipe)


def with_exam_excluded(recipe: Recipe) -> Recipe:
    """An unfinished run keeps its corpus, since it could not resume on one packed anew."""
    exam = recipe.pretrain.gate.exam
    if not exam or (_has_unfinished_run(recipe) and not exam_is_excluded(recipe)):
        return recipe
    exclude = tuple(dict.fromkeys([*recipe.data.exclude, *exam]))
    data = recipe.data.model_copy(update={"exclude": exclude})
    return recipe.model_copy(update={"data": data})


def exam_is_excluded(recipe: Recipe) -> bool:
    """Whether the corpus was packed without the exam's files as they are now."""
    stored = read_stored_inputs(recipe.corpus_dir)
    excluded = set(stored.files.excluded.values()) if stored else set()
    return set(content_digests(find_files(recipe.pretrain.gate.exam)).values()) <= excluded


def warn_if_exam_was_packed(recipe: Recipe) -> None:
    if not recipe.pretrain.gate.exam or exam_is_excluded(recipe):
        return
    remedy = "To exclude it, pack the corpus again: make data DATA=PATH, with the same settings."
    if _has_unfinished_run(recipe):
        remedy = "The corpus is kept and no files are packed, since the unfinished run needs it."
    elif _has_finished_with_an_exam(recipe):
        remedy = f"No files are packed now, so that the finished run stays. {remedy}"
    warn(
        f"{recipe.corpus_dir} was packed without excluding the gate's exam. If it holds those "
        f"questions, the exam's accuracy will be too high. {remedy}"
    )


def questions_of(recipe: Recipe, base: Path) -> Questions:
    """For a training process. `base` is the folder of the model."""
    gate = recipe.pretrain.gate
    files = TokenizerFiles.read(base)
    tokenizer = ChatTokenizer(files)
    has_protocol = gate.protocol_cases > 0 and bool(files.chat_template)
    return Questions(
        exam=_read_exam(recipe, tokenizer).questions if gate.exam else (),
        exam_is_excluded=not gate.exam or exam_is_excluded(recipe),
        new_trial=_trial_maker(recipe, tokenizer) if has_protocol else None,
    )


def _has_unfinished_run(recipe: Recipe) -> bool:
    run = PRETRAINING.read(recipe.pretrain_dir)
    return run is not None and not run.complete and bool(checkpoints(recipe.pretrain_dir))


def _has_finished_with_an_exam(recipe: Recipe) -> bool:
    run = PRETRAINING.read(recipe.pretrain_dir)
    if run is None or not run.complete:
        return False
    return "exam_accuracy" in run.results.get("gate", {}).get("figures", {})


def _warn_if_exam_was_forgotten(recipe: Recipe) -> None:
    if not _has_unfinished_run(recipe):
        return
    checks = held_out(read_metrics(recipe.pretrain_dir))
    if checks and "exam_accuracy" in checks[-1] and checks[-1]["step"] < checks[-1]["steps"]:
        warn(
            f"the run in {recipe.pretrain_dir} has been asked an exam, and this command names "
            "none, so the gate goes on without it. To keep it, give pretrain.gate.exam again."
        )


def _warn_if_training_ended_without_exam(folder: Path) -> None:
    checks = held_out(read_metrics(folder))
    if not checks:
        return
    last = checks[-1]
    if last["step"] == last["steps"] and "exam_accuracy" not in last:
        warn(
            f"the training in {folder} has ended without an exam, and only a new run is asked one. "
            "To compare that model with its base, use `tcrag eval`."
        )


def _trial_maker(recipe: Recipe, tokenizer: ChatTokenizer) -> Callable[[], Trial]:
    from evaluation.protocol.cases import protocol_cases
    from evaluation.protocol.trial import ProtocolTrial

    return partial(ProtocolTrial, tokenizer, protocol_cases(recipe.pretrain.gate.protocol_cases))


def _read_exam(recipe: Recipe, tokenizer: ChatTokenizer) -> "Exam":
    from evaluation.datasets.selection import read_benchmarks
    from evaluation.exam import exam_of

    gate = recipe.pretrain.gate
    questions = [each for benchmark in read_benchmarks(gate.exam) for each in benchmark.questions]
    exam = exam_of(questions, tokenizer, most=gate.exam_questions)
    if not exam.questions:
        raise TcragError(
            f"The gate can score no question of {', '.join(gate.exam)}: {_left_out(exam)}. "
            "Give pretrain.gate.exam a file of questions with options, of which one is right."
        )
    return exam


def _described(exam: "Exam") -> str:
    asked = f"the gate asks {len(exam.questions):,} exam questions"
    return f"{asked}, and leaves out {_left_out(exam)}" if exam.left_out else asked


def _left_out(exam: "Exam") -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in exam.left_out.most_common())
