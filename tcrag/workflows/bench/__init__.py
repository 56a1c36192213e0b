"""`tcrag bench` times the ways to serve a model, and `tcrag serve` follows. Start at `run.py`."""
