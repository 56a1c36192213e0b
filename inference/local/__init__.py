"""The engine that runs a model in this process. Start at `engine.py`."""
