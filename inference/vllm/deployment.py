"""How a model is laid out on the GPUs, and how much a server of it holds."""

import os
import shutil
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from configs.schema import ServeSettings
from configs.vllm_arguments import Argument, read_arguments, value_of
from configs.vllm_rules import require_allowed
from inference.engine import Capacity
from inference.vllm.adapter import Adapter
from inference.vllm.architecture import Config, splits_over
from inference.vllm.back_off import Schedule, default_schedule
from inference.vllm.command import flags_of, variables_of
from inference.vllm.footprint import Footprint, Part
from inference.vllm.gpu_budget import GIB, VLLM_SHARE, GpuBudget
from inference.vllm.quantisation import Quantisation
from inference.vllm.speculation import SCHEDULE, Speculation
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.system.network import local_url
from tcrag_core.text.given import user_path

_OVERHEAD_GIB = 2  # activations and CUDA graphs
_MOST_SEQUENCES = 1024
_CPU_SEQUENCES = 8
INSTALL_VLLM = (
    "On Linux with a GPU, run: .venv/bin/pip install -c constraints.txt '.[serve]'. To use a vLLM "
    "in another environment, give make VLLM=/path/to/vllm."
)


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
    # A measured schedule replaces the default one. An empty one keeps the number of tokens fixed.
    schedule: Schedule | None = None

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

    @cached_property
    def arguments(self) -> list[Argument]:
        """The user's extra ones. They are checked again, since a copy of settings is not."""
        arguments = read_arguments(self.settings.extra_args)
        require_allowed(arguments)
        return arguments

    @cached_property
    def speculation(self) -> Speculation:
        return Speculation.of(self.settings, self.draft)

    @property
    def quantisation(self) -> Quantisation:
        return Quantisation.of(self.settings, self.configs[0])

    @property
    def context_length(self) -> int:
        limits = [config.get("max_position_embeddings") for config in self.configs]
        stated = [limit for limit in limits if limit]
        return min([self.settings.max_model_len, *stated])

    @property
    def tensor_parallel_sizes(self) -> list[int]:
        """vLLM splits the draft as it does the target, so a size must suit the heads of both."""
        gpus = max(self.gpus, 1)
        configs = self._split_configs
        sizes = []
        for size in range(1, gpus + 1):
            if gpus % size == 0 and all(splits_over(config, size) for config in configs):
                sizes.append(size)
        return sizes

    @property
    def tensor_parallel(self) -> int:
        sizes = self.tensor_parallel_sizes
        wanted = self.settings.tensor_parallel or sizes[-1]
        if wanted not in sizes:
            counts = [config.get("num_attention_heads") for config in self._split_configs]
            heads = " and ".join(map(str, counts))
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
            stated_step_tokens=self._stated_number("--max-num-batched-tokens"),
        )

    @property
    def sequences(self) -> int:
        """How many one replica runs at once: few enough to leave most of a step for prompts."""
        stated = self._stated_number("--max-num-seqs")
        if stated:
            return stated
        if not self.gpus:
            return _CPU_SEQUENCES
        speculates = bool(self.speculation.config)
        tokens_each = 8 if speculates else 4
        if speculates and (self.adapter or self.speculation.is_own):
            # With LoRA, or a head that drafts in parallel, vLLM refuses a step that cannot hold
            # every sequence's drafted tokens.
            tokens_each = max(tokens_each, self.most_drafted + 1)
        return min(max(self.budget.step_tokens // tokens_each, 1), _MOST_SEQUENCES)

    @property
    def most_drafted(self) -> int:
        scheduled = [tokens for _, _, tokens in self.schedule or ()]
        return max([self.speculation.tokens, *scheduled])

    @property
    def runs_v1(self) -> bool:
        """Whether vLLM is known to take its V1 model runner."""
        runner = self.settings.model_runner
        if runner == "auto":
            return self.speculation.prefers_v1 or not self.gpus
        return runner == "v1"

    @property
    def back_off(self) -> Schedule:
        """The schedule that tcrag gives vLLM, which would turn it off where there are replicas.

        A CPU, and a user's own configuration, get a measured one only.
        """
        speculation = self.speculation
        is_wanted = self.settings.back_off and speculation.config
        if not is_wanted or SCHEDULE in speculation.config:
            return ()
        if self.replicas > 1 or not speculation.can_back_off(on_v1=self.runs_v1):
            return ()
        if self.schedule is not None:
            return self.schedule
        if speculation.is_own or not self.gpus:
            return ()
        schedule = default_schedule(speculation.tokens, self.sequences)
        # On V1, a schedule costs the full CUDA graphs, so one that changes nothing is left out.
        return schedule if len(schedule) > 1 else ()

    def estimated_capacity(self) -> Capacity:
        """What the GPUs will hold, for use before there is a server to ask."""
        usable_gib = self.budget.share * self.gpu_gib - _OVERHEAD_GIB  # on each GPU
        replica_bytes = usable_gib * GIB * self.tensor_parallel
        cache_bytes = int(replica_bytes - self._footprint.weight_bytes)
        tokens = max(cache_bytes // self._footprint.token_bytes, 1)
        return Capacity(self.replicas * self.sequences, self.replicas * tokens)

    def command(self) -> list[str]:
        executable = find_vllm(self.settings) or self.settings.vllm
        return [executable, "serve", str(self.model), *flags_of(self)]

    def variables(self) -> dict[str, str]:
        """What vLLM takes from its environment only. The user's own value replaces a default."""
        return variables_of(self)

    def require_memory(self, gib: float) -> None:
        """The weights and one full context must fit in `gib`: each GPU's, or else the host's."""
        footprint = self._footprint
        held_bytes = footprint.weight_bytes + footprint.token_bytes * self.context_length
        needed = held_bytes / self.tensor_parallel / GIB + _OVERHEAD_GIB
        share = VLLM_SHARE
        if self.gpus:
            self.budget.require_room_to_score()
            share = self.budget.share
        usable = share * gib
        if needed <= usable:
            return
        where = "on each GPU" if self.gpus else "of memory"
        plain = "speculative_config=null" if self.speculation.is_own else "speculation=none"
        remedy = f"Use more GPUs, a smaller serve.max_model_len, or serve.{plain}."
        if self.gpus:
            remedy += f" Or raise serve.gpu_memory_share from {share:g}."
            if not self.quantisation.weights and "quantization_config" not in self.configs[0]:
                remedy += " serve.quantization=fp8 nearly halves the weights."
        raise TcragError(
            f"Serving {self.model} takes an estimated {needed:.0f} GiB {where}, and {usable:.0f} "
            f"are usable. {remedy}"
        )

    @property
    def _folders(self) -> list[Path]:
        return [self.model, self.draft] if self.draft else [self.model]

    @property
    def _split_configs(self) -> list[Config]:
        if self.speculation.is_split:
            return [*self.configs, self.speculation.own_architecture]
        return self.configs

    @property
    def _footprint(self) -> Footprint:
        dtype = value_of(self.arguments, "--dtype") or ("auto" if self.gpus else "float32")
        if self.planned:
            parts = [Part(config, folder=None) for config in self.configs]
        else:
            parts = list(map(Part, self.configs, self._folders))
        if self.speculation.own_architecture:
            parts.append(Part(self.speculation.own_architecture, Path(self.speculation.own_model)))
        # An adapter is stored in fp32, so its file is an upper bound.
        adapter_bytes = self.adapter.file_bytes if self.adapter and not self.planned else 0
        offloaded_gib = float(value_of(self.arguments, "--cpu-offload-gb") or 0) if self.gpus else 0
        return Footprint(
            parts=parts,
            number_bytes=4 if dtype in ("float32", "float") else 2,
            quantisation=self.quantisation,
            adapter_bytes=adapter_bytes,
            offloaded_bytes=offloaded_gib * GIB * self.tensor_parallel,
        )

    def _stated_number(self, flag: str) -> int | None:
        value = value_of(self.arguments, flag)
        return int(value) if value else None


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
        "https://docs.vllm.ai/en/v0.32.0/getting_started/installation/cpu/. "
        "Without vLLM, `tcrag ask --model` runs the model in process."
    )
