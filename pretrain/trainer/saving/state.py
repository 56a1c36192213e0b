"""Move the weights and Adam's moments between ZeRO's shards and a checkpoint's whole tensors.

DeepSpeed's own checkpoints fit one number of ranks only, and its converter mixes up Adam's step
and the groups' weight decay. Neither is stored here: they follow from the step and the recipe.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from deepspeed import utils as zero
from torch import Tensor, nn

from pretrain.trainer.learner import Learner
from pretrain.trainer.network.model import whole_shape
from pretrain.trainer.saving.checkpoints import Checkpoint, partial_folder, publish
from pretrain.trainer.saving.tensor_files import StoredTensors, write_tensors

_MOMENTS = ("exp_avg", "exp_avg_sq")
_FILE_PARAMETERS = 250_000_000


class _Gathered(NamedTuple):
    kind: str  # "weights" or "moments"
    name: str  # as the checkpoint stores it
    tensor: Tensor


def save(learner: Learner, run: Path, step: int, best: int | None, *, moments: bool) -> None:
    """Every rank must call this. The weights of the `best` step are not deleted."""
    accelerator = learner.accelerator
    partial = partial_folder(run)

    # 1. The first rank makes an empty folder.
    if accelerator.is_main_process:
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
    accelerator.wait_for_everyone()

    # 2. In each round, every rank gets one group of parameters, and then all write at once.
    groups = list(_groups(learner.trained))
    ranks = accelerator.num_processes
    for start in range(0, len(groups), ranks):
        own_files: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for number, group in enumerate(groups[start : start + ranks], start):
            # All ranks take part in gathering a group, and one of them keeps it.
            is_own = number % ranks == accelerator.process_index
            for gathered in _gather(learner, group, moments):
                if is_own:
                    file_name = f"{gathered.kind}-{number:04}.safetensors"
                    own_files[file_name][gathered.name] = gathered.tensor.to("cpu", copy=True)
        for file_name, tensors in own_files.items():
            write_tensors(tensors, partial / file_name)
    accelerator.wait_for_everyone()

    # 3. The first rank gives the folder its name.
    if accelerator.is_main_process:
        publish(run, step, best)


def load_weights(learner: Learner, checkpoint: Checkpoint) -> None:
    """Load the fp32 masters. The next step, even at a rate of 0, copies them to the model."""
    stored = StoredTensors(checkpoint.files("weights"))
    for name, parameter in learner.trained.items():
        whole = _joined(learner, name, stored)
        if hasattr(parameter, "ds_tensor"):
            zero.safe_set_local_fp32_param(parameter, _own_part(learner, parameter, whole))
        else:
            zero.safe_set_full_fp32_param(parameter, whole.view(parameter.shape))


def load_moments(learner: Learner, checkpoint: Checkpoint | None) -> None:
    """Call this after a first step, which allocates them. With no checkpoint they are zeroed."""
    if learner.settings.zero_stage == 2:
        # ZeRO-2 links parameters to their moments after the first group's step, which is too early.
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
    """Divide the parameters into groups, each of which fills one file."""
    group: dict[str, nn.Parameter] = {}
    size = 0
    for name, parameter in parameters.items():
        group[name] = parameter
        size += whole_shape(parameter).numel()
        if size >= _FILE_PARAMETERS:
            yield group
            group = {}
            size = 0
    if group:
        yield group


def _gather(learner: Learner, group: dict[str, nn.Parameter], moments: bool) -> Iterator[_Gathered]:
    for name, parameter in group.items():
        whole = zero.safe_get_full_fp32_param(parameter)
        for stored_name, tensor in _split(learner, name, whole):
            yield _Gathered("weights", stored_name, tensor)
        if not moments:
            continue
        for moment in _MOMENTS:
            whole = zero.safe_get_full_optimizer_state(parameter, moment)
            for stored_name, tensor in _split(learner, name, whole):
                yield _Gathered("moments", f"{stored_name}/{moment}", tensor)


def _split(learner: Learner, name: str, whole: Tensor) -> Iterator[tuple[str, Tensor]]:
    """Cut a parameter into the tensors that a checkpoint stores. A layer's adapters are many."""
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
