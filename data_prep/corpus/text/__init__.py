"""Write each document out as training text, and clean it. Start at `documents.py`."""
