"""Every method that can be evaluated, behind one function."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agent import Agent, Result
from agent.calibration.threshold import read_threshold
from agent.monitors import monitor_obstacle
from configs.schema import AgentSettings
from evaluation.baselines import BASELINES
from evaluation.baselines.toolkit import Attempt
from evaluation.datasets.questions import Question
from inference.engine import Attending, Engine, abilities_of
from knowledge.models.reranking import Reranker, reranker_of
from knowledge.tool import Tool
from tcrag_core.errors import TcragError
from tcrag_core.text.given import user_path

# The variants of the agent, and what each changes in the recipe's settings.
AGENTS: dict[str, dict[str, Any]] = {
    "tcrag": {},
    "tcrag-paper": {
        "paper": True,
        "gate": None,
        "search_first": None,
        "follow_leads": None,
        "threshold": None,
    },
    # The ablations of section 6.3.
    "tcrag-no-backtrack": {"backtrack": False, "threshold": None},
    "tcrag-no-summary": {"summary": False, "threshold": None},
    "tcrag-no-monitor": {"monitor": "none", "sigma": None, "threshold": None},
}
METHODS = (*BASELINES, *AGENTS)
ALL = "all"  # stands for every method that can run
NEED_NO_TOOL = tuple(name for name, baseline in BASELINES.items() if not baseline.needs_tools)
COSTS = ("interactions", "retrievals", "seconds", "tokens")
_PAPERS_MONITORS = ("cppl", "uct")


@dataclass(frozen=True)
class Outcome:
    answer: str
    cost: dict[str, float]  # under the names in `COSTS`
    result: Result | None = None  # only the agent has one
    log: list[str] = field(default_factory=list)  # only a baseline has one
    failed_searches: int = 0


def method_names(given: Sequence[str]) -> list[str]:
    """Check the names that a user gave. They may be in any case, and joined by commas."""
    names = []
    for word in given:
        names += word.casefold().split(",")
    known = (*METHODS, ALL)
    for name in names:
        if name not in known:
            raise TcragError(f"There is no method {name!r}. Choose among {', '.join(known)}.")
    return names


def obstacle(method: str, engine: Engine, tools: Sequence[Tool], settings: AgentSettings) -> str:
    """Why the method cannot run with this engine and these tools. It is empty if it can."""
    if method in AGENTS:
        monitor = _monitor_name(agent_settings(method, settings))
        reason = monitor_obstacle(monitor, engine).removesuffix(".")
        return f"{method} cannot run here. {reason}" if reason else ""
    baseline = BASELINES[method]
    abilities = abilities_of(engine)
    if baseline.needs_continuing and not abilities.continues:
        return f"{method} has the model go on from mid-line, which a chat server cannot do"
    if baseline.needs_alternatives and not abilities.alternatives:
        return f"{method} needs the log-probabilities of likely tokens, and this server gives none"
    if baseline.needs_attention and not isinstance(engine, Attending):
        return f"{method} needs attention weights, so it runs only in process (--model)"
    if baseline.needs_tools and not tools:
        return f"{method} needs something to search: the questions carry no passages, so give --kb"
    return ""


def _monitor_name(settings: AgentSettings) -> str:
    if settings.threshold:
        return read_threshold(user_path(settings.threshold)).monitor
    return settings.monitor_name


def remark(method: str, engine: Engine, tools: Sequence[Tool]) -> str:
    """A few words on how the method ran, which the report shows after its name."""
    if method in AGENTS:
        return "" if tools else "no tools"
    baseline = BASELINES[method]
    return baseline.remark(engine, tools) if baseline.remark else ""


def agent_settings(method: str, settings: AgentSettings) -> AgentSettings:
    """The settings with which one of `AGENTS` runs."""
    changes = AGENTS[method]
    if changes.get("paper") and settings.monitor_name not in _PAPERS_MONITORS:
        changes = changes | {"monitor": None, "sigma": None}
    return AgentSettings(**(settings.model_dump() | changes))


async def answer(
    method: str, engine: Engine, tools: Sequence[Tool], settings: AgentSettings, question: Question
) -> Outcome:
    """Every method gets the same engine, tools, reranker, examples and limits."""
    if method in AGENTS:
        return await _agent_answer(method, engine, tools, settings, question)
    return await _baseline_answer(method, engine, tools, settings, question)


async def _agent_answer(
    method: str, engine: Engine, tools: Sequence[Tool], settings: AgentSettings, question: Question
) -> Outcome:
    agent = Agent(engine, tools, agent_settings(method, settings))
    result = await agent.ask_async(question.text, form=question.form)
    if result.error:
        raise TcragError(result.error)
    if result.limit == "seconds":
        raise _too_slow(settings)
    cost = {
        "interactions": result.usage.generations,
        "retrievals": result.usage.retrievals,
        "seconds": result.usage.seconds,
        "tokens": result.usage.generated_tokens,
    }
    searches = [event for event in result.trace if event.kind == "push" and event.tool]
    failed_searches = [event for event in searches if event.note]
    return Outcome(result.answer, cost, result=result, failed_searches=len(failed_searches))


async def _baseline_answer(
    method: str, engine: Engine, tools: Sequence[Tool], settings: AgentSettings, question: Question
) -> Outcome:
    reranker = reranker_of(tools) or Reranker()
    started = time.monotonic()
    attempt = Attempt(
        engine=engine,
        tools=tools,
        reranker=reranker,
        settings=settings,
        question=question.text,
        form=question.form,
    )
    try:
        async with asyncio.timeout(settings.max_seconds):
            text = await BASELINES[method].solve(attempt)
    except TimeoutError:
        raise _too_slow(settings) from None
    spent = attempt.spent
    cost = {
        "interactions": float(spent.interactions),
        "retrievals": float(spent.retrievals),
        "seconds": time.monotonic() - started,
        "tokens": float(spent.tokens),
    }
    return Outcome(text, cost, log=attempt.log, failed_searches=spent.failed_searches)


def _too_slow(settings: AgentSettings) -> TcragError:
    return TcragError(f"no answer in {settings.max_seconds:g} s (agent.max_seconds)")
