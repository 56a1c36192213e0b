"""Go on with an evaluation that was begun before `verified` and the profiles existed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evaluation.job import Job
from tcrag_core.output.progress import say

_LAPTOP_RERANKER_THEN = "cross-encoder/ms-marco-MiniLM-L6-v2"
_LAPTOP_RERANKER_NOW = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


def predates_profiles(inputs: Mapping[str, Any]) -> bool:
    return "profile" not in inputs["agent"]


def with_earlier_reranker(job: Job, inputs: Mapping[str, Any]) -> Job:
    earlier = inputs["knowledge"]
    was_the_default = earlier["reranker"] == _LAPTOP_RERANKER_THEN
    if not was_the_default or job.recipe.knowledge.reranker != _LAPTOP_RERANKER_NOW:
        return job
    say(f"{job.out} goes on with its reranker, {_LAPTOP_RERANKER_THEN}")
    kept = {name: earlier[name] for name in ("reranker", "reranker_english_only")}
    knowledge = job.recipe.knowledge.model_copy(update=kept)
    return replace(job, recipe=job.recipe.model_copy(update={"knowledge": knowledge}))


def with_earlier_agent(job: Job) -> Job:
    """Its answers all have to come from one agent, so the defaults of that time hold."""
    settings = job.recipe.agent
    changes = {"profile": "small"}
    if settings.monitor_name == "verified" and not settings.threshold:
        changes["monitor"] = "grounded"
        say(f"{job.out} goes on with the grounded monitor. For verified, choose a new --out.")
    agent = settings.model_copy(update=changes)
    return replace(job, recipe=job.recipe.model_copy(update={"agent": agent}))
