"""The memory, disk and time of a run, worked out before it starts. Start at `plan.py`."""
