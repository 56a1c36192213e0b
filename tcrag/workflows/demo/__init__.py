"""The demo: every stage in turn, through the same code as the full-size run."""

from pathlib import Path

SAMPLE_NOTES = Path(__file__).parents[2] / "sample_notes"
