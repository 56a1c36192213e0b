"""Distil a small draft model that predicts a target, for speculative sampling.

Start at `stage.py`. The target writes `continuations.py` of the agent's prompts, `trees.py` packs
them, and `worker.py` trains the draft on them. `holding_out.py` sets questions aside, `replies.py`
runs a draft on those, and `acceptance.py` works out what it has gained.
"""
