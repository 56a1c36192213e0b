"""Answers as JSON in the caller's schema, whose values are checked like any answer.

The loop ends in prose as ever. `filling.py` has the model put that into the schema, `sentences.py`
words each value as a claim, and `shaping.py` makes the result.
"""

from agent.shaping.shaping import require_schema, shaped, wanted_fields

__all__ = ["require_schema", "shaped", "wanted_fields"]
