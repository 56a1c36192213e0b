"""Index documents (`indexing.py`), and search them by their words and meaning (`search.py`)."""
