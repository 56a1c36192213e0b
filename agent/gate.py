"""A released name of `agent.aids.gate`."""

from agent.aids.gate import THRESHOLD, screen
from agent.monitors.relevance import NO_EVIDENCE, Judge

__all__ = ["NO_EVIDENCE", "THRESHOLD", "Judge", "screen"]
