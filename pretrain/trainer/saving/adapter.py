"""LoRA's factors, between a checkpoint's names and a folder in peft's format."""

import re
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from inference.vllm.adapter import ADAPTER, ADAPTER_CONFIG, ADAPTER_WEIGHTS
from pretrain.trainer.network.lora import SCALE
from pretrain.trainer.saving.tensor_files import StoredTensors, write_tensors
from tcrag_core.storage.atomic import new_folder, write_json

FACTOR = re.compile(r"\.lora_[AB]\.default\.weight$")  # as a checkpoint names one
_PEFT_PREFIX = "base_model.model."


def write_adapter(
    factors: Mapping[str, Tensor],
    out: Path,
    *,
    base_name: str,
    base_fingerprint: str,
    step: int,
    share: float = 1.0,
) -> None:
    """The share goes into each B, so that it holds for every program that loads the adapter."""
    tensors = {}
    modules = set()
    rank = 0
    for name, factor in factors.items():
        peft_name = _PEFT_PREFIX + name.replace(".default", "")
        if ".lora_B." in name:
            tensors[peft_name] = share * factor
            rank = factor.shape[1]
        else:
            tensors[peft_name] = factor
        module_path = FACTOR.sub("", name)  # such as model.layers.0.mlp.up_proj
        modules.add(module_path.rpartition(".")[2])
    config = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": base_name,
        "r": rank,
        "lora_alpha": SCALE * rank,
        "target_modules": sorted(modules),
    }
    with new_folder(out) as folder:
        write_tensors(tensors, folder / ADAPTER_WEIGHTS)
        write_json(folder / ADAPTER_CONFIG, config)
        ADAPTER.manifest({"model": base_fingerprint, "step": step, "share": share}, {}).write(
            folder
        )


def read_adapter(folder: Path) -> dict[str, Tensor]:
    """The factors that `write_adapter` wrote, under a checkpoint's names again."""
    factors = {}
    for peft_name, factor in StoredTensors([folder / ADAPTER_WEIGHTS]).items():
        stem = peft_name.removeprefix(_PEFT_PREFIX).removesuffix(".weight")
        factors[f"{stem}.default.weight"] = factor
    return factors
