"""Cut documents into pieces (`splits.py`), and fit those into sequences (`packer.py`)."""
