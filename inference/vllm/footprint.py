"""An estimate of the memory that one replica's weights and KV cache take."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inference.vllm.architecture import (
    Config,
    cached_numbers,
    embedding_parameters,
    matrix_parameters,
)
from inference.vllm.quantisation import Quantisation
from tcrag_core import models


@dataclass(frozen=True)
class Part:
    """A target, a draft or a head."""

    config: Config
    folder: Path | None  # With no weights in it, the config gives the size.


@dataclass(frozen=True)
class Footprint:
    parts: Sequence[Part]  # The target is first. The server quantises no other's weights.
    number_bytes: int
    quantisation: Quantisation
    adapter_bytes: int = 0
    offloaded_bytes: float = 0  # of the target's weights, which stay in the host's memory

    @property
    def weight_bytes(self) -> int:
        target, *others = self.parts
        on_device = max(self._target_bytes(target) - self.offloaded_bytes, 0)
        return int(on_device + sum(map(self._loaded_bytes, others)) + self.adapter_bytes)

    @property
    def token_bytes(self) -> int:
        """What one token takes in the KV cache."""
        each = self.quantisation.cache_bytes(self.number_bytes, self.parts[0].config)
        return int(each * sum(cached_numbers(part.config) for part in self.parts))

    def _target_bytes(self, target: Part) -> float:
        loaded = self._loaded_bytes(target)
        if "quantization_config" in target.config:
            return loaded
        embeddings = min(self.number_bytes * embedding_parameters(target.config), loaded)
        matrix_weights = (loaded - embeddings) / self.number_bytes
        return embeddings + matrix_weights * self.quantisation.weight_bytes(self.number_bytes)

    def _loaded_bytes(self, part: Part) -> float:
        """Its size as the checkpoint has it, before the server quantises anything."""
        in_files = models.weight_bytes(part.folder, self.number_bytes) if part.folder else 0
        if in_files:
            return in_files
        embeddings = embedding_parameters(part.config)
        matrix_weights = matrix_parameters(part.config) - embeddings
        return embeddings * self.number_bytes + matrix_weights * self._stored_bytes(part.config)

    def _stored_bytes(self, config: Config) -> float:
        checkpoint = config.get("quantization_config")
        if not checkpoint:
            return self.number_bytes
        # AWQ and GPTQ state their bits. The other formats have at most eight.
        return float(checkpoint.get("bits") or 8) / 8
