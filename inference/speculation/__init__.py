"""Serve with a draft, and measure what that gains on the agent's requests. Start at `draft.py`."""
