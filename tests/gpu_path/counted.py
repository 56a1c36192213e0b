"""Print the bytes and FLOPs of the real 32B step on the meta device, beside the plan's.

A meta tensor has no values, so this also fails if the host reads a result in the middle of a pass.
"""

import json
import math

import torch
from torch.utils.flop_counter import FlopCounterMode
from triton.runtime.jit import JITFunction

from pretrain.planning.memory import memory_of
from pretrain.planning.shapes import config_of, shape_of
from pretrain.trainer.network.model import losses
from tests.gpu_path.meta_network import LENGTH, document_batch, meta_network
from tests.gpu_path.rehearsal import shipped
from tests.support.live_bytes import LiveBytes

LAYOUTS = {
    "lora": ("lora", []),
    "full": ("full", []),
    "lora, none recomputed": ("lora", ["pretrain.activation_checkpointing=0"]),
    "lora, two rows": (
        "lora",
        ["pretrain.micro_batch_size=2", "pretrain.activation_checkpointing=0.625"],
    ),
}
RANKS = 8


def added_product_flops(_, left, right, **options):
    """torch's counter leaves out `addmm_`. It passes the arguments' shapes."""
    return 2 * math.prod(left) * right[1]


def drop_gradient(weight):
    """ZeRO takes each gradient away as it arrives, and the plan counts it as state."""
    weight.grad = None


def counted(config, settings, objective):
    network = meta_network(config, settings)
    for weight in network.parameters():
        if weight.requires_grad:
            weight.register_post_accumulate_grad_hook(drop_gradient)
    batch = document_batch(settings, LENGTH)
    formulas = {torch.ops.aten.addmm_: added_product_flops}
    counter = FlopCounterMode(display=False, custom_mapping=formulas)
    live = LiveBytes(network.parameters())
    kept = []  # what the layers hold for the backward pass when the loss begins
    network.lm_head.register_forward_pre_hook(lambda *_: kept.append(live.now))
    with counter, live:
        total, _ = losses(network, batch, network.fastest(objective))
        total.backward()

    flops = dict(counter.get_flop_counts()["Global"])
    forward = flops.pop(torch.ops.torch_attn._varlen_attn)
    backward = flops.pop(torch.ops.torch_attn._varlen_attn_backward)
    return {
        "kept": kept[0],
        "peak": live.peak,
        "matrix_flops": sum(flops.values()),
        # Of the backward kernel's five products, one only makes the scores again.
        "attention_flops": forward + 4 / 5 * backward,
    }


def planned(config, settings):
    shape = shape_of(config)
    memory = memory_of(shape, settings, RANKS, LENGTH)
    tokens = settings.micro_batch_size * LENGTH
    pairs = tokens * LENGTH  # torch's counter takes every pair, as if there were no causal mask
    recomputed = settings.activation_checkpointing
    return {
        "activations": memory.activations,
        "working": memory.working,
        "matrix_flops": shape.flops(tokens, 0, settings.rank, recomputed),
        "attention_flops": shape.flops(0, pairs, settings.rank, recomputed),
    }


def main():
    JITFunction.run = lambda *arguments, **options: None  # a kernel allocates nothing itself
    report = {}
    for layout, (run, overrides) in LAYOUTS.items():
        name, settings, objective = shipped(run, overrides)
        config = config_of(name)
        plan = planned(config, settings)
        report[layout] = {"plan": plan, "step": counted(config, settings, objective)}
    print(json.dumps(report))


if __name__ == "__main__":
    main()
