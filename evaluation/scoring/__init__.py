"""Decide how right an answer is. Start at `scores.py`."""
