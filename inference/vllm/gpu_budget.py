"""How a GPU's memory is divided: vLLM's share, room to score prompts, and the models beside it.

vLLM fills its share with weights and KV cache. What scoring takes is not in its memory profile, so
that has to fit in the rest of the GPU.
"""

import math
from dataclasses import dataclass

from configs.schema import KnowledgeSettings
from tcrag_core.errors import TcragError

GIB = 1 << 30
VLLM_SHARE = 0.92  # what vLLM claims unless it is told otherwise
# To score a prompt, vLLM's V1 runner holds three [tokens of one step, vocabulary] tensors on every
# GPU: the logits in bf16, their copy in fp32, and the log-softmax of that. V2 takes no more.
_SCORING_BYTES = 2 + 4 + 4
_SCORING_SHARE = 0.075  # the most of a GPU that is kept free for that
_STEP_TOKENS = (8192, 4096, 2048, 1024, 512)  # the first is vLLM's own choice on an H100
_CONTEXT_GIB = 2  # an estimate of the CUDA context and NCCL, which are outside the share too
# An estimate for the largest default, the reranker: 568M parameters in fp32 are 2.1 GiB, and a
# batch and a CUDA context come on top.
_SEARCH_MODEL_GIB = 4


@dataclass(frozen=True)
class GpuBudget:
    gib: float  # of one GPU
    vocabulary: int
    stated_share: float | None = None
    beside_gib: float = 0  # for other models on the same GPU
    stated_step_tokens: int | None = None

    @property
    def share(self) -> float:
        return self.stated_share or self.safe_share

    @property
    def safe_share(self) -> float:
        """The largest share that leaves room to score at full speed, and for the other models."""
        tokens = self.stated_step_tokens or self._tokens_within(_SCORING_SHARE * self.gib)
        reserved = self._scoring_gib(tokens) + self.beside_gib
        return min(self._share_without(reserved), VLLM_SHARE)

    @property
    def step_tokens(self) -> int:
        """A longer prompt is scored in several steps, so this bounds what any prompt takes."""
        if self.stated_step_tokens:
            return self.stated_step_tokens
        unclaimed = (1 - self.share) * self.gib - _CONTEXT_GIB
        return self._tokens_within(min(unclaimed, _SCORING_SHARE * self.gib))

    @property
    def scoring_gib(self) -> float:
        return self._scoring_gib(self.step_tokens)

    def require_room_to_score(self) -> None:
        least = self._scoring_gib(self.stated_step_tokens or _STEP_TOKENS[-1])
        if self.stated_step_tokens and self.share > self._share_without(least):
            raise TcragError(
                f"With --max-num-batched-tokens {self.stated_step_tokens}, scoring a prompt takes "
                f"an estimated {least:.1f} GiB of each GPU, and serve.gpu_memory_share="
                f"{self.share:g} leaves less. Lower one of them, or leave one out."
            )
        if self.share > self._share_without(least):
            left = (1 - self.share) * self.gib
            raise TcragError(
                f"serve.gpu_memory_share={self.share:g} leaves {left:.1f} "
                f"GiB of each GPU, and CUDA and the scoring of a prompt take an estimated "
                f"{_CONTEXT_GIB + least:.1f}. Set it to {self.safe_share:g}, or leave it out."
            )

    def _scoring_gib(self, tokens: int) -> float:
        return _SCORING_BYTES * self.vocabulary * tokens / GIB

    def _tokens_within(self, gib: float) -> int:
        """The largest step that can be scored in `gib`, or else the smallest step."""
        fitting = [tokens for tokens in _STEP_TOKENS if self._scoring_gib(tokens) <= gib]
        return max(fitting, default=_STEP_TOKENS[-1])

    def _share_without(self, gib: float) -> float:
        """The share, in whole percent, that leaves `gib` free beside the CUDA context."""
        percent = math.floor(100 * (self.gib - _CONTEXT_GIB - gib) / self.gib)
        return max(percent, 1) / 100


def search_models_gib(settings: KnowledgeSettings) -> float:
    """An estimate of the GPU memory that an agent's own models take in its process."""
    in_process = [
        settings.embedder and not settings.embedder_url,
        settings.reranker and not settings.reranker_url,
        settings.reranker and settings.chinese_reranker,
        settings.ner_model,
    ]
    return sum(_SEARCH_MODEL_GIB for is_loaded in in_process if is_loaded)
