"""Inner names that the records of a release need. Their modules may move, and only this follows."""

from agent.api import requests_of
from knowledge.models.reranking import Reranker
from knowledge.models.scale import MS_MARCO

__all__ = ["requests_of", "reranker_on_the_released_scale"]


def reranker_on_the_released_scale(cross_encoder):
    return Reranker(cross_encoder, scale=MS_MARCO)
