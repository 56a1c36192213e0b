"""The one table reader. A format gives it a grid, and it gives rows that each stand alone.

Start at `reading.py`.
"""
