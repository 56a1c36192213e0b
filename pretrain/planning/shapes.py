"""A model's sizes, counted on the meta device, and the arithmetic of a training step."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tcrag_core import models
from tcrag_core.errors import TcragError, first_line

if TYPE_CHECKING:
    from transformers import PretrainedConfig, PreTrainedModel

FAMILIES = ("qwen2", "qwen3", "llama", "mistral")


@dataclass(frozen=True)
class Shape:
    layers: int
    hidden: int
    intermediate: int
    query_width: int
    key_width: int
    vocabulary: int
    tensors: tuple[int, ...]  # the size of each weight; a tied one counts once
    matrices: tuple[tuple[int, int], ...]  # (in, out) of the linear layers inside the blocks

    @property
    def parameters(self) -> int:
        return sum(self.tensors)

    def adapters(self, rank: int) -> list[int]:
        """The sizes of LoRA's A and B for each matrix."""
        if not rank:
            return []
        sizes = []
        for inputs, outputs in self.matrices:
            sizes += [rank * inputs, rank * outputs]
        return sizes

    def flops(self, tokens: float, pairs: float, rank: int, recomputed: float = 0) -> float:
        """The operations of a forward and a backward pass, with `pairs` of a query and a key.

        For each token, a weight costs 2 forward, 2 for its input's gradient, and 2 for its own
        gradient unless it is frozen. A pair costs 4 for each unit of the query's width, and twice
        that backward. The `recomputed` share of the layers makes its forward pass twice.
        """
        block_weights = sum(inputs * outputs for inputs, outputs in self.matrices)
        head_weights = self.hidden * self.vocabulary
        adapter_weights = sum(self.adapters(rank))
        per_base_weight = 4 if rank else 6
        per_token = per_base_weight * (block_weights + head_weights) + 6 * adapter_weights
        attention_forward = 4 * pairs * self.query_width * self.layers
        blocks_forward = 2 * (block_weights + adapter_weights) * tokens + attention_forward
        return per_token * tokens + 3 * attention_forward + recomputed * blocks_forward


def config_of(model: str, **changes: int) -> "PretrainedConfig":
    from transformers import AutoConfig

    stored = models.model_config(model)
    if stored.get("model_type") not in FAMILIES or "quantization_config" in stored:
        raise TcragError(
            f"{model} cannot be trained: its config.json must be that of an unquantised model "
            f"of the type {', '.join(FAMILIES)}, and its type is {stored.get('model_type')}."
        )
    try:
        return AutoConfig.for_model(**(stored | changes))
    except Exception as error:  # Its validators raise the errors of several libraries.
        raise TcragError(f"The config.json of {model} is invalid: {first_line(error)}") from error


def shape_of(config: "PretrainedConfig") -> Shape:
    import torch
    from transformers import AutoModelForCausalLM

    with torch.device("meta"):
        return measure(AutoModelForCausalLM.from_config(config, trust_remote_code=False))


def measure(model: "PreTrainedModel") -> Shape:
    """Call this before any adapter is added. ZeRO-3 may already have sharded the weights."""
    import torch

    config = model.config
    blocks = model.base_model.layers
    linears = [module for module in blocks.modules() if isinstance(module, torch.nn.Linear)]
    return Shape(
        layers=len(blocks),
        hidden=config.hidden_size,
        intermediate=config.intermediate_size,
        query_width=blocks[0].self_attn.q_proj.out_features,
        key_width=blocks[0].self_attn.k_proj.out_features,
        vocabulary=config.vocab_size,
        tensors=tuple(getattr(weight, "ds_numel", weight.numel()) for weight in model.parameters()),
        matrices=tuple((linear.in_features, linear.out_features) for linear in linears),
    )
