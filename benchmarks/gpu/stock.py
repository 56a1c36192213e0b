"""The stock contestant: transformers' Trainer, with peft's LoRA and torch's attention."""

from collections.abc import Callable
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, cast

import torch
from torch import Tensor
from transformers import PreTrainedModel

from benchmarks.gpu.workload import STEPS, Continuation, Job, TokenRow
from draft_model.objective import forward_kl
from pretrain.trainer.batches import Batch
from pretrain.trainer.network.model import add_lora

_IGNORED = -100
_TEACHER = ("top_ids", "top_logprobs")

MicroBatch = dict[str, Tensor]


def train(job: Job, mark_time: Callable[[], None]) -> list[float]:
    """Each step's loss. The arguments are the defaults, but for what makes the losses equal."""
    from transformers import Trainer, TrainerCallback, TrainingArguments

    class Clock(TrainerCallback):  # type: ignore[misc]
        def on_train_begin(self, *_: object, **__: object) -> None:
            mark_time()

        def on_step_end(self, *_: object, **__: object) -> None:
            mark_time()

    model = job.model()
    adapt(model, job)
    batches = micro_batches(job)
    teachers = iter([take_teacher(batch) for batch in batches] if job.distils else [])

    def next_loss(outputs: Any, labels: Tensor, num_items_in_batch: Tensor) -> Tensor:
        return distillation_loss(outputs.logits, next(teachers)) / num_items_in_batch

    with TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=1,  # an item of the data set is a whole micro-batch
            gradient_accumulation_steps=len(batches) // STEPS,
            max_steps=STEPS,
            train_sampling_strategy="sequential",
            learning_rate=job.settings.learning_rate,
            lr_scheduler_type="constant",
            weight_decay=job.settings.weight_decay,
            adam_beta2=0.95,
            bf16=job.gpu,
            use_cpu=not job.gpu,
            logging_steps=1,
            logging_nan_inf_filter=False,  # it would log an average in place of such a loss
            disable_tqdm=True,
            save_strategy="no",
            report_to="none",
            remove_unused_columns=False,
        )
        trainer = Trainer(
            model,
            arguments,
            data_collator=lambda items: items[0],
            train_dataset=batches,
            compute_loss_func=next_loss if job.distils else None,
            callbacks=[Clock()],
        )
        trainer.train()
    return [record["loss"] for record in trainer.state.log_history if "loss" in record]


def adapt(model: PreTrainedModel, job: Job) -> None:
    """Train the weights that we train, and recompute the layers that we recompute."""
    if job.settings.rank:
        add_lora(model, job.settings.rank, job.settings.seed)
    for parameter in model.parameters():
        if parameter.requires_grad:  # as in mixed precision; bf16 would round its updates away
            parameter.data = parameter.data.float()
    if job.recomputed:
        model.gradient_checkpointing_enable({"use_reentrant": False})
        for layer in model.base_model.layers[job.recomputed :]:
            layer.gradient_checkpointing = False


def micro_batches(job: Job) -> list[MicroBatch]:
    """Of all steps, in order. A step has the same text as ours."""
    if not job.distils:
        return [_packed(row) for row in job.packed_rows()]
    batches = []
    for question in job.questions():
        for start in range(0, len(question), job.stock_micro_batch):
            batches.append(_unshared(question[start : start + job.stock_micro_batch]))
    return batches


def take_teacher(batch: MicroBatch) -> MicroBatch:
    """Remove the target's top k from `batch`, since the model takes no such argument."""
    return {key: batch.pop(key) for key in _TEACHER}


def distillation_loss(logits: Tensor, teacher: MicroBatch) -> Tensor:
    """The sum over the continuations, with which the sequences end."""
    known = SimpleNamespace(**{key: top.to(logits.device) for key, top in teacher.items()})
    continued = len(known.top_ids) // len(logits)  # the tokens of one continuation
    predicting = logits[:, -continued - 1 : -1].flatten(0, 1)
    return forward_kl(predicting, cast(Batch, known), slice(None)).sum()


def _packed(row: TokenRow) -> MicroBatch:
    """With restarting positions and no mask, transformers keeps the documents apart."""
    ids = torch.tensor([row["input_ids"]])
    positions = torch.cat([torch.arange(length) for length in row["lengths"]])[None]
    labels = ids.masked_fill(positions == 0, _IGNORED)
    return {"input_ids": ids, "position_ids": positions, "labels": labels}


def _unshared(samples: list[Continuation]) -> MicroBatch:
    """Samples of one prompt, each a sequence of its own. They are equally long: none is padded."""
    ids = torch.tensor([sample["prompt"] + sample["ids"] for sample in samples])
    labels = ids.clone()
    labels[:, : len(samples[0]["prompt"])] = _IGNORED
    predictions = sum(len(sample["ids"]) for sample in samples)
    batch = {"input_ids": ids, "labels": labels}
    for key in _TEACHER:
        batch[key] = torch.tensor([sample[key] for sample in samples]).view(predictions, -1)
    return batch
