"""Move the weights and Adam's moments between ZeRO's shards and a checkpoint's whole tensors.

DeepSpeed's own checkpoints fit one number of ranks only, and its converter mixes up Adam's step
and the groups' weight decay. Neither is stored here: they follow from the step and the recipe.
"""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
from deepspeed import utils as zero
from torch import Tensor, nn

from pretrain.trainer.learner import Learner
from pretrain.trainer.saving.checkpoints import Checkpoint, partial_folder, publish
from pretrain.trainer.saving.tensor_files import StoredTensors, write_tensors

_MOMENTS = ("exp_avg", "exp_avg_sq")
_FILE_PARAMETERS = 250_000_000


def save(learner: Learner, run: Path, step: int, best: int | None, *, moments: bool) -> None:
    """Every rank must call this. They gather a file each, and then all write at once."""
    accelerator, partial = learner.accelerator, partial_folder(run)
    if accelerator.is_main_process:
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
    accelerator.wait_for_everyone()
    groups, ranks = list(_groups(learner.trained)), accelerator.num_processes
    for start in range(0, len(groups), ranks):
        own: dict[str, dict[str, Tensor]] = {}
        for number, group in enumerate(groups[start : start + ranks], start):
            for kind, name, tensor in _gathered(learner, group, moments):
                if number % ranks == accelerator.process_index:
                    own.setdefault(f"{kind}-{number:04}", {})[name] = tensor.to("cpu", copy=True)
        for stem, tensors in own.items():
            write_tensors(tensors, partial / f"{stem}.safetensors")
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        publish(run, step, best)


def load_weights(learner: Learner, checkpoint: Checkpoint) -> None:
    """Into the fp32 masters. The next step, even at a rate of 0, copies them to the model."""
    stored = StoredTensors(checkpoint.files("weights"))
    for name, parameter in learner.trained.items():
        whole = _joined(learner, name, stored)
        if hasattr(parameter, "ds_tensor"):
            zero.safe_set_local_fp32_param(parameter, _own_part(learner, parameter, whole))
        else:
            zero.safe_set_full_fp32_param(parameter, whole.view(parameter.shape))


def load_moments(learner: Learner, checkpoint: Checkpoint | None) -> None:
    """After a first step, which allocates them. With no checkpoint, undo that step's."""
    if learner.settings.zero_stage == 2:  # it links them after the first group's step, too early
        learner.engine.optimizer._relink_hp_params_optimizer_state()
    for state in learner.adam.state.values():
        state["step"].fill_(checkpoint.step if checkpoint else 0)
        for moment in _MOMENTS:
            state[moment].zero_()
    if checkpoint is None:
        return
    stored = StoredTensors(checkpoint.files("moments"))
    for name, parameter in learner.trained.items():
        for moment in _MOMENTS:
            whole = _joined(learner, name, stored, f"/{moment}")
            if hasattr(parameter, "ds_tensor"):
                part = _own_part(learner, parameter, whole)
                zero.safe_set_local_optimizer_state(parameter, part, moment)
            else:
                zero.safe_set_full_optimizer_state(parameter, whole.view(parameter.shape), moment)


def _groups(parameters: Mapping[str, nn.Parameter]) -> Iterator[dict[str, nn.Parameter]]:
    group: dict[str, nn.Parameter] = {}
    size = 0
    for name, parameter in parameters.items():
        group[name] = parameter
        if (size := size + getattr(parameter, "ds_numel", parameter.numel())) >= _FILE_PARAMETERS:
            yield group
            group, size = {}, 0
    if group:
        yield group


def _gathered(
    learner: Learner, group: dict[str, nn.Parameter], moments: bool
) -> Iterator[tuple[str, str, Tensor]]:
    for name, parameter in group.items():
        whole = zero.safe_get_full_fp32_param(parameter)
        for stored_name, tensor in _split(learner, name, whole):
            yield "weights", stored_name, tensor
        for moment in _MOMENTS if moments else ():
            whole = zero.safe_get_full_optimizer_state(parameter, moment)
            for stored_name, tensor in _split(learner, name, whole):
                yield "moments", f"{stored_name}/{moment}", tensor


def _split(learner: Learner, name: str, whole: Tensor) -> Iterator[tuple[str, Tensor]]:
    """The checkpoint's tensors in one parameter: a layer's adapters are several."""
    shapes = learner.network.stored_shapes(name)
    parts = whole.flatten().split_with_sizes([shape.numel() for shape in shapes.values()])
    for (stored_name, shape), part in zip(shapes.items(), parts, strict=True):
        yield stored_name, part.view(shape)


def _joined(learner: Learner, name: str, stored: StoredTensors, suffix: str = "") -> Tensor:
    """The reverse of `_split`, in one dimension."""
    names = learner.network.stored_shapes(name)
    return torch.cat([stored[stored_name + suffix].flatten() for stored_name in names])


def _own_part(learner: Learner, parameter: nn.Parameter, whole: Tensor) -> Tensor:
    """ZeRO-3 cuts a tensor into equal parts, and pads the last."""
    size = parameter.ds_tensor.numel()  # type: ignore[attr-defined]
    start = size * learner.accelerator.process_index
    part = whole.flatten()[start : start + size]
    return torch.nn.functional.pad(part, (0, size - len(part)))
