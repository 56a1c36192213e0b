"""Checkpoints, and the model folders that are made from them. Start at `checkpoints.py`."""
