"""Run by vLLM's Python: `vllm serve`'s own checks, up to loading, as if on eight H100s.

Standard input holds a JSON object of starts by name, each with a `command` and an `environment`.
The last line of the output holds, for each, the settings that vLLM arrived at or its `refusal`.
Under `flags` it also holds the names of all of vLLM's flags.
"""

import contextlib
import dataclasses
import importlib
import io
import json
import os
import sys
from types import ModuleType, SimpleNamespace
from unittest.mock import patch

CUDA_EXTENSIONS = (
    "_C",
    "_C_stable_libtorch",
    "_moe_C_stable_libtorch",
    "vllm_flash_attn._vllm_fa3_C",
)


def pretend_h100s():
    for name in CUDA_EXTENSIONS:  # a CPU build lacks them, and no kernel is called
        sys.modules[f"vllm.{name}"] = ModuleType(name)
    from vllm import platforms
    from vllm.platforms.cuda import NonNvmlCudaPlatform
    from vllm.platforms.interface import DeviceCapability

    answers = {
        "device_count": 8,
        "get_device_name": "NVIDIA H100 80GB HBM3",
        "get_device_capability": DeviceCapability(major=9, minor=0),
        "get_device_total_memory": 81559 * 2**20,
        "num_compute_units": 132,
    }
    for method, answer in answers.items():
        patch.object(NonNvmlCudaPlatform, method, return_value=answer).start()
    real = platforms.current_platform
    platforms.current_platform = NonNvmlCudaPlatform()
    for name, module in list(sys.modules.items()):
        if name.startswith("vllm.") and vars(module).get("current_platform") is real:
            module.current_platform = platforms.current_platform
    # With no driver vLLM turns Triton off, and would then pass over its V2 runner.
    patch("vllm.config.vllm.HAS_TRITON", True).start()
    # Quantisation asks the missing extension what the GPU can do.
    for ability in ("fp8", "block_fp8"):
        patch(f"vllm._custom_ops.cutlass_scaled_mm_supports_{ability}", return_value=True).start()


def pretend_qwen_was_inspected():
    """vLLM would import the model in another process, which is not pretending."""
    from vllm.model_executor.models import registry

    traits = {field.name: False for field in dataclasses.fields(registry._ModelInfo)}
    traits["architecture"] = "Qwen2ForCausalLM"
    traits["is_text_generation_model"] = True
    traits["supports_pp"] = True
    traits["attn_type"] = "decoder"
    inspected = SimpleNamespace(**traits)
    patch.object(registry._LazyRegisteredModel, "inspect_model_cls", return_value=inspected).start()


def parse(command):
    from vllm.entrypoints.launchers.cli_args import make_arg_parser, validate_parsed_serve_args
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    assert command[1] == "serve"
    parser = make_arg_parser(FlexibleArgumentParser(allow_abbrev=False))
    complaint = io.StringIO()
    try:
        with contextlib.redirect_stderr(complaint):
            arguments = parser.parse_args(command[2:])
    except SystemExit:
        raise ValueError(complaint.getvalue().splitlines()[-1]) from None
    arguments.model = arguments.model_tag
    validate_parsed_serve_args(arguments)
    return arguments


def flag_names():
    """Each spelling of a flag, with the first long name of that flag."""
    from vllm.entrypoints.launchers.cli_args import make_arg_parser
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    actions = make_arg_parser(FlexibleArgumentParser())._option_string_actions
    return {
        name: next(each for each in action.option_strings if each.startswith("--"))
        for name, action in actions.items()
    }


def build_middleware(path):
    """From the start's own PYTHONPATH, with the description that it names."""
    module, _, name = path.rpartition(".")
    with patch.object(sys, "path", [*os.environ["PYTHONPATH"].split(os.pathsep), *sys.path]):
        middleware = getattr(importlib.import_module(module), name)
    return type(middleware(app=None)).__name__


def options_of(config):
    """What the user's own options have come to."""
    speculation = config.speculative_config
    draft = speculation.draft_model_config if speculation else None
    has_own_weights = draft is not None and draft is not config.model_config
    return {
        "weights": config.model_config.quantization,
        "draft_weights": draft.quantization if has_own_weights else None,
        "cache": config.cache_config.cache_dtype,
        "seed": config.model_config.seed,
        "schedule": speculation.num_speculative_tokens_per_batch_size if speculation else None,
        "graphs": config.compilation_config.cudagraph_mode.name,
    }


def settings_of(command):
    from vllm import envs, platforms
    from vllm.engine.arg_utils import AsyncEngineArgs
    from vllm.usage.usage_lib import UsageContext

    platforms.current_platform.validate_environ(hard_fail=True)
    arguments = parse(command)
    engine = AsyncEngineArgs.from_cli_args(arguments)
    # `vllm serve` starts an API server for each replica.
    engine._api_process_count = arguments.data_parallel_size
    engine._api_process_rank = -1 if arguments.data_parallel_size > 1 else 0
    config = engine.create_engine_config(usage_context=UsageContext.OPENAI_API_SERVER)
    parallel = config.parallel_config
    speculation = config.speculative_config
    return {
        "options": options_of(config),
        "device": config.device_config.device_type,
        "layout": [parallel.tensor_parallel_size, parallel.data_parallel_size],
        "speculation": speculation.method if speculation else None,
        "v2_runner": config.use_v2_model_runner,
        "share": config.cache_config.gpu_memory_utilization,
        "step_tokens": config.scheduler_config.max_num_batched_tokens,
        "chunked_prefill": config.scheduler_config.enable_chunked_prefill,
        "sequences": config.scheduler_config.max_num_seqs,
        "prefix_caching": config.cache_config.enable_prefix_caching,
        "middleware": [build_middleware(path) for path in arguments.middleware],
        "engine_timeout": envs.VLLM_ENGINE_READY_TIMEOUT_S,
        "needs_nvcc": bool(
            envs.VLLM_USE_FLASHINFER_SAMPLER
            or envs.VLLM_ALLREDUCE_USE_FLASHINFER
            or config.compilation_config.pass_config.fuse_allreduce_rms
        ),
    }


def main():
    pretend_h100s()
    pretend_qwen_was_inspected()
    outcomes = {"flags": flag_names()}
    for name, start in json.load(sys.stdin).items():
        with patch.dict(os.environ, start["environment"]):
            try:
                outcomes[name] = settings_of(start["command"])
            except ValueError as error:
                outcomes[name] = {"refusal": str(error)}
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main()
