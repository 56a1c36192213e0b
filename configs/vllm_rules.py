"""Which of vLLM's flags `serve.extra_args` may hold, and which of them stand for a setting."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from configs.vllm_arguments import Argument, json_object, object_of, read_arguments, value_of
from tcrag_core.errors import TcragError
from tcrag_core.system.network import is_loopback

_TOP_LOGPROBS = 20  # The monitors, the judge and distillation ask for this many.


@dataclass(frozen=True)
class Rule:
    flags: str  # They are parted by spaces.
    reason: str
    allows: Callable[[str], bool] | None = None  # Without this, no value is allowed.


def _one_of(*values: str) -> Callable[[str], bool]:
    return lambda value: value in values


def _at_least(least: int) -> Callable[[str], bool]:
    return lambda value: value.isdecimal() and int(value) >= least


def _gives_enough_logprobs(value: str) -> bool:
    return value == "-1" or _at_least(_TOP_LOGPROBS)(value)


def _is_loopback_url(value: str) -> bool:
    try:
        return is_loopback(urlsplit(value if "://" in value else f"//{value}").hostname or "")
    except ValueError:
        return False


_GUARD = "It would get round the key, or the rule that a server with no key is on loopback only."
_LEAVES = "Prompts, or what is computed from them, could then leave this machine with no key."
_MACHINES = "It opens ports that have no key, and tcrag serves on one machine."
_RAW = "The monitors and thresholds need the model's own, raw log-probabilities."
RULES = (
    # These keep the key and the loopback rule.
    Rule("--host", f"{_GUARD} Set serve.host, and VLLM_API_KEY for any host but loopback."),
    Rule("--port", "tcrag would wait at another port. Set serve.port."),
    Rule("--api-key", "Anyone can read a command line, and the key must guard every route. "
         "Set VLLM_API_KEY."),
    Rule("--hf-token", "Anyone can read a command line. Set HF_TOKEN."),
    Rule("--uds --grpc --grpc-port --headless", f"{_GUARD} Use serve.host and serve.port."),
    Rule("--api-server-count", "With no API server, nothing checks the key.", _at_least(1)),
    Rule("--middleware --root-path --allowed-origins --allowed-methods --allowed-headers "
         "--allow-credentials",
         "It changes how requests reach the check of the key and of loopback. Put a proxy in "
         "front of the server instead."),
    Rule("--ssl-keyfile --ssl-certfile --ssl-ca-certs --ssl-cert-reqs --ssl-ciphers "
         "--enable-ssl-refresh", "tcrag's server speaks plain HTTP. Put a TLS proxy in front."),
    Rule("--config", "A file could set the host or the key unseen. List its flags instead."),
    Rule("--master-addr --master-port --nnodes --node-rank --data-parallel-address "
         "--data-parallel-rpc-port --data-parallel-rank --data-parallel-start-rank "
         "--data-parallel-size-local --data-parallel-backend --data-parallel-hybrid-lb "
         "--data-parallel-external-lb --data-parallel-multi-port-external-lb "
         "--data-parallel-supervisor-port --enable-elastic-ep --enable-fault-tolerance "
         "--fault-tolerance-config --weight-transfer-config", _MACHINES),
    Rule("--distributed-executor-backend", f"{_MACHINES} Use mp.", _one_of("mp", "uni")),
    Rule("--kv-transfer-config --kv-events-config --ec-transfer-config --ec-manager-config "
         "--tool-server", _LEAVES),
    Rule("--kv-offloading-backend", f"{_LEAVES} Use native.", _one_of("native")),
    Rule("--otlp-traces-endpoint", "Traces may go to loopback only. Run a collector there.",
         _is_loopback_url),
    # These keep the probabilities and the sampling as the model gives them.
    Rule("--logprobs-mode", f"{_RAW} Use raw_logprobs.", _one_of("raw_logprobs")),
    Rule("--max-logprobs", f"tcrag asks for the top {_TOP_LOGPROBS}. Give that or more.",
         _gives_enough_logprobs),
    Rule("--logits-processors --watermark-config", f"It changes what is sampled. {_RAW}"),
    Rule("--generation-config", "Each request says how to sample. Set agent.temperature.",
         _one_of("vllm")),
    Rule("--override-generation-config", "Each request says how to sample. Set agent.temperature."),
    # These keep the fingerprint and the memory check true.
    Rule("--model", "Give the model as MODEL, or as --model to tcrag."),
    Rule("--tokenizer --hf-config-path --hf-overrides --model-class-overrides "
         "--skip-tokenizer-init --tokens-only",
         "tcrag reads the config and the tokenizer from the model's folder. Change them there."),
    Rule("--load-format", "The fingerprint is that of the folder's safetensors, so they must load.",
         _one_of("auto", "safetensors", "fastsafetensors", "runai_streamer", "instanttensor")),
    Rule("--data-parallel-size --pipeline-parallel-size --prefill-context-parallel-size "
         "--device-ids", "Set hardware.gpus and serve.tensor_parallel. The remaining GPUs are "
         "replicas, and CUDA_VISIBLE_DEVICES picks the GPUs."),
    Rule("--kv-cache-memory-bytes --num-gpu-blocks-override",
         "Scoring needs room beside the cache. Set serve.gpu_memory_share, or on a CPU "
         "VLLM_CPU_KVCACHE_SPACE."),
    Rule("--spec-method --spec-model --spec-tokens", "Set serve.speculative_config."),
    Rule("--help", "vLLM would start no server. Run `vllm serve --help=all`."),
    # The deployment counts with these, so it has to understand them.
    Rule("--max-num-seqs --max-num-batched-tokens", "Give a number in digits.", _at_least(1)),
    Rule("--cpu-offload-gb", "Give a number in digits.",
         lambda value: value.replace(".", "", 1).isdecimal()),
)  # fmt: skip
_RULE_OF = {flag: rule for rule in RULES for flag in rule.flags.split()}
_SETTING_OF = {
    "--quantization": "quantization",
    "--kv-cache-dtype": "kv_cache_dtype",
    "--speculative-config": "speculative_config",
    "--max-model-len": "max_model_len",
    "--tensor-parallel-size": "tensor_parallel",
    "--gpu-memory-utilization": "gpu_memory_share",
    "--device-memory-utilization": "gpu_memory_share",
}
# These are passed on, but `inference.vllm` looks for them by their full names.
_WATCHED = (
    "--dtype --compilation-config --quantization-config --kv-cache-dtype-skip-layers "
    "--served-model-name --enable-lora --no-enable-lora --lora-modules --max-lora-rank "
    "--no-enable-prefix-caching --no-enable-prompt-tokens-details --no-enable-chunked-prefill "
    "--disable-log-stats --enable-log-requests --enable-log-outputs --chat-template"
)
KNOWN_FLAGS = frozenset([*_RULE_OF, *_SETTING_OF, *_WATCHED.split()])
_NO_QUANTISATION = ("none", "false", "no", "off")  # YAML makes False of the last three.
_CACHE_TYPES = {"fp16": "float16", "half": "float16", "bf16": "bfloat16"}
_NO_ABBREVIATIONS = {"--watermark"}  # This is a flag of its own.


def with_arguments_settled(given: dict[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The `serve` section, with each extra argument that has a setting moved into that setting.

    So all of tcrag sees one value, whichever way the user gave it.
    """
    section = {name: _as_vllm_spells(name, value) for name, value in given.items()}
    if section.get("speculative_config") is not None:
        own = json_object(section["speculative_config"], "serve.speculative_config")
        section["speculative_config"] = _with_underscores(own) or None
    if "extra_args" not in section:
        return section

    arguments = read_arguments(section["extra_args"])
    for flag, setting in _SETTING_OF.items():
        value = _setting_in(arguments, flag)
        if value is None:
            continue
        value = _as_vllm_spells(setting, value)
        stated = section.get(setting, defaults[setting])
        if stated not in (defaults[setting], value) and str(stated) != value:
            raise TcragError(
                f"{flag} in serve.extra_args contradicts serve.{setting}={stated}. "
                f"Leave the argument out, and set serve.{setting}."
            )
        section[setting] = value
    remaining = [argument for argument in arguments if argument.flag not in _SETTING_OF]
    require_allowed(remaining)
    section["extra_args"] = words_of(remaining)
    return section


