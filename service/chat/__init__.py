"""OpenAI's chat completions, with the agent as the model.

This file imports nothing: distillation reads `request.py` and `conversation.py` without FastAPI.
"""
