"""Find duplicates and benchmark questions. `verdicts.py` decides which documents stay."""