def require_allowed(arguments: Iterable[Argument]) -> None:
    """No message quotes a value, since that may be a key."""
    for argument in arguments:
        flag = argument.flag
        _require_full_name(flag)
        if flag in _SETTING_OF:
            raise TcragError(
                f"serve.extra_args may not hold {flag}. Set serve.{_SETTING_OF[flag]}."
            )
        rule = _RULE_OF.get(flag)
        if rule is None:
            continue
        if rule.allows is None:
            raise TcragError(f"serve.extra_args may not hold {flag}. {rule.reason}")
        if not rule.allows(value_of([argument], flag) or ""):
            raise TcragError(f"serve.extra_args may not give {flag} that value. {rule.reason}")


def words_of(arguments: Iterable[Argument]) -> tuple[str, ...]:
    return tuple(word for argument in arguments for word in argument.words)


def _as_vllm_spells(setting: str, value: object) -> object:
    """Any other spelling would count as a quantisation of its own, and vLLM would refuse it."""
    if setting not in ("quantization", "kv_cache_dtype"):
        return value
    name = str(value).lower()
    if name in _NO_QUANTISATION:
        return None if setting == "quantization" else "auto"
    if not isinstance(value, str):
        return value
    return _CACHE_TYPES.get(name, name) if setting == "kv_cache_dtype" else name


def _setting_in(arguments: Sequence[Argument], flag: str) -> object:
    if flag != "--speculative-config":
        return value_of(arguments, flag)
    return _with_underscores(object_of(arguments, flag) or {}) or None


def _with_underscores(config: dict[str, Any]) -> dict[str, Any]:
    """vLLM takes hyphens in these keys too."""
    return {key.replace("-", "_"): value for key, value in config.items()}


def _require_full_name(flag: str) -> None:
    """vLLM takes any unique start of a flag's name, such as --hos for --host."""
    if flag in KNOWN_FLAGS or flag in _NO_ABBREVIATIONS:
        return
    meanings = sorted(known for known in KNOWN_FLAGS if known.startswith(flag))
    if meanings:
        raise TcragError(
            f"serve.extra_args has {flag}, which vLLM may take for {meanings[0]}. "
            "Write the flag's name in full."
        )
