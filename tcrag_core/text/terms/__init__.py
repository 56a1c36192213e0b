"""The words by which a text names drugs, diseases and people."""
