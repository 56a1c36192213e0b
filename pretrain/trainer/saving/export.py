"""From trained tensors to a model folder, with one weight file in memory at a time."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor

from pretrain.trainer.network.lora import SCALE
from pretrain.trainer.saving.adapter import FACTOR
from pretrain.trainer.saving.checkpoints import Checkpoint
from pretrain.trainer.saving.rounding import Rounding
from pretrain.trainer.saving.tensor_files import StoredTensors, write_tensors
from tcrag_core.errors import TcragError
from tcrag_core.models import copy_tokenizer, read_config
from tcrag_core.output.progress import say, track, waiting, warn
from tcrag_core.storage.atomic import new_folder, write_json, write_text

_INDEX = "model.safetensors.index.json"
_FILE_BYTES = 2 << 30
_DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}


def export_model(base: Path, checkpoint: Checkpoint, out: Path, precision: str, card: str) -> None:
    trained = StoredTensors(checkpoint.files("weights"))
    with waiting("writing the model"), new_folder(out) as folder:
        write_model(base, trained, folder, precision=precision, card=card)


def write_model(
    base: Path,
    trained: Mapping[str, Tensor],
    folder: Path,
    *,
    precision: str,
    card: str,
    share: float = 1.0,
) -> None:
    """Write the base model, moved by `share` of the way to the trained one.

    `trained` holds whole tensors or LoRA's factors, under a checkpoint's names.
    """
    original = StoredTensors(weight_files(base))
    changed = {FACTOR.sub(".weight", name) for name in trained}
    missing = changed - set(original)
    if missing:
        raise TcragError(f"{base} stores no {min(missing)}, which the run has trained.")

    dtype = _DTYPES[precision]
    rounding = Rounding()

    def exported(name: str) -> Tensor:
        weight = original[name]
        if name not in changed:
            return weight.to(dtype)
        exact = _moved(name, weight, trained, share)
        rounded = exact.to(dtype)
        rounding.add(weight, exact, rounded)
        return rounded

    _write_weights(_exported_names(base, original), exported, folder)
    config = read_config(base)
    config.pop("torch_dtype", None)
    config["dtype"] = str(dtype).removeprefix("torch.")
    write_json(folder / "config.json", config)
    copy_tokenizer(base, folder)
    if precision == "bf16":
        _report(rounding, has_adapter=any(map(FACTOR.search, trained)))
        card += f"\n## Rounding\n\n{rounding.describe()}\n"
    write_text(folder / "README.md", card)


def model_bytes(base: Path, precision: str) -> int:
    """The size of the weights that `write_model` writes."""
    original = StoredTensors(weight_files(base))
    numbers = sum(map(original.size, _exported_names(base, original)))
    return numbers * _DTYPES[precision].itemsize


def _exported_names(base: Path, original: StoredTensors) -> list[str]:
    names = list(original)
    tied = read_config(base).get("tie_word_embeddings") and "model.embed_tokens.weight" in original
    if tied and "lm_head.weight" in names:
        names.remove("lm_head.weight")
    return names


def weight_files(model: Path) -> list[Path]:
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


def _moved(name: str, weight: Tensor, trained: Mapping[str, Tensor], share: float) -> Tensor:
    """The trained value of the base model's `weight`, in fp32."""
    if name in trained:
        # W + share (W' - W), which is exactly W' at a share of 1.
        return weight.to(torch.float32, copy=True).lerp_(trained[name].float(), share)
    module = name.removesuffix(".weight")
    a = trained[f"{module}.lora_A.default.weight"]
    b = trained[f"{module}.lora_B.default.weight"]
    # W + share (alpha / r) B A
    return weight.to(torch.float32, copy=True).addmm_(b, a, alpha=share * SCALE)


def _report(rounding: Rounding, has_adapter: bool) -> None:
    if rounding.is_coarse and has_adapter:
        remedy = "`tcrag serve --adapter` serves the adapter unmerged, which spares it that."
        warn(f"the adapter is small beside the weights. {rounding.describe()} {remedy}")
    else:
        say(rounding.describe())
