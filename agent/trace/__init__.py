"""Record each push and pop (`journal.py`), show it (`text.py`), and play it again (`replay.py`)."""
