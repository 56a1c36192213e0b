"""How well a model keeps to the agent's protocol, with no constraint on its decoding.

`cases.py` makes the questions, and `trial.py` puts them to a model and judges its replies.

The cases come from eight kinds of question in each language, with one search tool and the default
instructions. There are up to 256 of them. Decoding is greedy.
"""
