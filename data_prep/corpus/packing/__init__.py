"""Choose the pieces to train on (`splits.py`), and fit them into sequences (`packer.py`)."""
