"""How a server rounds a model's weights and KV cache, and the fingerprint that says so."""

import json
import re
from dataclasses import dataclass

from configs.schema import ServeSettings
from configs.vllm_arguments import object_of, read_arguments
from configs.vllm_rules import words_of
from inference.vllm.architecture import Config
from tcrag_core.storage.manifest import digest

_MARK = " served with "  # In a fingerprint, it stands between the weights and the label.
_DETAILS = "--quantization-config"
_SKIPPED_LAYERS = "--kv-cache-dtype-skip-layers"
_FULL_CACHES = ("auto", "float16", "bfloat16", "float32")
# vLLM applies these as it loads. Each has the bytes of one weight in a layer's matrices, with its
# scale. Any other method only names the format of a checkpoint.
_WEIGHT_BYTES = {
    "fp8": 1,
    "fp8_per_tensor": 1,
    "fp8_per_block": 1,
    "fp8_per_channel": 1,
    "mxfp8": 1 + 1 / 32,
    "mxfp4": 1 / 2 + 1 / 32,
}
# These also round what a quantised checkpoint has left at full size.
_ON_TOP_OF_A_CHECKPOINT = re.compile(r"online|.*_per_.*")
# The formats below 8 bits keep scales too, so they count for a little more than their name says.
_SMALL_CACHE = re.compile(r"4bit|3bit|k3v4|int4|nvfp4")
_SMALL_CACHE_BYTES = 9 / 16


@dataclass(frozen=True)
class Quantisation:
    """What the server does beyond the checkpoint, whose own rounding shows in its weights."""

    weights: str = ""  # vLLM's name of the method
    cache: str = ""
    details: str = ""  # a digest of further options, which may leave any layer at full size
    cache_is_mixed: bool = False

    @classmethod
    def of(cls, settings: ServeSettings, config: Config) -> "Quantisation":
        """`config` is the target's."""
        weights = settings.quantization or ""
        if "quantization_config" in config and not _ON_TOP_OF_A_CHECKPOINT.fullmatch(weights):
            weights = ""
        arguments = read_arguments(settings.extra_args)
        options = object_of(arguments, _DETAILS)
        cache = cache_type(settings.kv_cache_dtype)
        skipped = [argument.values for argument in arguments if argument.flag == _SKIPPED_LAYERS]
        cache_is_mixed = bool(cache and skipped)
        if cache_is_mixed:
            cache += f" (but for layers {' '.join(skipped[-1])})"
        return cls(
            weights="online" if options and not weights else weights,
            cache=cache,
            details=digest(json.dumps(options, sort_keys=True, default=str)) if options else "",
            cache_is_mixed=cache_is_mixed,
        )

    @property
    def label(self) -> str:
        """Such as "fp8 weights, fp8 KV cache". It is empty if the server rounds nothing."""
        parts = []
        if self.weights:
            # vLLM has two names for this one method.
            parts.append(f"{self.weights.replace('fp8_per_tensor', 'fp8')} weights")
        if self.details:
            parts.append(f"options {self.details}")
        if self.cache:
            parts.append(f"{self.cache} KV cache")
        return ", ".join(parts)

    def weight_bytes(self, full: int) -> float:
        """The size of one weight in a layer's matrices, which is `full` unless it is known."""
        if self.details:
            return full
        return _WEIGHT_BYTES.get(self.weights, full)

    def cache_bytes(self, full: int, config: Config) -> float:
        """The size of one number in the KV cache. `config` is the target's."""
        if self.cache_is_mixed:
            return full
        if self.cache:
            return _SMALL_CACHE_BYTES if _SMALL_CACHE.search(self.cache) else 1
        # A checkpoint that has scales for its cache gets fp8 with no setting.
        checkpoint = config.get("quantization_config") or {}
        return 1 if checkpoint.get("kv_cache_scheme") else full


def cache_type(dtype: str) -> str:
    """The name of a quantised KV cache, or nothing for a full one."""
    if dtype in _FULL_CACHES:
        return ""
    return "fp8" if dtype == "fp8_e4m3" else dtype


def unquantised(settings: ServeSettings) -> ServeSettings:
    """The same settings, for a server that runs the checkpoint as it is."""
    arguments = read_arguments(settings.extra_args)
    kept = [argument for argument in arguments if argument.flag not in (_DETAILS, _SKIPPED_LAYERS)]
    changes: dict[str, object] = {"quantization": None, "extra_args": words_of(kept)}
    if cache_type(settings.kv_cache_dtype):
        changes["kv_cache_dtype"] = "auto"
    return settings.model_copy(update=changes)


def served_fingerprint(weights: str, label: str) -> str:
    """With no quantisation it is the weights' own, so all that was stored for them still holds."""
    return f"{weights}{_MARK}{label}" if label else weights


def parts_of(fingerprint: str) -> tuple[str, str]:
    """The fingerprint of the weights, and the label of their quantisation."""
    weights, _, label = fingerprint.partition(_MARK)
    return weights, label


def change_of_quantisation(then: str, now: str) -> str | None:
    """What to tell the user of two fingerprints that differ in their quantisation alone."""
    weights_then, label_then = parts_of(then)
    weights_now, label_now = parts_of(now)
    if weights_then != weights_now or label_then == label_now:
        return None
    none = "no quantisation"
    return f"this model with {label_then or none}, but it now runs with {label_now or none}"
