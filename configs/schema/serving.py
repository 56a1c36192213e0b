"""The settings of the model server."""

from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from configs.schema.section import Host, Names, Port, Section, Word
from configs.vllm_rules import with_arguments_settled


class ServeSettings(Section):
    """How vLLM serves the model, and how other commands reach a model server.
    See docs/serving.md.
    """

    vllm: str = "vllm"
    """The vLLM executable, as a name or a path."""

    for_training: bool = True
    """Whether the replay, rewriting and distillation start a vLLM.

    With `false`, the model runs in this process, which is quicker for a few prompts on a CPU.
    """

    host: Host = "127.0.0.1"
    """The address that vLLM listens on. Any address but loopback needs `VLLM_API_KEY` to be set."""

    port: Port = 8000
    """The port that vLLM listens on."""

    max_model_len: PositiveInt = 16384
    """The context length in tokens. The model's own limit applies if it is lower."""

    speculation: Literal["draft", "ngram", "none"] = "draft"
    """Where speculative decoding gets its guesses: from the draft model, from n-grams of
    the prompt, or nowhere.
    """

    speculative_tokens: NonNegativeInt | None = None
    """How many tokens are drafted at a time.

    With `null`, it is the draft's own number, or else 4. With 0, speculation is off.
    """

    back_off: bool = True
    """Whether fewer tokens are drafted under load.

    With `false`, their number stays fixed. See docs/serving.md#under-load.
    """

    speculative_config: dict[str, JsonValue] | None = None
    """vLLM's own configuration of speculation, such as an EAGLE-3 head. It replaces tcrag's."""

    quantization: Word | None = None
    """vLLM's quantisation method for the weights, such as `fp8`."""

    kv_cache_dtype: Word = "auto"
    """vLLM's data type for the KV cache, such as `fp8`."""

    extra_args: Names = ()
    """Further arguments for vLLM's command line. See docs/serving.md#your-own-options."""

    concurrency: PositiveInt = 8
    """How many questions you expect at a time.

    `make serve` starts the setup that won `make bench` at the nearest load. See docs/bench.md.
    """

    tensor_parallel: PositiveInt | None = None
    """The number of GPUs for one replica of the model. With `null`, it is the largest possible."""

    gpu_memory_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    """vLLM's share of each GPU's memory.

    Lower it to fit an embedder or a reranker beside the model. With `null`, it leaves room to score
    a prompt: on H100s that is 0.90, and 0.80 for distillation's server.
    """

    model_runner: Literal["auto", "v1", "v2"] = "auto"
    """Which of vLLM's model runners to use."""

    start_timeout_seconds: PositiveFloat = 1800
    """How long to wait for vLLM to start. It is also vLLM's own timeout for loading its engines."""

    retry_seconds: NonNegativeFloat = 300
    """How long a client keeps retrying a server that has gone away."""

    served_model: str | None = None
    """Which of the server's models to ask, like `--served-model`.

    With `null`, it is the only one that the server lists.
    """

    context_length: PositiveInt | None = None
    """The context length of a chat server, in tokens.

    If the server reports one too, the smaller applies. With neither, it is 8192. See
    docs/servers.md#context-length.
    """

    thinking_tokens: PositiveInt = 4096
    """How many tokens a reasoning model may spend on thinking before each reply."""

    @model_validator(mode="before")
    @classmethod
    def _settle_extra_args(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return with_arguments_settled(given, defaults)

    @property
    def method(self) -> str:
        """It is "draft", "ngram", "none", or "own" for the user's `speculative_config`."""
        if self.speculative_config:
            return "own"
        return "none" if self.speculative_tokens == 0 else self.speculation
