"""A run's result (`ending.py`), its trace as lines (`text.py`), and its replay (`replay.py`)."""
