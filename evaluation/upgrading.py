"""Go on with an evaluation that was begun before `verified` and the profiles existed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evaluation.job import Job
from tcrag_core.output.progress import say


def predates_profiles(inputs: Mapping[str, Any]) -> bool:
    return "profile" not in inputs["agent"]


def with_earlier_reranker(job: Job) -> Job:
    if not job.recipe.knowledge.chinese_reranker:
        return job
    say(f"{job.out} goes on without knowledge.chinese_reranker, as it began")
    knowledge = job.recipe.knowledge.model_copy(update={"chinese_reranker": None})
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
