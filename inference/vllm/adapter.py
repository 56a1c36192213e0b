"""A LoRA adapter in peft's format, which vLLM serves beside its base model."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.model_files import require_whole_tensors
from tcrag_core.storage.manifest import Format, digest

# An adapter of ours has this manifest. Its inputs are the base's fingerprint as `model`, the `step`
# and the `share`. Those that version 1 of a run wrote have none.
ADAPTER = Format("adapter", 1)
ADAPTER_FOLDER = "adapter"  # in a run, and in an export
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
# Requests choose between the two models by these names.
SERVED_BASE = "base"
SERVED_ADAPTER = "adapter"
_VLLM_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # It takes no other --max-lora-rank but 1.


@dataclass(frozen=True)
class Adapter:
    folder: Path
    config: dict[str, Any]
    rank: int  # the highest of any of its matrices

    @classmethod
    def read(cls, given: Path) -> "Adapter":
        """`given` is the adapter's own folder, or a run or an export that holds one."""
        folder = given if (given / ADAPTER_CONFIG).exists() else given / ADAPTER_FOLDER
        config = models.read_config(folder, ADAPTER_CONFIG)
        if not config:
            raise TcragError(
                f"{given} holds no adapter: it has no {ADAPTER_CONFIG}. `tcrag export` writes one "
                "for a run with LoRA. To serve a whole model, give it as --model."
            )
        require_whole_tensors(folder / ADAPTER_WEIGHTS)
        return cls(folder, config, _highest_rank(config, folder))

    @property
    def base_name(self) -> str:
        return str(self.config.get("base_model_name_or_path") or "")

    @property
    def file_bytes(self) -> int:
        return (self.folder / ADAPTER_WEIGHTS).stat().st_size

    def fingerprint(self, base_fingerprint: str) -> str:
        """It names the base with this adapter on it, wherever the two are stored."""
        scales = {
            key: self.config.get(key) for key in ("lora_alpha", "alpha_pattern", "use_rslora")
        }
        return digest([base_fingerprint, models.weights_fingerprint(self.folder), scales])

    def flags(self) -> list[str]:
        """vLLM pads each adapter to --max-lora-rank, so the least that fits is the fastest."""
        fitting = [rank for rank in _VLLM_RANKS if rank >= self.rank]
        if not fitting:
            raise TcragError(
                f"{self.folder} has rank {self.rank}, and vLLM serves adapters of up to "
                f"{_VLLM_RANKS[-1]}. Serve the merged model instead."
            )
        # The short form, NAME=PATH, cannot hold a path with a comma.
        module = json.dumps({"name": SERVED_ADAPTER, "path": str(self.folder)})
        return ["--enable-lora", "--max-lora-rank", str(fitting[0]), "--lora-modules", module]


def _highest_rank(config: dict[str, Any], folder: Path) -> int:
    by_module = config.get("rank_pattern") or {}
    ranks = [config.get("r"), *by_module.values()] if isinstance(by_module, dict) else [None]
    valid = [rank for rank in ranks if isinstance(rank, int) and rank > 0]
    if valid != ranks:
        raise TcragError(
            f"{folder / ADAPTER_CONFIG} gives no valid rank, so it is no LoRA adapter."
        )
    return max(valid)
