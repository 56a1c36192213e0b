"""From the settings to the parts of a run. No other file of the agent reads a switch."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agent.aids.conclude_last import ConcludeLast
from agent.aids.discards import RefuseDiscards, RememberDiscards
from agent.aids.doubt import StopInDoubt
from agent.aids.echoes import OPENINGS, RewriteEchoes
from agent.aids.follow_up import CompleteFollowUp
from agent.aids.gate import EvidenceGate
from agent.aids.leads import FollowLead, JoinLead
from agent.aids.pruning import PruneActions
from agent.aids.read_on import ReadOn
from agent.aids.results import KeepResults
from agent.aids.search_first import SearchFirst
from agent.aids.verdicts import FollowVerdict
from agent.asking import Asking
from agent.calibration.threshold import Threshold, read_threshold
from agent.calibration.wrappers import CalibratedMonitor, StopBeyondCalibration
from agent.checking.verifier import Verifier
from agent.monitors import MONITORS, Monitor
from agent.monitors.monitor import Review
from agent.monitors.relevance import Judge
from agent.own_parts import OwnMonitor, OwnPolicy
from agent.policy import ModelPolicy, Policy
from agent.profiles import profile_of
from agent.prompt import Brief, Prompt
from agent.result import Action, Form
from agent.run import Run
from agent.searching import Retriever, ToolRetriever
from agent.stack import Stack
from agent.tools import FunctionTool
from agent.trace.replay import Aids
from configs.schema import AgentSettings
from inference.chat import chat_model_of
from inference.engine import Engine
from knowledge.filters import LIVE, Filter
from knowledge.models.reranking import Reranker, reranker_of
from knowledge.tool import BlockingTool, Tool
from tcrag_core.errors import TcragError
from tcrag_core.text.given import user_path

_ABOUT_THE_PATIENT = re.compile(r"patient|allerg|chart|\bbed\b|患者|病人|过敏|病历", re.IGNORECASE)


@dataclass(frozen=True)
class Parts:
    """What the loop works with. Some of them keep state, so each question gets its own."""

    policy: Policy
    monitor: Monitor
    retriever: Retriever


def aids_of(settings: AgentSettings) -> Aids:
    return Aids(are_on=not settings.paper, searches_first=settings.searches_first)


def assemble(
    settings: AgentSettings,
    *,
    form: Form,
    tools: Sequence[Tool],
    monitor: Monitor,
    threshold: Threshold | None = None,
    own_policy: Policy | None = None,
    only: Filter = LIVE,
) -> Parts:
    policy: Policy = OwnPolicy(own_policy) if own_policy else ModelPolicy()
    retriever: Retriever = ToolRetriever(tools, only)
    if not settings.paper:
        repeats: Counter[str | None] = Counter()
        searches = _search_tools(tools)
        policy = KeepResults(policy, _patient_searches(tools) - searches)
        policy = _aided_policy(policy, settings, form, repeats, searches)
        policy = CompleteFollowUp(
            policy,
            trusts_the_model=not settings.aids_a_small_model,
            first_step_waits=settings.searches_first or own_policy is not None,
        )
        retriever = _aided_retriever(retriever, settings, repeats, searches)
    if threshold:
        monitor = CalibratedMonitor(monitor, threshold)
        policy = StopBeyondCalibration(policy, monitor)
    return Parts(policy, monitor, retriever)


def _search_tools(tools: Sequence[Tool]) -> set[str]:
    """The tools that the aids may screen, and search again. The others may tell of the patient.

    Beside a knowledge base, a user's own tool is a search only if it has a reranker.
    """
    ours = [tool for tool in tools if isinstance(tool, BlockingTool) or reranker_of([tool])]
    if ours:
        return {tool.name for tool in ours}
    return {tool.name for tool in tools} - _patient_searches(tools)


def _patient_searches(tools: Sequence[Tool]) -> set[str]:
    names = set()
    for tool in tools:
        if _ABOUT_THE_PATIENT.search(f"{tool.name} {tool.description}"):
            names.add(tool.name)
    return names


def _aided_policy(
    policy: Policy,
    settings: AgentSettings,
    form: Form,
    repeats: Counter[str | None],
    searches: set[str],
) -> Policy:
    """The wrappers are added from the inside out, so the last one sees each step first."""
    policy = PruneActions(policy, insists_on_evidence=settings.aids_a_small_model)
    policy = ConcludeLast(policy)
    if settings.searches_first:
        policy = SearchFirst(policy, searches)
    if _rewrites_echoes(settings, form):
        policy = RewriteEchoes(policy)
    if settings.follows_leads:
        policy = FollowLead(policy, searches)
    policy = StopInDoubt(policy)
    policy = FollowVerdict(policy, searches)
    return RememberDiscards(policy, repeats)


def _aided_retriever(
    retriever: Retriever, settings: AgentSettings, repeats: Counter[str | None], searches: set[str]
) -> Retriever:
    unscreened = ReadOn(retriever)
    retriever = unscreened
    if settings.uses_gate:
        retriever = EvidenceGate(retriever, searches)
    retriever = RefuseDiscards(retriever, repeats)
    if settings.follows_leads:
        retriever = JoinLead(retriever, unscreened)
    return retriever


def _rewrites_echoes(settings: AgentSettings, form: Form) -> bool:
    can_backtrack = settings.uses_gate and settings.backtrack
    return form == "phrase" and can_backtrack and settings.aids_a_small_model


async def with_profile(
    settings: AgentSettings, engine: Engine, threshold: Threshold | None
) -> AgentSettings:
    """The profile is the user's, or else the threshold's, or else follows the served model."""
    if settings.profile or settings.paper:
        return settings
    profile = threshold.settings["profile"] if threshold else await profile_of(engine)
    return settings.model_copy(update={"profile": profile})


def start_run(
    asking: Asking,
    *,
    engine: Engine,
    tools: Sequence[Tool],
    functions: Sequence[FunctionTool],
    settings: AgentSettings,
    reranker: Reranker | None,
    verifier: Verifier,
    monitor: Monitor,
    sigma: float,
    fields: Sequence[str],
) -> Run:
    """`fields` name what a JSON answer will need. `max_tokens` then bounds that JSON instead."""
    model = chat_model_of(engine)
    answer_tokens = answer_limit(asking.max_tokens, settings) if asking.schema is None else None
    brief = Brief(
        tools={tool.name: tool.description for tool in tools},
        functions={function.name: _described(function) for function in functions},
        actions=allowed_actions(settings),
        question=asking.text,
        history=asking.exchanges,
        form=asking.form,
        given=asking.given_passages(settings.instructions),
        language=asking.answer_language,
        answer_tokens=answer_tokens,
        fields=fields,
    )
    prompt = Prompt(
        brief,
        encoder=model.encoder,
        context_length=engine.context_length,
        max_action_tokens=settings.max_action_tokens,
    )
    top_k = monitor.top_k
    if _rewrites_echoes(settings, asking.form):
        top_k = max(top_k, OPENINGS)
    review = Review(
        verifier,
        asking.text,
        language=prompt.language,
        history_text="\n".join(asked for asked, _ in asking.exchanges),
        searches=brief.tools,
    )
    return Run(
        question=asking.text,
        settings=settings,
        prompt=prompt,
        stack=Stack(prompt.question, sigma, prompt.given),
        model=model,
        judge=Judge(reranker, prompt.question),
        review=review,
        top_k=top_k,
        history=asking.exchanges,
        answer_tokens=answer_tokens,
    )


def answer_limit(max_tokens: int | None, settings: AgentSettings) -> int | None:
    """The caller's limit on a conclusion, or None if that on every action is as strict."""
    if max_tokens and max_tokens >= settings.max_action_tokens:
        return None
    return max_tokens


