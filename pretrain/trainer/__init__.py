"""Train a model under DeepSpeed, for pretraining and distillation alike.

Start at `loop.py`, then `learner.py`, which makes one step. `launching/` starts the processes,
`network/` is the model as it is trained, and `saving/` writes checkpoints and exports.

torchrun starts one process for each GPU. Neither attention nor loss crosses a document boundary,
and the loss is divided by the true count of tokens over all ranks and accumulation steps. The
optimizer is torch's fused AdamW, with betas of 0.9 and 0.95 and gradients clipped at 1. Its rate
warms up linearly, and follows a cosine down to a tenth. ZeRO-3 gathers one decoder layer at a time.

On GPUs, training takes:

- bf16 with fp32 master weights, and communication that overlaps with the computing.
- torch's variable-length flash attention, so that nothing is compiled at install.
- Liger's Triton kernels for RMSNorm, RoPE, SwiGLU and the fused cross-entropy (the `gpu` extra).

On a CPU it takes fp32 and the layers of transformers. Each document attends on its own, and the
loss is taken in chunks, so that the whole logits never exist.

The host launches kernels while the GPU works, so the slower of the two sets the pace. `tcrag plan`
estimates both.
"""
