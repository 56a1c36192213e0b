"""What the model reads, and how its replies are read. Start at `prompt.py`."""
