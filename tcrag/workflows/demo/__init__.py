"""The demo: every stage in turn, through the same code as the full-size run."""
