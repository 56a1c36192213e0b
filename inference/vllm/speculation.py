"""How a vLLM server speculates: with our draft, with n-grams, or by the user's configuration."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from configs.schema import ServeSettings
from inference.speculation.draft import lookahead, require_fitting
from inference.vllm.architecture import Config
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.model_files import require_whole_weights
from tcrag_core.text.given import user_path

TOKENS = "num_speculative_tokens"
SCHEDULE = "num_speculative_tokens_per_batch_size"
_NEED_NO_WEIGHTS = ("ngram", "ngram_gpu", "suffix", "custom_class")
# With no method, vLLM looks for these in the model's name, or else takes it for a draft.
_HEAD_NAMES = {"eagle-": "eagle", "eagle3": "eagle3", "dflash": "dflash", "dspark": "dspark"}
# These assert that the number of tokens never changes, so a schedule kills the server under load.
_FIXED_TOKENS = ("suffix", "medusa")
_FIXED_TOKENS_IN_V1 = ("ngram_gpu",)


@dataclass(frozen=True)
class Speculation:
    config: dict[str, Any]  # This is vLLM's --speculative-config. It is empty with no speculation.
    is_own: bool = False

    @classmethod
    def of(cls, settings: ServeSettings, draft: Path | None) -> "Speculation":
        if settings.speculative_config:
            if draft:
                raise TcragError(
                    f"The draft {draft} and serve.speculative_config both say how to speculate. "
                    "Leave one out."
                )
            return cls(_own_config(settings), is_own=True)
        config: dict[str, Any]
        if draft:
            config = {
                "method": "draft_model",
                "model": str(draft),
                "draft_sample_method": "probabilistic",
            }
        elif settings.method == "ngram":  # Answers copy short spans from their passages.
            config = {"method": "ngram", "prompt_lookup_min": 2, "prompt_lookup_max": 5}
        else:
            return cls({})
        return cls(config | {TOKENS: lookahead(draft, settings.speculative_tokens)})

    @property
    def tokens(self) -> int:
        """How many are drafted at a time. It is 0 too where the head's own config decides."""
        return int(self.config.get(TOKENS) or 0)

    @property
    def method(self) -> str:
        """vLLM's name for it, or nothing with no speculation."""
        if not self.config or self.config.get("method"):
            return str(self.config.get("method", ""))
        name = str(self.config["model"]).lower()
        if name == "ngram":
            return "ngram"
        for mark, method in _HEAD_NAMES.items():
            if mark in name:
                return method
        return "draft_model"

    @property
    def prefers_v1(self) -> bool:
        """V2, a GPU's default, gives a draft no CUDA graphs. But it alone verifies in blocks."""
        needs_v2 = self.config.get("rejection_sample_method") == "block"
        return self.method == "draft_model" and not needs_v2

    @property
    def own_model(self) -> str:
        """The folder or hub name of the head or draft that the user's configuration loads."""
        if not self.is_own or self.method in _NEED_NO_WEIGHTS:
            return ""
        return str(self.config.get("model") or "")

    @cached_property
    def own_architecture(self) -> Config:
        """The config of `own_model`. It is empty if there is none, or it cannot be had."""
        if not self.own_model:
            return {}
        try:
            config = models.model_config(self.own_model)
        except TcragError:
            return {}
        # A head in the format of the speculators library keeps its shape in a part of its own.
        return dict(config.get("transformer_layer_config") or config)

    @property
    def is_split(self) -> bool:
        """Whether tensor parallelism divides the attention heads of `own_model`."""
        is_whole = self.config.get("draft_tensor_parallel_size") == 1
        return "num_attention_heads" in self.own_architecture and not is_whole

    def require_sound(self, *, on_v1: bool) -> None:
        """Refuse what vLLM would start with, and then die of or answer wrongly with."""
        if self.config.get("rejection_sample_method") == "synthetic":
            raise TcragError(
                "serve.speculative_config has rejection_sample_method=synthetic, which accepts "
                "tokens by chance. The text would not be the model's. Leave it out."
            )
        if self.config.get(SCHEDULE) and not self.can_back_off(on_v1=on_v1):
            raise TcragError(
                f"With the method {self.method}, vLLM 0.32 dies once {SCHEDULE} lowers the number "
                "of tokens. Leave that out of serve.speculative_config."
            )

    def can_back_off(self, *, on_v1: bool) -> bool:
        if on_v1 and self.method in _FIXED_TOKENS_IN_V1:
            return False
        return self.method not in _FIXED_TOKENS

    def require_own_model(self, target: Path) -> None:
        """Check a head or draft on this machine. vLLM fetches one from the hub by itself."""
        folder = Path(self.own_model)
        is_a_path = folder.is_absolute() or self.own_model.startswith(".")
        if not self.own_model or not (is_a_path or folder.is_dir()):
            return
        if not self.own_architecture:
            raise TcragError(
                f"serve.speculative_config names {folder}, which is no model: it has no valid "
                "config.json."
            )
        require_whole_weights(folder)
        maps_tokens = self.config.get("use_heterogeneous_vocab")
        if self.config.get("method") == "draft_model" and not maps_tokens:
            require_fitting(folder, target)


def _own_config(settings: ServeSettings) -> dict[str, Any]:
    config: dict[str, Any] = dict(settings.speculative_config or {})
    if not config.get("method") and not config.get("model"):
        raise TcragError(
            "serve.speculative_config needs a method or a model, such as "
            f"{{method: eagle3, model: FOLDER, {TOKENS}: 3}}."
        )
    if settings.speculative_tokens:
        config.setdefault(TOKENS, settings.speculative_tokens)
    tokens = config.get(TOKENS, 1)
    if not str(tokens).isdecimal() or int(tokens) < 1:
        raise TcragError(f"{TOKENS} in serve.speculative_config must be a whole number above 0.")
    if str(config.get("model")).startswith("~"):
        config["model"] = str(user_path(config["model"]))
    return config
