"""The run that a trace is replayed in: the one that the question had, with no model behind it."""

import sys

from agent.assembly import allowed_actions, answer_limit
from agent.monitors.monitor import Review
from agent.monitors.relevance import Judge
from agent.prompt import Brief, Prompt
from agent.rebuilding.recorder import RecordedVerifier, Recorder
from agent.result import Result
from agent.run import Run
from agent.shaping import wanted_fields
from agent.stack import Stack
from agent.trace.untraced import Untraced
from configs.schema import AgentSettings
from inference.chat import chat_model_of
from tcrag_core.text.given import well_formed


class ReplayedRun(Run):
    """A trace goes on to its end, whatever the limits of the model that it is replayed for."""

    def limit_reached(self) -> None:
        return None

    @property
    def tokens_left(self) -> int:
        return sys.maxsize


def replayed_run(
    result: Result, untraced: Untraced, recorder: Recorder, settings: AgentSettings
) -> Run:
    """A follow-up whose earlier exchanges are not known is replayed as its whole question."""
    settings = settings.model_copy(update={"profile": result.profile})
    history = [(well_formed(asked), well_formed(answer)) for asked, answer in untraced.history]
    question = result.question if history else result.whole_question or result.question
    has_schema = untraced.schema is not None
    answer_tokens = None if has_schema else answer_limit(untraced.max_tokens, settings)
    searches = [event for event in result.trace if not event.is_call]
    brief = Brief(
        tools=result.tools or {event.tool: "" for event in searches if event.tool},
        functions=result.functions,
        actions=allowed_actions(settings),
        question=question,
        history=history,
        form=result.form,
        given=result.trace[0].passages if result.trace else (),
        language=result.language,
        answer_tokens=answer_tokens,
        fields=[] if untraced.schema is None else wanted_fields(untraced.schema),
    )
    model = chat_model_of(recorder)
    prompt = Prompt(
        brief,
        encoder=model.encoder,
        context_length=recorder.context_length,
        max_action_tokens=settings.max_action_tokens,
    )
    review = Review(
        RecordedVerifier(recorder, model_judged=_model_judged(result, settings)),
        question,
        language=prompt.language,
        history_text="\n".join(asked for asked, _ in history),
        searches=brief.tools,
    )
    return ReplayedRun(
        question=question,
        settings=settings,
        prompt=prompt,
        stack=Stack(prompt.question, result.sigma, prompt.given),
        model=model,
        judge=Judge(None, question),
        review=review,
        history=history,
        answer_tokens=answer_tokens,
    )


def _model_judged(result: Result, settings: AgentSettings) -> bool:
    """Whether checking asked more of the served model than the further samples of its answers."""
    sampled = [event for event in result.conclusions if "agreement" in event.figures]
    return result.usage.check_requests > settings.samples * len(sampled)
