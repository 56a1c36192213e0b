"""Writes that are whole or absent (`atomic.py`), and what a folder is (`manifest.py`)."""
