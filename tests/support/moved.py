"""Inner names that the records of a release need. Their modules may move, and only this follows."""

from agent.api import requests_of
from knowledge.models.reranking import Reranker

__all__ = ["Reranker", "requests_of"]
