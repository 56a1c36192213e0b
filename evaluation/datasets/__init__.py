"""Read questions from published benchmarks and from a user's own table. Start at `benchmark.py`."""
