"""Fold a LoRA adapter into its base model, one weight file at a time."""

from pathlib import Path

from safetensors.torch import load_file, save_file

from tcrag_core.atomic import new_folder, write_json
from tcrag_core.errors import TcragError
from tcrag_core.models import copy_tokenizer, read_config
from tcrag_core.progress import track

_INDEX = "model.safetensors.index.json"


def merge_adapter(base: Path, adapter: Path, out: Path) -> None:
    """W + (alpha / r) B A, stored as precisely as it was trained."""
    config = read_config(adapter, "adapter_config.json")
    scale = config["lora_alpha"] / config["r"]
    factors = load_file(adapter / "adapter_model.safetensors")
    dtype = next(iter(factors.values())).dtype
    index = read_config(base, _INDEX)
    shards = sorted(set(index["weight_map"].values())) if index else ["model.safetensors"]
    with new_folder(out) as folder:
        size = 0
        for shard in track(shards, "weight files merged", len(shards)):
            weights = load_file(base / shard)
            for name, weight in weights.items():
                layer = f"base_model.model.{name.removesuffix('.weight')}"
                if (a := factors.pop(f"{layer}.lora_A.weight", None)) is not None:
                    b = factors.pop(f"{layer}.lora_B.weight")
                    weight = weight.float().addmm(b.float(), a.float(), alpha=scale)
                weights[name] = weight.to(dtype) if weight.is_floating_point() else weight
                size += weights[name].nbytes
            save_file(weights, folder / Path(shard).name, metadata={"format": "pt"})
        if factors:
            raise TcragError(f"{base} stores no weight for the adapter's {next(iter(factors))}.")
        if index:
            write_json(folder / _INDEX, index | {"metadata": {"total_size": size}})
        model_config = read_config(base) | {"dtype": str(dtype).removeprefix("torch.")}
        model_config.pop("torch_dtype", None)
        write_json(folder / "config.json", model_config)
        copy_tokenizer(base, folder)
