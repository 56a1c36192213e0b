"""Word documents (DOCX). Start at `reading.py`."""
