"""The flags and the variables by which vLLM is told of a deployment."""

import json
import math
import os
from typing import TYPE_CHECKING

from configs.vllm_arguments import json_object, object_of
from configs.vllm_rules import words_of
from inference.vllm.speculation import SCHEDULE, TOKENS
from tcrag_core.errors import TcragError
from tcrag_core.system import hardware

if TYPE_CHECKING:
    from inference.vllm.deployment import Deployment

Flags = dict[str, object]  # A flag that takes no value has None.

_CPU_STEP_TOKENS = 512
_FLASHINFER_ALLREDUCE = "VLLM_ALLREDUCE_USE_FLASHINFER"
_COMPILATION = "--compilation-config"
_ADAPTERS_FLAGS = ("--served-model-name", "--lora-modules", "--max-lora-rank", "--no-enable-lora")


def flags_of(deployment: "Deployment") -> list[str]:
    """The user's arguments come last, and each replaces our flag of the same name."""
    passed = [argument for argument in deployment.arguments if argument.flag != _COMPILATION]
    replaced = {argument.flag.replace("--no-", "--", 1) for argument in passed}
    words = []
    for flag, value in _our_flags(deployment).items():
        if flag in replaced:
            continue
        words += [flag] if value is None else [flag, str(value)]
    return [*words, *_adapter_flags(deployment), *words_of(passed)]


def variables_of(deployment: "Deployment") -> dict[str, str]:
    settings = deployment.settings
    defaults = _default_variables(deployment.gpus)
    variables = {name: os.environ.get(name, value) for name, value in defaults.items()}
    variables["VLLM_ENGINE_READY_TIMEOUT_S"] = str(math.ceil(settings.start_timeout_seconds))
    runner = settings.model_runner
    if runner == "auto" and deployment.speculation.prefers_v1:
        runner = "v1"
    if runner != "auto":
        variables["VLLM_USE_V2_MODEL_RUNNER"] = "1" if runner == "v2" else "0"
    return variables


def _our_flags(deployment: "Deployment") -> Flags:
    settings = deployment.settings
    flags: Flags = {
        "--served-model-name": deployment.name,
        "--host": settings.host,
        "--port": settings.port,
        "--max-model-len": deployment.context_length,
        "--generation-config": "vllm",
        "--load-format": "safetensors",
        "--enable-prefix-caching": None,
        "--enable-prompt-tokens-details": None,
    }
    flags |= _hardware_flags(deployment)
    flags |= _compilation_flags(deployment)
    flags["--max-num-seqs"] = deployment.sequences
    # vLLM leaves a draft's weights as they are, and gives its cache the target's type.
    if settings.quantization:
        flags["--quantization"] = settings.quantization
    if settings.kv_cache_dtype != "auto":
        flags["--kv-cache-dtype"] = settings.kv_cache_dtype
    return flags | _speculation_flags(deployment)


def _hardware_flags(deployment: "Deployment") -> Flags:
    tensor_parallel = deployment.tensor_parallel  # This refuses a wrong size, on a CPU too.
    if not deployment.gpus:
        return {
            "--dtype": "float32",
            "--enforce-eager": None,
            "--max-num-batched-tokens": _CPU_STEP_TOKENS,
        }
    return {
        "--tensor-parallel-size": tensor_parallel,
        "--data-parallel-size": deployment.replicas,
        "--gpu-memory-utilization": deployment.budget.share,
        "--max-num-batched-tokens": deployment.budget.step_tokens,
    }


def _compilation_flags(deployment: "Deployment") -> Flags:
    """vLLM takes only the last --compilation-config, so the user's and ours become one."""
    config = object_of(deployment.arguments, _COMPILATION) or {}
    if deployment.gpus and variables_of(deployment)[_FLASHINFER_ALLREDUCE] == "0":
        # This pass of the compiler would use FlashInfer's kernels all the same.
        passes = json_object(config.get("pass_config", {}), f"pass_config of {_COMPILATION}")
        config["pass_config"] = {"fuse_allreduce_rms": False} | passes
    return {_COMPILATION: json.dumps(config, default=str)} if config else {}


def _speculation_flags(deployment: "Deployment") -> Flags:
    speculation = deployment.speculation
    speculation.require_sound(on_v1=deployment.runs_v1)
    config = dict(speculation.config)
    if deployment.back_off:
        config[TOKENS] = deployment.most_drafted  # vLLM cuts a schedule's numbers down to this.
        config[SCHEDULE] = deployment.back_off
    return {"--speculative-config": json.dumps(config)} if config else {}


def _adapter_flags(deployment: "Deployment") -> list[str]:
    if not deployment.adapter:
        return []
    for argument in deployment.arguments:
        if argument.flag in _ADAPTERS_FLAGS:
            raise TcragError(
                f"With an adapter, tcrag sets {argument.flag} itself. Leave it out of "
                "serve.extra_args."
            )
    return deployment.adapter.flags()


def _default_variables(gpus: int) -> dict[str, str]:
    defaults = {
        "VLLM_NO_USAGE_STATS": "1",
        "VLLM_HOST_IP": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": hardware.loopback_interface(),
    }
    if gpus:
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
