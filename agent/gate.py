"""A released name of `agent.aids.gate`."""

from agent.aids.gate import screen
from agent.monitors.relevance import NO_EVIDENCE, Judge
from knowledge.models.scale import MS_MARCO

THRESHOLD = MS_MARCO.threshold

__all__ = ["NO_EVIDENCE", "THRESHOLD", "Judge", "screen"]
