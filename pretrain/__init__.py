"""Continued pretraining, from a packed corpus to an exported model.

Start at `stage.py`, which plans the run (`planning/`), starts `worker.py` on each GPU, applies the
export gate and exports. `trainer/` does the training, and distillation uses it too.
"""
