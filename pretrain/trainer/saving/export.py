"""From a checkpoint to a model folder, with one weight file in memory at a time."""

import re
from collections.abc import Mapping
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
    """The base model, with each trained tensor in its place or each adapter folded in."""
    trained = StoredTensors(checkpoint.files("weights"))
    listed = read_config(base, _INDEX).get("weight_map", {"": "model.safetensors"}).values()
    original = StoredTensors([base / name for name in sorted(set(listed))])
    if missing := {_FACTOR.sub(".weight", name) for name in trained} - set(original):
        raise TcragError(f"{base} stores no {min(missing)}, which {checkpoint.folder} has trained.")
    config = read_config(base)
    tied = config.get("tie_word_embeddings") and "model.embed_tokens.weight" in original
    names = [name for name in original if not (tied and name == "lm_head.weight")]
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    with new_folder(out) as folder:
        held: dict[str, Tensor] = {}
        homes: dict[str, str] = {}
        size = 0
        for name in track(names, "tensors exported", len(names)):
            held[name] = _weight(name, original, trained).to(dtype)
            size += held[name].nbytes
            if name == names[-1] or sum(t.nbytes for t in held.values()) >= _FILE_BYTES:
                file = f"model-{len(set(homes.values())) + 1:05}.safetensors"
                write_tensors(held, folder / file)
                held, homes = {}, homes | dict.fromkeys(held, file)
        write_json(folder / _INDEX, {"metadata": {"total_size": size}, "weight_map": homes})
        config.pop("torch_dtype", None)
        write_json(folder / "config.json", config | {"dtype": str(dtype).removeprefix("torch.")})
        copy_tokenizer(base, folder)
        write_text(folder / "README.md", card)


def export_adapter(base_name: str, checkpoint: Checkpoint, out: Path, rank: int) -> None:
    """In peft's format, for those who serve the base model with adapters."""
    trained = StoredTensors(checkpoint.files("weights"))
    config = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": base_name,
        "r": rank,
        "lora_alpha": SCALE * rank,
        "target_modules": sorted({_FACTOR.sub("", name).rpartition(".")[2] for name in trained}),
    }
    factors = {f"base_model.model.{n.replace('.default', '')}": t for n, t in trained.items()}
    with new_folder(out) as folder:
        write_tensors(factors, folder / "adapter_model.safetensors")
        write_json(folder / "adapter_config.json", config)


def _weight(name: str, original: Mapping[str, Tensor], trained: Mapping[str, Tensor]) -> Tensor:
    if name in trained:
        return trained[name]
    a, b = (f"{name.removesuffix('.weight')}.lora_{side}.default.weight" for side in "AB")
    if a not in trained:
        return original[name]
    return original[name].float().addmm(trained[b], trained[a], alpha=SCALE)  # W + (alpha/r) B A
