"""What the model reads, and how its replies are read. Start at `prompt.py`."""

from agent.prompt.prompt import MAX_PASSAGE_TOKENS, Exchange, Prompt

__all__ = ["MAX_PASSAGE_TOKENS", "Exchange", "Prompt"]
