"""The replay that `tcrag pretrain` mixes in: the base model's own chats, and verified answers.

`stage.py` has the steps in their order. `pretrain/rows.py` mixes the packed chats into a run.
"""
