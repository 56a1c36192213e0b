"""What a knowledge base keeps on disk, whatever the collection. Start at `catalog.py`."""
