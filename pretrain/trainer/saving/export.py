"""From a checkpoint to a model folder, with one weight file in memory at a time."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor

from pretrain.trainer.network.lora import SCALE
from pretrain.trainer.saving.checkpoints import Checkpoint
from pretrain.trainer.saving.tensor_files import StoredTensors, write_tensors
from tcrag_core.errors import TcragError
from tcrag_core.models import copy_tokenizer, read_config
from tcrag_core.output.progress import track
from tcrag_core.storage.atomic import new_folder, write_json, write_text

_INDEX = "model.safetensors.index.json"
_FACTOR = re.compile(r"\.lora_[AB]\.default\.weight$")
_FILE_BYTES = 5 << 30


def export_model(base: Path, checkpoint: Checkpoint, out: Path, precision: str, card: str) -> None:
    """Write the base model, with each trained tensor in its place or each adapter folded in."""
    trained = StoredTensors(checkpoint.files("weights"))
    original = StoredTensors(_weight_files(base))
    changed = {_FACTOR.sub(".weight", name) for name in trained}
    missing = changed - set(original)
    if missing:
        raise TcragError(f"{base} stores no {min(missing)}, which {checkpoint.folder} has trained.")

    config = read_config(base)
    names = list(original)
    tied = config.get("tie_word_embeddings") and "model.embed_tokens.weight" in original
    if tied and "lm_head.weight" in names:
        names.remove("lm_head.weight")
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    config.pop("torch_dtype", None)
    config["dtype"] = str(dtype).removeprefix("torch.")

    def exported(name: str) -> Tensor:
        return _weight(name, original, trained).to(dtype)

    with new_folder(out) as folder:
        _write_weights(names, exported, folder)
        write_json(folder / "config.json", config)
        copy_tokenizer(base, folder)
        write_text(folder / "README.md", card)


def export_adapter(base_name: str, checkpoint: Checkpoint, out: Path, rank: int) -> None:
    """Write the adapter in peft's format, for those who serve the base model with adapters."""
    trained = StoredTensors(checkpoint.files("weights"))
    factors = {}
    modules = set()
    for name, factor in trained.items():
        factors[f"base_model.model.{name.replace('.default', '')}"] = factor
        module_path = _FACTOR.sub("", name)  # such as model.layers.0.mlp.up_proj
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
        write_tensors(factors, folder / "adapter_model.safetensors")
        write_json(folder / "adapter_config.json", config)


def _weight_files(model: Path) -> list[Path]:
    index = read_config(model, _INDEX)
    if "weight_map" not in index:
        return [model / "model.safetensors"]
    return [model / name for name in sorted(set(index["weight_map"].values()))]


def _write_weights(names: list[str], tensor_of: Callable[[str], Tensor], folder: Path) -> None:
    """Write files of about _FILE_BYTES each, and the index that says which holds what."""
    unwritten: dict[str, Tensor] = {}
    weight_map: dict[str, str] = {}
    total_bytes = 0
    files = 0
    for name in track(names, "tensors exported", len(names)):
        unwritten[name] = tensor_of(name)
        total_bytes += unwritten[name].nbytes
        fills_a_file = sum(tensor.nbytes for tensor in unwritten.values()) >= _FILE_BYTES
        if fills_a_file or name == names[-1]:
            files += 1
            file_name = f"model-{files:05}.safetensors"
            write_tensors(unwritten, folder / file_name)
            weight_map |= dict.fromkeys(unwritten, file_name)
            unwritten = {}
    write_json(folder / _INDEX, {"metadata": {"total_size": total_bytes}, "weight_map": weight_map})


def _weight(name: str, original: Mapping[str, Tensor], trained: Mapping[str, Tensor]) -> Tensor:
    if name in trained:
        return trained[name]
    module = name.removesuffix(".weight")
    a_name = f"{module}.lora_A.default.weight"
    b_name = f"{module}.lora_B.default.weight"
    if a_name not in trained:
        return original[name]
    # W + (alpha / r) B A
    return original[name].float().addmm(trained[b_name], trained[a_name], alpha=SCALE)
