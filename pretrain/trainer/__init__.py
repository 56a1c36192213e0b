"""Train a model under DeepSpeed, for pretraining and distillation alike.

Start at `loop.py`, then `learner.py`, which makes one step. `launching/` starts the processes,
`network/` is the model as it is trained, and `saving/` writes checkpoints and exports.
"""
