"""How a model is laid out on the GPUs, and the vLLM command that says so."""

import json
import math
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from configs.schema import ServeSettings
from inference.engine import Capacity
from inference.speculation.draft import lookahead
from inference.vllm.adapter import Adapter
from inference.vllm.architecture import Config, cached_numbers, matrix_parameters, splits_over
from inference.vllm.gpu_budget import GIB, VLLM_SHARE, GpuBudget
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.system import hardware
from tcrag_core.system.network import local_url
from tcrag_core.text.given import user_path

_OVERHEAD_GIB = 2  # activations and CUDA graphs
_MOST_SEQUENCES = 1024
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
    # In a dry run before training, these models stand in for `model` and `draft`.
    planned: tuple[str, ...] = ()
    gpu_gib: float = 80  # of the smallest GPU
    beside_gib: float = 0  # what this process's own models will take on a GPU
    adapter: Adapter | None = None  # It is served beside `model`, under a name of its own.

    @property
    def url(self) -> str:
        return local_url(self.settings.host, self.settings.port)

    @cached_property
    def configs(self) -> list[Config]:
        """The target's, and the draft's if there is one."""
        names = self.planned or [str(folder) for folder in self._folders]
        configs = list(map(models.model_config, names))
        for name, config in zip(names, configs, strict=True):
            if not config:
                raise TcragError(f"{name} is no model: it has no config.json.")
        return configs

    @property
    def context_length(self) -> int:
        limits = [config.get("max_position_embeddings") for config in self.configs]
        stated = [limit for limit in limits if limit]
        return min([self.settings.max_model_len, *stated])

    @property
    def tensor_parallel(self) -> int:
        """vLLM splits the draft as it does the target, so the size must suit the heads of both."""
        gpus = max(self.gpus, 1)
        sizes = []
        for size in range(1, gpus + 1):
            if gpus % size == 0 and all(splits_over(config, size) for config in self.configs):
                sizes.append(size)
        wanted = self.settings.tensor_parallel or sizes[-1]
        if wanted not in sizes:
            heads = " and ".join(str(config.get("num_attention_heads")) for config in self.configs)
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
        return GpuBudget(
            gib=self.gpu_gib,
            vocabulary=self.configs[0].get("vocab_size", 0),
            stated_share=self.settings.gpu_memory_share,
            beside_gib=self.beside_gib,
        )

    @property
    def sequences(self) -> int:
        """How many one replica runs at once: few enough to leave most of a step for prompts."""
        if not self.gpus:
            return _CPU_SEQUENCES
        speculates = self.draft or self.settings.method == "ngram"
        tokens_each = 8 if speculates else 4
        if speculates and self.adapter:
            # With LoRA, vLLM refuses a step that cannot hold every sequence's drafted tokens.
            drafted = lookahead(self.draft, self.settings.speculative_tokens)
            tokens_each = max(tokens_each, drafted + 1)
        return min(self.budget.step_tokens // tokens_each, _MOST_SEQUENCES)

    def estimated_capacity(self) -> Capacity:
        """What the GPUs will hold, for use before there is a server to ask."""
        usable_gib = self.budget.share * self.gpu_gib - _OVERHEAD_GIB  # on each GPU
        replica_bytes = usable_gib * GIB * self.tensor_parallel
        cache_bytes = int(replica_bytes - self._weight_bytes())
        tokens = max(cache_bytes // self._token_bytes(), 1)
        return Capacity(self.replicas * self.sequences, self.replicas * tokens)

    def command(self) -> list[str]:
        settings = self.settings
        command = [find_vllm(settings) or settings.vllm, "serve", str(self.model)]
        command += ["--served-model-name", self.name]
        command += ["--host", settings.host, "--port", str(settings.port)]
        command += ["--max-model-len", str(self.context_length)]
        command += ["--generation-config", "vllm", "--load-format", "safetensors"]
        command += ["--enable-prefix-caching", "--enable-prompt-tokens-details"]
        command += self._hardware_flags()
        command += ["--max-num-seqs", str(self.sequences)]
        command += self._speculation_flags()
        if self.adapter:
            command += self.adapter.flags()
        return command

    def variables(self) -> dict[str, str]:
        """What vLLM takes from its environment only. The user's own value replaces a default."""
        defaults = self._default_variables()
        variables = {name: os.environ.get(name, value) for name, value in defaults.items()}
        timeout = math.ceil(self.settings.start_timeout_seconds)
        variables["VLLM_ENGINE_READY_TIMEOUT_S"] = str(timeout)
        runner = self.settings.model_runner
        if runner == "auto" and self.draft:  # V2, a GPU's default, gives a draft no CUDA graphs.
            runner = "v1"
        if runner != "auto":
            variables["VLLM_USE_V2_MODEL_RUNNER"] = "1" if runner == "v2" else "0"
        return variables

    def require_memory(self, gib: float) -> None:
        """The weights and one full context must fit in `gib`: each GPU's, or else the host's."""
        held_bytes = self._weight_bytes() + self._token_bytes() * self.context_length
        needed = held_bytes / self.tensor_parallel / GIB + _OVERHEAD_GIB
        share = VLLM_SHARE
        if self.gpus:
            self.budget.require_room_to_score()
            share = self.budget.share
        usable = share * gib
        if needed <= usable:
            return
        where = "on each GPU" if self.gpus else "of memory"
        remedy = "Use more GPUs, a smaller serve.max_model_len, or serve.speculation=none."
        if self.gpus:
            remedy += f" Or raise serve.gpu_memory_share from {share:g}."
        raise TcragError(
            f"Serving {self.model} takes an estimated {needed:.0f} GiB {where}, and {usable:.0f} "
            f"are usable. {remedy}"
        )

    def _hardware_flags(self) -> list[str]:
        tensor_parallel = self.tensor_parallel  # This refuses a wrong size, on a CPU too.
        if not self.gpus:
            flags = ["--dtype", "float32", "--enforce-eager"]
            flags += ["--max-num-batched-tokens", str(_CPU_STEP_TOKENS)]
            return flags
        flags = ["--tensor-parallel-size", str(tensor_parallel)]
        flags += ["--data-parallel-size", str(self.replicas)]
        flags += ["--gpu-memory-utilization", str(self.budget.share)]
        flags += ["--max-num-batched-tokens", str(self.budget.step_tokens)]
        if self.variables()[_FLASHINFER_ALLREDUCE] == "0":
            # This pass of the compiler would use FlashInfer's kernels all the same.
            passes = {"pass_config": {"fuse_allreduce_rms": False}}
            flags += ["--compilation-config", json.dumps(passes)]
        return flags

    def _speculation_flags(self) -> list[str]:
        config: dict[str, object]
        if self.draft:
            config = {
                "method": "draft_model",
                "model": str(self.draft),
                "draft_sample_method": "probabilistic",
            }
        elif self.settings.method == "ngram":  # Answers copy short spans from their passages.
            config = {"method": "ngram", "prompt_lookup_min": 2, "prompt_lookup_max": 5}
        else:
            return []
        config["num_speculative_tokens"] = lookahead(self.draft, self.settings.speculative_tokens)
        return ["--speculative-config", json.dumps(config)]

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
    def _folders(self) -> list[Path]:
        return [self.model, self.draft] if self.draft else [self.model]

    @property
    def _number_bytes(self) -> int:
        return 2 if self.gpus else 4

    def _weight_bytes(self) -> int:
        if self.planned:
            return self._number_bytes * sum(map(matrix_parameters, self.configs))
        total = sum(models.weight_bytes(folder, self._number_bytes) for folder in self._folders)
        if self.adapter:
            total += self.adapter.file_bytes  # It is stored in fp32, so this is an upper bound.
        return total

    def _token_bytes(self) -> int:
        """What one token takes in the KV cache."""
        return self._number_bytes * sum(map(cached_numbers, self.configs))


def find_vllm(settings: ServeSettings) -> str | None:
    """The executable: at its given path, beside this Python, or on PATH."""
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    name = settings.vllm
    if name.startswith("~"):
        name = str(user_path(name))
    found = shutil.which(name, path=search)
    if found:
        return str(Path(found).absolute())
    is_default = settings.vllm == ServeSettings().vllm
    if not is_default:
        raise TcragError(f"serve.vllm names {settings.vllm}, which is not an executable.")
    return None


def require_vllm(settings: ServeSettings) -> str:
    executable = find_vllm(settings)
    if executable:
        return executable
    raise TcragError(
        f"vLLM is not installed. {INSTALL_VLLM} For a CPU build, see "
        "https://docs.vllm.ai/en/latest/getting_started/installation/. "
        "Without vLLM, `tcrag ask --model` runs the model in process."
    )
