"""Read any source, and turn sources into a packed training corpus."""
