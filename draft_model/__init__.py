"""Distil a small draft model that predicts a target, for speculative sampling.

Start at `stage.py`. The target writes `continuations.py` of the agent's prompts, `trees.py` packs
them, `worker.py` trains the draft on them, and `acceptance.py` measures what it has gained.
"""
