"""The stock contestant's tensors at their peak, counted at the real shapes on fake tensors."""

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from transformers import AutoModelForCausalLM

from benchmarks.gpu import stock
from tests.support.live_bytes import LiveBytes


def stock_peak(job):
    """Of a pass after the first, which finds the gradients and Adam's moments there.

    The CPU's autocast stands in for CUDA's: they treat this model's operations alike.
    """
    batch = max(stock.micro_batches(job), key=lambda each: each["input_ids"].numel())
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(job.config, dtype=torch.bfloat16)
        stock.adapt(model, job)
    with FakeTensorMode(allow_non_fake_inputs=True), LiveBytes() as live:
        _move_to_fake_cpu(model)
        moments = []
        for weight in model.parameters():
            if weight.requires_grad:
                weight.grad = torch.empty_like(weight)
                moments += [torch.empty_like(weight), torch.empty_like(weight)]
        _loss(model.train(), job, batch).backward()
    return live.peak


def _move_to_fake_cpu(model):
    """Autocast passes over meta tensors. A tied weight stays one tensor."""
    moved = {}
    for module in model.modules():
        for name, weight in list(module.named_parameters(recurse=False)):
            if weight not in moved:
                empty = torch.empty(weight.shape, dtype=weight.dtype)
                moved[weight] = torch.nn.Parameter(empty, weight.requires_grad)
            setattr(module, name, moved[weight])
        for name, buffer in list(module.named_buffers(recurse=False)):
            setattr(module, name, torch.empty(buffer.shape, dtype=buffer.dtype))


def _loss(model, job, batch):
    """transformers chooses a mask by reading the positions, which fake tensors do not hold."""
    length = batch["input_ids"].shape[1]
    if not job.distils:
        mask = torch.empty(1, 1, length, length, dtype=torch.bool)
        return _forward(model, batch, mask).loss
    teacher = stock.take_teacher(batch)
    del batch["labels"]
    return stock.distillation_loss(_forward(model, batch, None).logits, teacher)


def _forward(model, batch, mask):
    """As accelerate wraps it: under autocast, and with its outputs cast to fp32."""
    with torch.autocast("cpu", torch.bfloat16):
        outputs = model(**batch, attention_mask={"full_attention": mask}, use_cache=False)
    outputs.logits = outputs.logits.float()
    return outputs
