"""Run a language model, in this process or behind vLLM.

Start at `engine.py`, the protocol that `local/` and `vllm/` both implement. `chat.py` turns a
conversation into an engine's token ids, and `speculation/` is about serving with a draft.
"""
