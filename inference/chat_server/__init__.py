"""The engine for any OpenAI-compatible chat server. Start at `engine.py`."""
