"""How a model is laid out on the GPUs, and the vLLM command that says so."""

import json
import math
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from configs.schema import ServeSettings
from inference.engine import Capacity
from inference.speculation.draft import lookahead
from inference.vllm.gpu_budget import GIB, VLLM_SHARE, GpuBudget
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.system import hardware
from tcrag_core.system.network import local_url
from tcrag_core.text.given import user_path

_OVERHEAD_GIB = 2  # activations and CUDA graphs
_CPU_SEQUENCES = 8
_CPU_STEP_TOKENS = 512
INSTALL_VLLM = (
    "On Linux with a GPU, run: .venv/bin/pip install -c constraints.txt '.[serve]'. To use a vLLM "
    "in another environment, give make VLLM=/path/to/vllm."
)
_FLASHINFER_ALLREDUCE = "VLLM_ALLREDUCE_USE_FLASHINFER"


@dataclass(frozen=True)
class Deployment:
    model: Path
    draft: Path | None
    gpus: int
    settings: ServeSettings
    name: str = "tcrag"
    planned: tuple[str, ...] = ()  # for a dry run before training: the models that they will be
    gpu_gib: float = 80  # of the smallest GPU
    beside_gib: float = 0  # what this process's own models will take on a GPU

    @property
    def url(self) -> str:
        return local_url(self.settings.host, self.settings.port)

    @cached_property
    def configs(self) -> list[dict[str, Any]]:
        """The target's, and the draft's if there is one."""
        names = self.planned or [str(folder) for folder in (self.model, self.draft) if folder]
        configs = list(map(models.model_config, names))
        for name, config in zip(names, configs, strict=True):
            if not config:
                raise TcragError(f"{name} is no model: it has no config.json.")
        return configs

    @property
    def context_length(self) -> int:
        own = (config.get("max_position_embeddings") for config in self.configs)
        return min([self.settings.max_model_len, *filter(None, own)])

    @property
    def tensor_parallel(self) -> int:
        """vLLM splits the draft as it does the target, so the size must suit the heads of both."""
        gpus = max(self.gpus, 1)
        sizes = [
            size
            for size in range(1, gpus + 1)
            if gpus % size == 0 and all(_splits(config, size) for config in self.configs)
        ]
        if (wanted := self.settings.tensor_parallel or sizes[-1]) not in sizes:
            heads = " and ".join(str(c.get("num_attention_heads")) for c in self.configs)
            raise TcragError(
                f"serve.tensor_parallel={wanted} does not divide {self.gpus} GPUs and {heads} "
                f"attention heads. It can be {', '.join(map(str, sizes))}."
            )
        return wanted

    @property
    def replicas(self) -> int:
        return max(self.gpus, 1) // self.tensor_parallel

    @property
    def budget(self) -> GpuBudget:
        vocabulary = self.configs[0].get("vocab_size", 0)
        return GpuBudget(self.gpu_gib, vocabulary, self.settings.gpu_memory_share, self.beside_gib)

    @property
    def sequences(self) -> int:
        """That one replica runs at once. Their own tokens leave most of a step for prompts."""
        if not self.gpus:
            return _CPU_SEQUENCES
        speculates = self.draft or self.settings.method == "ngram"
        return min(self.budget.step_tokens // (8 if speculates else 4), 1024)

    def estimated_capacity(self) -> Capacity:
        """On GPUs, before there is a server to ask."""
        usable = (self.budget.share * self.gpu_gib - _OVERHEAD_GIB) * GIB * self.tensor_parallel
        tokens = max(int(usable - self._weight_bytes()) // self._token_bytes(), 1)
        return Capacity(self.replicas * self.sequences, self.replicas * tokens)

    def command(self) -> list[str]:
        settings = self.settings
        command = [find_vllm(settings) or settings.vllm, "serve", str(self.model)]
        command += ["--served-model-name", self.name]
        command += ["--host", settings.host, "--port", str(settings.port)]
        command += ["--max-model-len", str(self.context_length)]
        command += ["--generation-config", "vllm", "--load-format", "safetensors"]
        command += ["--enable-prefix-caching", "--enable-prompt-tokens-details"]
        tensor = self.tensor_parallel
        if self.gpus:
            command += ["--tensor-parallel-size", str(tensor)]
            command += ["--data-parallel-size", str(self.replicas)]
            command += ["--gpu-memory-utilization", str(self.budget.share)]
            command += ["--max-num-batched-tokens", str(self.budget.step_tokens)]
            if self.variables()[_FLASHINFER_ALLREDUCE] == "0":  # this pass uses the same kernels
                passes = {"pass_config": {"fuse_allreduce_rms": False}}
                command += ["--compilation-config", json.dumps(passes)]
        else:
            command += ["--dtype", "float32", "--enforce-eager"]
            command += ["--max-num-batched-tokens", str(_CPU_STEP_TOKENS)]
        command += ["--max-num-seqs", str(self.sequences)]
        speculation: dict[str, object] = {}
        if self.draft:
            speculation = {"method": "draft_model", "model": str(self.draft)}
            speculation["draft_sample_method"] = "probabilistic"
        elif settings.method == "ngram":  # answers copy short spans from their passages
            speculation = {"method": "ngram", "prompt_lookup_min": 2, "prompt_lookup_max": 5}
        if speculation:
            speculation["num_speculative_tokens"] = lookahead(
                self.draft, settings.speculative_tokens
            )
            command += ["--speculative-config", json.dumps(speculation)]
        return command

    def variables(self) -> dict[str, str]:
        """What vLLM takes from its environment only. The user's own value replaces a default."""
        defaults = self._default_variables()
        variables = {name: os.environ.get(name, value) for name, value in defaults.items()}
        timeout = math.ceil(self.settings.start_timeout_seconds)
        variables["VLLM_ENGINE_READY_TIMEOUT_S"] = str(timeout)
        runner = self.settings.model_runner
        if runner == "auto" and self.draft:  # under V2, a GPU's default, it has no CUDA graphs
            runner = "v1"
        if runner != "auto":
            variables["VLLM_USE_V2_MODEL_RUNNER"] = str(int(runner == "v2"))
        return variables

    def require_memory(self, gib: float) -> None:
        """For each GPU, or for the host if there is none: the weights, and one full context."""
        held = self._weight_bytes() + self._token_bytes() * self.context_length
        needed = held / self.tensor_parallel / GIB + _OVERHEAD_GIB
        share = self.budget.share if self.gpus else VLLM_SHARE
        if self.gpus:
            self.budget.require_room_to_score()
        if needed <= share * gib:
            return
        remedy = "Use more GPUs, a smaller serve.max_model_len, or serve.speculation=none."
        if self.gpus:
            remedy += f" Or raise serve.gpu_memory_share from {share:g}."
        raise TcragError(
            f"Serving {self.model} takes an estimated {needed:.0f} GiB "
            f"{'on each GPU' if self.gpus else 'of memory'}, and {share * gib:.0f} are usable. "
            f"{remedy}"
        )

    def _default_variables(self) -> dict[str, str]:
        defaults = {
            "VLLM_NO_USAGE_STATS": "1",
            "VLLM_HOST_IP": "127.0.0.1",
            "GLOO_SOCKET_IFNAME": hardware.loopback_interface(),
        }
        if self.gpus:
            # FlashInfer builds these kernels at the start, with an nvcc that must match torch's
            # CUDA. vLLM has kernels of its own for both.
            defaults["VLLM_USE_FLASHINFER_SAMPLER"] = "0"
            defaults[_FLASHINFER_ALLREDUCE] = "0"
        else:
            defaults["VLLM_CPU_KVCACHE_SPACE"] = "2"  # GiB
            defaults["VLLM_CPU_OMP_THREADS_BIND"] = "nobind"
            # The API server needs a core: on two, one thread decodes three times faster than two.
            defaults["OMP_NUM_THREADS"] = str(max(1, hardware.cpu_cores() - 1))
        return defaults

    @property
    def _number_bytes(self) -> int:
        return 2 if self.gpus else 4

    def _weight_bytes(self) -> int:
        if self.planned:
            return self._number_bytes * sum(map(_parameters, self.configs))
        folders = filter(None, (self.model, self.draft))
        return sum(models.weight_bytes(folder, self._number_bytes) for folder in folders)

    def _token_bytes(self) -> int:
        """Of one token in the KV cache."""
        return self._number_bytes * sum(map(_cached_numbers, self.configs))


def _splits(config: dict[str, Any], size: int) -> bool:
    heads = config.get("num_attention_heads", 1)
    shared = config.get("num_key_value_heads") or heads  # with fewer than GPUs, they are copied
    return heads % size == 0 and 0 in (shared % size, size % shared)


def _attention_widths(config: dict[str, Any]) -> tuple[int, int]:
    """Of one layer's queries, and of its keys or values."""
    heads = config.get("num_attention_heads", 1)
    width = config.get("head_dim") or config.get("hidden_size", 0) // heads
    shared = config.get("num_key_value_heads") or heads
    return heads * width, shared * width


def _cached_numbers(config: dict[str, Any]) -> int:
    """Of one token's keys and values."""
    _, keys = _attention_widths(config)
    return int(2 * config.get("num_hidden_layers", 0) * keys)


def _parameters(config: dict[str, Any]) -> int:
    """Of the matrices of a model like Qwen or Llama, for when its weights are not here yet."""
    queries, keys = _attention_widths(config)
    layer = 2 * queries + 2 * keys + 3 * config.get("intermediate_size", 0)
    embeddings = config.get("vocab_size", 0) * (1 if config.get("tie_word_embeddings") else 2)
    rows = config.get("num_hidden_layers", 0) * layer + embeddings
    return int(rows * config.get("hidden_size", 0))


def find_vllm(settings: ServeSettings) -> str | None:
    """The executable: at its given path, beside this Python, or on PATH."""
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    expanded = str(user_path(settings.vllm)) if settings.vllm[:1] == "~" else settings.vllm
    found = shutil.which(expanded, path=search)
    if found is None and settings.vllm != ServeSettings().vllm:
        raise TcragError(f"serve.vllm names {settings.vllm}, which is not an executable.")
    return found and str(Path(found).absolute())


def require_vllm(settings: ServeSettings) -> str:
    if executable := find_vllm(settings):
        return executable
    raise TcragError(
        f"vLLM is not installed. {INSTALL_VLLM} For a CPU build, see "
        "https://docs.vllm.ai/en/latest/getting_started/installation/. "
        "Without vLLM, `tcrag ask --model` runs the model in process."
    )
