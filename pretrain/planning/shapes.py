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
        return [rank * side for matrix in self.matrices for side in matrix] if rank else []

    def flops(self, tokens: float, pairs: float, rank: int, recomputed: float = 0) -> float:
        """Of a forward and a backward pass, with `pairs` (query, key) pairs in attention.

        A weight costs 2 a token forward, 2 for its input's gradient, and 2 for its own unless it
        is frozen. A pair costs 4 for each unit of the query's width, and twice that backward.
        """
        blocks, adapters = sum(a * b for a, b in self.matrices), sum(self.adapters(rank))
        weights = (4 if rank else 6) * (blocks + self.hidden * self.vocabulary) + 6 * adapters
        attention = 4 * pairs * self.query_width * self.layers
        again = 2 * (blocks + adapters) * tokens + attention
        return weights * tokens + 3 * attention + recomputed * again


def config_of(model: str, **changes: int) -> "PretrainedConfig":
    from transformers import AutoConfig

    stored = models.model_config(model)
    if stored.get("model_type") not in FAMILIES or "quantization_config" in stored:
        raise TcragError(
            f"{model} cannot be trained: its config.json must be that of an unquantised model "
            f"of the type {', '.join(FAMILIES)}, and its type is {stored.get('model_type')}."
        )
    try:
        return AutoConfig.for_model(**stored | changes)
    except Exception as error:  # its validators raise errors of several libraries
        raise TcragError(f"The config.json of {model} is invalid: {first_line(error)}") from error


def shape_of(config: "PretrainedConfig") -> Shape:
    import torch
    from transformers import AutoModelForCausalLM

    with torch.device("meta"):
        return measure(AutoModelForCausalLM.from_config(config, trust_remote_code=False))


def measure(model: "PreTrainedModel") -> Shape:
    """Before any adapter is added. ZeRO-3 may have emptied its weights."""
    import torch

    config = model.config
    blocks = model.base_model.layers
    linear = (module for module in blocks.modules() if isinstance(module, torch.nn.Linear))
    return Shape(
        layers=len(blocks),
        hidden=config.hidden_size,
        intermediate=config.intermediate_size,
        query_width=blocks[0].self_attn.q_proj.out_features,
        key_width=blocks[0].self_attn.k_proj.out_features,
        vocabulary=config.vocab_size,
        tensors=tuple(getattr(p, "ds_numel", p.numel()) for p in model.parameters()),
        matrices=tuple((layer.in_features, layer.out_features) for layer in linear),
    )
