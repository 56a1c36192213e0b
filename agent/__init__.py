"""The TC-RAG agent: a memory stack with push and pop, halted by a state value."""

from agent.api import Agent
from agent.result import Citation, Event, Result

__all__ = ["Agent", "Citation", "Event", "Result"]
