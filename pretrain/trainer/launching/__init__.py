"""Start the training processes, and watch over them. Start at `launch.py`."""
