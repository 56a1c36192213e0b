"""Apply what `tcrag calibrate` found: its file (`threshold.py`), and its effect (`wrappers.py`)."""
