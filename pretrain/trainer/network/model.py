"""A transformers model, fitted for training on packed rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel

from configs.schema import TrainSettings
from pretrain.planning.sizing import checkpointed_layers
from pretrain.trainer.batches import Batch
from pretrain.trainer.network.attention import packed_attention
from pretrain.trainer.network.lora import SCALE, LayerWeights, flatten_layer
from pretrain.trainer.network.losses import (
    Objective,
    fused_next_token_loss,
    next_token_loss,
    token_losses,
)

_PACKED = "tcrag_packed"
# (the last hidden states [rows, tokens, width], the output layer's weight) -> tensors
Reader = Callable[[Tensor, Tensor], Any]


class Network(nn.Module):
    def __init__(self, model: PreTrainedModel, *, fused: bool = False) -> None:
        super().__init__()
        self.fused = fused  # whether it runs on Liger's kernels
        AttentionInterface.register(_PACKED, packed_attention)
        model.set_attn_implementation(_PACKED)
        self.model = model.base_model  # As `model`, its weights keep the names that they have.
        self.lm_head = _Head(model.get_output_embeddings().weight)

    def forward(self, read: Reader, **inputs: object) -> Any:
        return self.lm_head(self.model(**inputs).last_hidden_state, read)

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def stored_shapes(self, name: str) -> dict[str, torch.Size]:
        """The tensors of a checkpoint that lie end to end in the trained parameter `name`."""
        owner_name = name.rpartition(".")[0]
        owner = self.get_submodule(owner_name)
        if isinstance(owner, LayerWeights):
            layer_name = owner_name.rpartition(".")[0]
            return {f"{layer_name}.{inner}": shape for inner, shape in owner.shapes.items()}
        return {name: whole_shape(self.get_parameter(name))}

    def fastest(self, objective: Objective) -> Objective:
        """The same objective in a fused kernel, if there is one for it."""
        if self.fused and objective is next_token_loss:
            return fused_next_token_loss
        return objective

    @contextmanager
    def unpacked(self) -> Iterator[None]:
        """Take padded rows and a KV cache for a while, to generate."""
        self.model.set_attn_implementation("sdpa")
        try:
            yield
        finally:
            self.model.set_attn_implementation(_PACKED)


class _Head(nn.Module):
    """ZeRO-3 gathers a weight only while its own module runs, so the loss is taken in here."""

    def __init__(self, weight: nn.Parameter) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, hidden: Tensor, read: Reader) -> Any:
        return read(hidden, self.weight)


def build_network(model: PreTrainedModel, settings: TrainSettings, *, fused: bool) -> Network:
    """Change `model` in place into what every run trains. `fused` takes Liger's kernels."""
    if fused:
        fuse_kernels(model)
    if settings.rank:
        add_lora(model, settings.rank, settings.seed)
        for layer in model.base_model.layers:
            flatten_layer(layer)
    checkpoint_activations(model, settings.activation_checkpointing)
    # ZeRO-3 collects a layer's gradients once that of its input is there. A frozen embedding
    # would give the first layer's input none, and that layer would never learn.
    model.enable_input_require_grads()
    return Network(model, fused=fused)


def whole_shape(parameter: nn.Parameter) -> torch.Size:
    """ZeRO-3 empties a parameter that it has sharded, and notes its shape elsewhere."""
    return getattr(parameter, "ds_shape", parameter.shape)


def has_fused_kernels(device: torch.device) -> bool:
    return device.type == "cuda" and find_spec("liger_kernel") is not None


def losses(network: nn.Module, batch: Batch, objective: Objective) -> tuple[Tensor, Tensor]:
    """The summed loss and each prediction's own, from a Network or the engine around one."""
    total, each = network(
        partial(token_losses, batch=batch, objective=objective),
        input_ids=batch.input_ids,
        position_ids=batch.position_ids,
        pieces=batch.pieces,
        use_cache=False,
    )
    return total, each


def add_lora(model: PreTrainedModel, rank: int, seed: int) -> None:
    """Adapt every linear layer but the output, and freeze all else."""
    from peft import LoraConfig, inject_adapter_in_model

    torch.manual_seed(seed)
    config = LoraConfig(r=rank, lora_alpha=SCALE * rank, target_modules="all-linear")
    inject_adapter_in_model(config, model)


def checkpoint_activations(model: PreTrainedModel, share: float) -> None:
    """Recompute a `share` of the layers in the backward pass.

    They are the first ones. When that pass reaches them, the others have given their memory back.
    """
    layers = model.base_model.layers
    count = checkpointed_layers(share, len(layers))
    if count:
        # The non-reentrant kind compares shapes, which ZeRO-3 changes when it releases a weight.
        model.gradient_checkpointing_enable({"use_reentrant": True})
        for layer in layers[count:]:
            layer.gradient_checkpointing = False


def fuse_kernels(model: PreTrainedModel) -> None:
    """Swap in Liger's RMSNorm, RoPE and SwiGLU. This changes the model's module for good."""
    import liger_kernel.backends
    import liger_kernel.transformers

    # Left to itself, Liger takes other kernels wherever vLLM has brought CuTe with it.
    liger_kernel.backends.set_impl("nvidia-triton")
    patch = getattr(liger_kernel.transformers, f"apply_liger_kernel_to_{model.config.model_type}")
    patch(model=model, fused_linear_cross_entropy=False)
