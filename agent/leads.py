"""A released name of `agent.aids.leads`."""

from agent.aids.leads import Lead

__all__ = ["Lead"]
