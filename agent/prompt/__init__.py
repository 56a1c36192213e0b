"""What the model reads, and how its replies are read. Start at `prompt.py`."""

from agent.prompt.opening import Brief, Exchange
from agent.prompt.prompt import MAX_PASSAGE_TOKENS, Prompt

__all__ = ["MAX_PASSAGE_TOKENS", "Brief", "Exchange", "Prompt"]
