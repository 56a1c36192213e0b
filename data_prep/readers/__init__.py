"""From files to documents.

Start at `reading.py`. It finds the files (`files.py`), parses each with one of `formats/`, and
writes each record out as text (`shapes.py`).
"""
