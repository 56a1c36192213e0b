"""How well a model keeps to the agent's protocol, with no constraint on its decoding.

`cases.py` makes the questions, and `trial.py` puts them to a model and judges its replies.
"""
