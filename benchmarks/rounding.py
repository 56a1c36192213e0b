"""What a merge in bf16 does to an adapter: python -m benchmarks.rounding ADAPTER [SHARE ...]

ADAPTER is an export of a small model, or a finished run's `pretrain` folder. Every model here
computes in fp32, so the rounding of the merged weights is the only difference between them.
"""

import argparse
import tempfile
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from inference.vllm.adapter import Adapter
from pretrain.trainer.saving.adapter import read_adapter
from pretrain.trainer.saving.export import write_model
from tcrag_core.models import model_folder

_TEXT = Path(__file__).parents[1] / "tcrag" / "sample_notes" / "heart.md"
_TOKENS = 256


@torch.no_grad()
def log_probabilities(model: Path, ids: Tensor) -> Tensor:
    """Of the shape [tokens, vocabulary]."""
    loaded = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    logits: Tensor = loaded(ids).logits[0]
    return logits.log_softmax(-1)


def divergence(exact: Tensor, other: Tensor) -> float:
    """The mean KL divergence of a token, in nats."""
    return float((exact.exp() * (exact - other)).sum(-1).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapter", type=Path)
    parser.add_argument("shares", type=float, nargs="*", default=[1, 0.5, 0.1])
    args = parser.parse_args()
    adapter = Adapter.read(args.adapter)
    base = model_folder(adapter.base_name)
    factors = read_adapter(adapter.folder)
    tokenizer = AutoTokenizer.from_pretrained(base)
    ids = tokenizer(_TEXT.read_text(encoding="utf-8"), return_tensors="pt").input_ids[:, :_TOKENS]
    of_base = log_probabilities(base, ids)
    for share in args.shares:
        merged = {}
        for precision in ("fp32", "bf16"):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                write_model(base, factors, folder, precision=precision, card="", share=share)
                merged[precision] = log_probabilities(folder, ids)
        print(
            f"Share {share:g}, on {ids.numel()} tokens: the exact merge is "
            f"{divergence(merged['fp32'], of_base):.1e} nats a token from the base model, and "
            f"{divergence(merged['fp32'], merged['bf16']):.1e} from the merge in bf16.",
            flush=True,
        )


if __name__ == "__main__":
    main()
