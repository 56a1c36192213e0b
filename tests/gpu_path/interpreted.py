"""With TRITON_INTERPRET=1: print how far the GPU's path is from the plain one, on narrow models.

The interpreter has no bf16 arithmetic, so this runs in fp32.
"""

import json
from dataclasses import dataclass
from itertools import product
from unittest import mock

import numpy as np
import torch
import triton.language as tl
from liger_kernel.ops import rms_norm
from transformers import AutoModelForCausalLM
from triton.runtime import interpreter

from pretrain.planning.shapes import config_of
from pretrain.trainer.batches import collate
from pretrain.trainer.network import attention
from pretrain.trainer.network import losses as chunked
from pretrain.trainer.network.model import build_network, losses
from tests.gpu_path import varlen
from tests.gpu_path.rehearsal import RUNS, shipped

# No width is a power of two, so the kernels' masks matter. The vocabulary and the ratio of the
# heads are the real ones, so the loss's kernel takes a row in several blocks.
SIZES = {
    "lora": {"hidden_size": 60, "num_attention_heads": 5, "num_key_value_heads": 1},
    "full": {"hidden_size": 60, "num_attention_heads": 5, "num_key_value_heads": 1},
    "draft": {"hidden_size": 72, "num_attention_heads": 6, "num_key_value_heads": 1},
}
PIECES = {
    "packed": {"lengths": [6, 1, 7]},
    "tree": {"lengths": [5, 4, 5], "parents": [-1, 0, 0], "trained": [False, True, True]},
    "filler": None,
}
TOP_K = 3


@dataclass(frozen=True)
class Step:
    losses: torch.Tensor
    held_out_losses: torch.Tensor
    gradients: dict


def batch_of(kind):
    if PIECES[kind] is None:
        return collate([])
    random = np.random.default_rng(0)
    row = {"input_ids": random.integers(0, 150_000, 14).tolist(), **PIECES[kind]}
    known = TOP_K * len(collate([row]).labels)
    row["top_ids"] = random.integers(0, 150_000, known).tolist()
    row["top_logprobs"] = np.log(random.uniform(0.1, 0.3, known)).tolist()
    return collate([row])


def narrow_network(run, *, fused):
    name, settings, objective = shipped(run)
    config = config_of(name, num_hidden_layers=2, intermediate_size=88, **SIZES[run])
    torch.manual_seed(0)
    network = build_network(AutoModelForCausalLM.from_config(config), settings, fused=fused)
    # Norms start at one, and biases and LoRA's B at zero, which would hide a wrong gradient.
    torch.manual_seed(1)
    with torch.no_grad():
        for _, weight in sorted(
            [*network.named_parameters(), *network.model.layers.named_buffers()]
        ):
            weight += 0.1 * torch.randn_like(weight)
    return network, network.fastest(objective)


def step(network, objective, batch):
    network.zero_grad()
    total, each = losses(network.train(), batch, objective)
    (0.3 * total).backward()  # as in training, the gradient that comes in is not one
    with torch.no_grad():
        _, held_out = losses(network.eval(), batch, objective)
    named = network.named_parameters()
    gradients = {name: weight.grad for name, weight in named if weight.requires_grad}
    return Step(each, held_out, gradients)


def distance(found, expected):
    """Relative to the expected tensor's size. If that is zero, so must the found tensor be."""
    assert found.shape == expected.shape
    assert found.isfinite().all()
    return float((found - expected).norm() / expected.norm().clamp(min=1e-20))


def distances(found, expected):
    assert found.gradients.keys() == expected.gradients.keys()
    names = expected.gradients
    return {
        "losses": distance(found.losses, expected.losses),
        "held_out_losses": distance(found.held_out_losses, expected.losses),
        "gradients": max(distance(found.gradients[n], expected.gradients[n]) for n in names),
    }


def mend_interpreter():
    """It has no libdevice, and leaves a float argument a Python number, which has no `to`."""
    convert = interpreter._implicit_cvt

    def convert_floats_too(argument):
        if not isinstance(argument, float):
            return convert(argument)
        handle = interpreter.TensorHandle(np.array([argument], dtype=np.float32), tl.float32)
        return tl.tensor(handle, tl.float32)

    def rsqrt(value):
        return tl.math.rsqrt(value)  # the interpreter swaps this in at each launch

    interpreter._implicit_cvt = convert_floats_too
    rms_norm.rsqrt = rsqrt


def watch_launches():
    kernel = interpreter.InterpretedFunction
    return mock.patch.object(kernel, "run", autospec=True, side_effect=kernel.run)


def main():
    mend_interpreter()
    chunked.LOGIT_ROWS = 4  # several chunks, of which the last is short

    # The plain path goes first, while transformers is still unpatched.
    plain = {}
    for run in RUNS:
        network, objective = narrow_network(run, fused=False)
        for kind in PIECES:
            plain[run, kind] = step(network, objective, batch_of(kind))

    attention.has_flash_attention = lambda device, dtype: True
    attention.varlen_attn = varlen.torch_2_13
    networks = {run: narrow_network(run, fused=True) for run in RUNS}
    report = {}
    for run, kind in product(RUNS, PIECES):
        with watch_launches() as launches:
            fused = step(*networks[run], batch_of(kind))
        kernels = sorted({call.args[0].fn.__name__ for call in launches.call_args_list})
        report[f"{run} {kind}"] = {"kernels": kernels, **distances(fused, plain[run, kind])}
    print(json.dumps(report))


if __name__ == "__main__":
    main()