def _described(function: FunctionTool) -> str:
    return f"{function.description} {function.signature()}".strip()


def allowed_actions(settings: AgentSettings) -> set[Action]:
    actions = set(Action)
    if not settings.backtrack:
        actions.remove(Action.BACKTRACK)
    if not settings.summary:
        actions.remove(Action.SUMMARY)
    return actions


def open_threshold(settings: AgentSettings, *, has_own_parts: bool) -> Threshold | None:
    if settings.threshold is None:
        return None
    if has_own_parts:
        raise TcragError(
            f"{settings.threshold} was calibrated without your own policy or monitor, so its error "
            "rate would not hold. Leave out agent.threshold, and set agent.sigma."
        )
    threshold = read_threshold(user_path(settings.threshold))
    chosen = settings.monitor
    if not chosen and settings.paper and threshold.monitor == "grounded":
        chosen = "cppl"
    if chosen and chosen != threshold.monitor:
        raise TcragError(
            f"{settings.threshold} is for the monitor {threshold.monitor}, not {chosen}. "
            "Leave out agent.monitor and agent.paper, or calibrate again."
        )
    return threshold


def choose_monitor(
    settings: AgentSettings, threshold: Threshold | None, *, own: Monitor | None
) -> Monitor:
    if own and settings.monitor:
        raise TcragError(f"Give your own monitor or agent.monitor={settings.monitor}, not both.")
    if own:
        return OwnMonitor(own)
    name = threshold.monitor if threshold else settings.monitor_name
    if name not in MONITORS:
        raise TcragError(f"No file in agent/monitors has the monitor {name} in its MONITORS.")
    return MONITORS[name]


def require_reranker(settings: AgentSettings, reranker: Reranker | None) -> None:
    """The gate is off where nothing can judge, unless the user has asked for it."""
    can_judge = reranker is not None and reranker.can_judge("")
    if settings.gate and not can_judge:
        raise TcragError("agent.gate needs a reranker or an embedder, and no tool has one.")
