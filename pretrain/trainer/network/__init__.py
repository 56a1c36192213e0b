"""The model as it is trained: packed attention, LoRA and the loss. Start at `model.py`."""
