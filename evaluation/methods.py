"""Every method that can be evaluated, behind one function."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agent import Agent, Result
from configs.schema import AgentSettings
from evaluation.baselines import BASELINES
from evaluation.baselines.attempt import Attempt
from evaluation.baselines.self_rag import has_reflection_tokens
from evaluation.datasets.questions import Question
from inference.engine import Attending, Engine
from knowledge.models.reranking import Reranker, reranker_of
from knowledge.tool import Tool
from tcrag_core.errors import TcragError

_ADDITIONS = {"gate": None, "search_first": None, "follow_leads": None, "threshold": None}
AGENTS: dict[str, dict[str, Any]] = {  # what each changes in the recipe's settings
    "tcrag": {},
    "tcrag-paper": {"paper": True, **_ADDITIONS},
    # The ablations of section 6.3.
    "tcrag-no-backtrack": {"backtrack": False, "threshold": None},
    "tcrag-no-summary": {"summary": False, "threshold": None},
    "tcrag-no-monitor": {"monitor": "none", "sigma": None, "threshold": None},
}
METHODS = (*BASELINES, *AGENTS)
NEED_NO_TOOL = ("base", "cot")
COSTS = ("interactions", "retrievals", "seconds", "tokens")


@dataclass(frozen=True)
class Outcome:
    answer: str
    cost: dict[str, float]
    result: Result | None = None  # the agent's
    log: list[str] = field(default_factory=list)  # a baseline's
    failed_searches: int = 0


def obstacle(method: str, engine: Engine, tools: Sequence[Tool]) -> str:
    """Why the method cannot run with these; empty if it can."""
    if method == "dragin" and not isinstance(engine, Attending):
        return "dragin needs attention weights, so it runs only in process (--model)"
    if not tools and method in BASELINES and method not in NEED_NO_TOOL:
        return f"{method} needs something to search: the questions carry no passages, so give --kb"
    return ""


def remark(method: str, engine: Engine, tools: Sequence[Tool]) -> str:
    if method == "self-rag":
        return "reflection tokens" if has_reflection_tokens(engine.tokenizer) else "prompted"
    if method == "hykge" and not any(tool.name == "graph" for tool in tools):
        return "no graph"
    return "no tools" if method in AGENTS and not tools else ""


def agent_settings(method: str, settings: AgentSettings) -> AgentSettings:
    changes = AGENTS[method]
    if changes.get("paper") and settings.monitor_name not in ("cppl", "uct"):
        changes = changes | {"monitor": None, "sigma": None}
    return AgentSettings(**settings.model_dump() | changes)


async def answer(
    method: str, engine: Engine, tools: Sequence[Tool], settings: AgentSettings, question: Question
) -> Outcome:
    """All get the same engine, tools, reranker, examples and limits."""
    too_slow = f"no answer in {settings.max_seconds:g} s (agent.max_seconds)"
    if method in AGENTS:
        agent = Agent(engine, tools, agent_settings(method, settings))
        result = await agent.ask_async(question.text, form=question.form)
        if result.error or result.limit == "seconds":
            raise TcragError(result.error or too_slow)
        used = result.usage
        spent = (used.generations, used.retrievals, used.seconds, used.generated_tokens)
        failed = sum(bool(e.kind == "push" and e.tool and e.note) for e in result.trace)
        return Outcome(result.answer, dict(zip(COSTS, spent, strict=True)), result, [], failed)
    reranker, started = reranker_of(tools) or Reranker(), time.monotonic()
    attempt = Attempt(engine, tools, reranker, settings, question.text, question.form)
    try:
        async with asyncio.timeout(settings.max_seconds):
            text = await BASELINES[method](attempt)
    except TimeoutError:
        raise TcragError(too_slow) from None
    cost = {name: float(attempt.spent[name]) for name in COSTS}
    cost["seconds"] = time.monotonic() - started
    return Outcome(text, cost, None, attempt.log, attempt.spent["failed_searches"])
